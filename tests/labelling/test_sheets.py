from pathlib import Path

import pandas as pd
import pytest

from alharness import UsageError

FIRST, SECOND = Path("texts.csv.batch-1.csv"), Path("texts.csv.batch-2.csv")


def save(rows, path=FIRST):
    rows.to_csv(path, index=False)


def pairs(rows):
    return dict(zip(rows.text, rows.label, strict=True))


def another(label):
    return "food" if label == "film" else "film"


def test_batches_go_to_a_spreadsheet_and_come_back(sheet, label, answers, truth):
    sheet.loc[:2, "label"] = ["", "?", f" {sheet.label[2].upper()}"]
    sheet[::-1].to_csv(FIRST, sep=";", index=False, encoding="utf-16")
    printed = label("--next", "20")
    assert "texts.csv: 300 rows, 300 texts" in printed
    assert "39 new answers" in printed
    second = pd.read_csv(SECOND, dtype=str)
    assert set(second.id) & set(sheet.id) == {sheet.id[0]}
    second.assign(label=second.text.map(truth)).to_excel("texts.csv.batch-2.xlsx", index=False)
    assert len(answers()) == 58
    assert answers().items() <= truth.items()
    assert "From the sheets" not in label("--auto")


def test_a_sheet_sorted_without_its_ids_is_refused_and_then_matched_by_text(sheet, answers):
    shuffled = sheet.sort_values("text").assign(id=sheet.id.to_numpy())
    save(shuffled)
    with pytest.raises(UsageError, match=r"text of another id.*delete the id column"):
        answers()
    save(shuffled.drop(columns="id"))
    assert answers() == pairs(sheet)


def test_a_text_that_the_spreadsheet_changed_goes_by_its_id(sheet, answers):
    save(sheet.assign(text=sheet.text.str[:20]))
    assert answers() == pairs(sheet)


@pytest.mark.parametrize("at_once", [True, False])
def test_sheets_that_disagree_are_listed_and_asked_again(sheet, label, answers, at_once):
    text, right = sheet.text[0], sheet.label[0]
    save(sheet)
    if not at_once:
        answers()
    save(sheet.assign(label=[another(right), *sheet.label[1:]]), "texts.csv.batch-1 (copy).csv")
    printed = label("--next", "5")
    assert "disagree on 1 text" in printed
    assert f"{right} in {FIRST}" in printed
    assert text[:40] in printed
    assert answers() == pairs(sheet[1:])
    again = pd.read_csv(SECOND, dtype=str)
    assert again.text[0] == text
    save(again.assign(label=[right, *[""] * 4]), SECOND)
    assert answers() == pairs(sheet)
    assert "disagree" not in label("--auto")


def test_a_sheet_does_not_overrule_the_terminal(sheet, labelling, answers):
    with labelling() as (session, _):
        session.answer(sheet.id[0], another(sheet.label[0]))
    save(sheet)
    assert answers() == pairs(sheet[1:])


def test_a_skip_gives_way_to_an_answer(sheet, answers):
    save(sheet)
    save(sheet.assign(label="?"), SECOND)
    assert answers() == answers() == pairs(sheet)


def test_a_cleared_answer_is_withdrawn_unless_another_sheet_gives_it(sheet, label, answers):
    save(sheet)
    save(sheet[:1], SECOND)
    answers()
    save(sheet.assign(label=["", "", *sheet.label[2:]]))
    assert "1 withdrawn answer" in label("--auto")
    assert answers() == pairs(sheet.drop(1))
    save(sheet)
    assert answers() == pairs(sheet)
    FIRST.unlink()
    assert answers() == pairs(sheet)


def test_a_slip_is_named_and_a_correction_is_taken(sheet, answers):
    save(sheet.assign(label=["fod", *sheet.label[1:]]))
    with pytest.raises(UsageError, match=f"row of {sheet.id[0]}, has the label 'fod'.*mean 'food'"):
        answers()
    for name in ("food", "film"):
        save(sheet.assign(label=name))
        assert list(answers().values()) == [name] * 40
    save(pd.concat([sheet[:1].assign(label="food"), sheet[:1].assign(label="film")]))
    with pytest.raises(UsageError, match="two labels for the text in row 3"):
        answers()


def test_backups_are_ignored_but_no_sheet_is_passed_over(sheet, label, answers):
    save(sheet)
    for backup in (f"{FIRST}~", f"{FIRST}.bak", f".~lock.{FIRST}#", "~$texts.csv.batch-1.xlsx"):
        Path(backup).write_bytes(b"\0\1")
    assert answers() == pairs(sheet)
    FIRST.unlink()
    assert str(SECOND) in label("--next", "4")
    assert str(SECOND) in label("--next", "4")
    SECOND.rename(SECOND.with_suffix(".ods"))
    with pytest.raises(UsageError, match=r"batch-2\.ods.*Save it as"):
        answers()


@pytest.mark.parametrize(
    "name", ["texts.batch-1 (done).csv", "Copy of texts.csv.batch-1.csv", "texts_batch-1.xlsx"]
)
def test_a_sheet_under_a_similar_name_is_read(sheet, label, answers, name):
    (sheet.to_excel if name.endswith("xlsx") else sheet.to_csv)(name, index=False)
    Path("texts.batch-2.csv").write_text("more,data\nof the user's,own\n")
    assert answers() == pairs(sheet)
    assert str(SECOND) in label("--next", "4")


def test_a_sheet_that_may_be_another_file_s_is_named_and_not_read(sheet, label, answers):
    pd.read_csv("texts.csv")[["text"]].to_json("texts.jsonl", orient="records", lines=True)
    label("--classes=up,down", "--next", "40", file="texts.jsonl")
    for name in ("texts.batch-1 (done).csv", "done.csv"):
        save(sheet, name)
        assert f"{name} looks like a sheet, but is not read" in label("--next", "4")
    assert "texts.jsonl.batch" not in label("--next", "4")
    assert answers() == {}


def test_a_misspelt_class_is_renamed_in_answers_sheets_and_output(truth, label, answers):
    label("--classes", "flim,food,travel", "--next", "40")
    rows = pd.read_csv(FIRST, dtype=str)
    rows = rows.assign(label=rows.text.map(truth))
    save(rows.replace({"label": {"film": "flim"}}))
    answers()
    with pytest.raises(UsageError, match="--rename flim=film"):
        label("--classes", "film,food,travel", "--auto")
    for _ in range(2):
        label("--classes", "film,food,travel", "--rename", "flim=film", "--auto")
        assert answers() == pairs(rows)
    assert set(pd.read_csv("texts.csv.labelled.csv").label) == {"film", "food", "travel"}
    label("--rename", "film=food")
    assert set(answers().values()) == {"food", "travel"}


@pytest.mark.parametrize(
    ("renames", "message"),
    [
        (["film=food", "food=film"], "separate calls"),
        (["flm=movie"], "no class 'flm'. Did you mean 'film'"),
        (["film="], "both names"),
    ],
)
def test_a_rename_that_would_lose_answers_is_refused(sheet, label, answers, renames, message):
    save(sheet)
    with pytest.raises(UsageError, match=message):
        label(*(f"--rename={each}" for each in renames))
    assert answers() == pairs(sheet)


def test_a_review_finds_wrong_answers_but_shows_no_check(truth, labelling, answer, label, answers):
    wrong = {text: another(right) for text, right in list(truth.items())[::8]}
    with labelling(sampler="random") as (session, trainer):
        answer(session, trainer, truth | wrong, batches=1, size=240)
        checks = {
            session.text(k) for k, role in session.journal.purposes.items() if role == "check"
        }
    assert checks & wrong.keys()
    label("--review", "--next", "15")
    rows = pd.read_csv("texts.csv.review-1.csv", dtype=str)
    assert rows.text.isin(wrong).mean() > 0.6
    save(rows.assign(label=rows.text.map(truth)), "texts.csv.review-1.csv")
    label("--review", "--next", "300")
    assert all(answers()[text] == truth[text] for text in rows.text)
    later = set(pd.read_csv("texts.csv.review-2.csv").text)
    assert not later & set(rows.text)
    assert not checks & (later | set(rows.text))


def test_a_review_says_that_it_does_not_look_at_the_file_s_own_labels(truth, label):
    pd.DataFrame({"text": list(truth), "label": sorted(truth.values())}).to_csv("texts.csv")
    printed = label("--review", "--next", "10")
    assert "does not look at the 300 labels" in printed
    assert "looked at none" in printed
    assert "doubts none" not in printed
