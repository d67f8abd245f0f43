import json
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from alharness import UsageError
from alharness.labelling.journal import Journal
from alharness.labelling.source import key_of
from support import toy_frame

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROGRESS = Path("texts.csv.progress.jsonl")


@pytest.fixture
def twelve(labelling, answer, truth):
    with labelling() as opened:
        answer(*opened, truth, batches=1)


def test_a_kill_at_any_byte_keeps_every_whole_line_and_can_go_on(twelve):
    content = PROGRESS.read_bytes()
    for end in range(0, len(content), 7):
        PROGRESS.write_bytes(content[:end])
        whole = [line for line in content[:end].split(b"\n") if line.endswith(b"}")]
        journal = Journal(PROGRESS, 0o600)
        assert len(journal.answers) == sum(b"answered" in line for line in whole)
        journal.append(journal.choices)
        assert Journal(PROGRESS, None).answers == journal.answers


def test_an_editor_that_drops_the_last_line_end_costs_no_answer(
    twelve, labelling, answer, answers, truth
):
    PROGRESS.write_text(PROGRESS.read_text().rstrip())
    with labelling() as opened:
        answer(*opened, truth, batches=1)
    assert len(answers()) == 24


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"asked"', '"asked', "Line 4 of .* is damaged"), ('"format":3', '"format":4', "a newer")],
)
def test_a_progress_file_that_cannot_be_read_is_left_alone(twelve, answers, old, new, message):
    PROGRESS.write_text(content := PROGRESS.read_text().replace(old, new))
    with pytest.raises(UsageError, match=message):
        answers()
    assert PROGRESS.read_text() == content


def test_format_1_progress_opens_whole_and_goes_on(here, labelling, answers):
    """The fixture is never remade: every later release must open it."""
    shutil.copytree(FIXTURES / "labelling-1", here, dirs_exist_ok=True)
    before, expected = PROGRESS.read_text(), json.loads(Path("answers.json").read_text())
    assert answers() == expected
    assert PROGRESS.read_text() == before
    with labelling(classes=()) as (session, _):
        [key] = session.pending
        session.answer(key, "food")
    assert answers() == expected | {session.text(key): "food"}
    added = PROGRESS.read_text().removeprefix(before).splitlines()
    assert json.loads(added[0]) == {"event": "opened", "format": 3, "seed": 0}


def test_format_2_progress_opens_whole_and_goes_on(here, label, answers):
    """Release 0.3.0 wrote it: a sheet, a skip, a slip, and a class that took another's name."""
    shutil.copytree(FIXTURES / "labelling-2", here, dirs_exist_ok=True)
    before, expected = PROGRESS.read_text(), json.loads(Path("answers.json").read_text())
    assert answers() == expected
    assert PROGRESS.read_text() == before
    first = pd.read_csv("texts.csv.batch-1.csv", dtype=str)
    assert "--batch 5" in label("--next", "2")
    second = pd.read_csv("texts.csv.batch-2.csv", dtype=str)
    assert second.id.tolist() == first.id[first.label.isna()].tolist()
    second.assign(label="3").to_csv("texts.csv.batch-2.csv", index=False)
    assert answers() == expected | dict.fromkeys(second.text, "3")
    assert PROGRESS.read_text().startswith(before + '{"event":"opened","format":3,"seed":7}')


def test_every_text_is_asked_once_to_the_end(labelling, answer, label):
    frame = toy_frame(25)
    pd.concat([frame, frame])[["text"]].to_csv("texts.csv", index=False)
    with labelling() as opened:
        answer(*opened, dict(frame.values), batches=5, size=7)
    assert "50 rows labelled by a person, 0 by the model" in label("--auto")
    assert PROGRESS.read_text().count("answered") == 25


def test_answers_follow_their_texts_when_rows_move(twelve, answers):
    before = answers()
    pd.concat([toy_frame(5, seed=9), toy_frame()])[["text"]][::-1].to_csv("texts.csv", index=False)
    assert answers() == before


def test_answers_that_do_not_count_are_announced(twelve, label, answers):
    texts = list(answers())
    rows = {"text": [texts[0].upper(), *texts[1:]], "label": ["", "other", *[""] * 10]}
    pd.DataFrame(rows).to_csv("texts.csv", index=False)
    printed = label("--classes", "film,food,travel,other", "--auto")
    assert "1 answer cannot be used" in printed
    assert "For 1 answer, texts.csv now has another label" in printed


def test_the_seed_cannot_change_under_the_checks(twelve, label):
    with pytest.raises(UsageError, match="drawn with --seed 0"):
        label("--seed", "1", "--auto")


def store_in_format_2(file, classes, text, answer):
    """Write the progress of one answered question, as release 0.3.0 did."""
    key = key_of(text)
    lines = [
        {"event": "opened", "format": 2, "seed": 0},
        {"event": "classes", "names": classes},
        {"event": "asked", "roles": {key: "train"}},
        {"event": "answered", "key": key, "label": answer},
    ]
    content = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    Path(f"{file}.progress.jsonl").write_text(content)


def test_format_2_progress_keeps_the_numbers_of_a_parquet_file_s_classes(label, answers):
    features = json.dumps({"info": {"features": {"label": {"names": ["bad", "good"]}}}})
    duckdb.sql(
        "COPY (FROM (VALUES ('so dull', 0), ('so fine', 1), ('so great', NULL)) rows(text, label)) "
        f"TO 'a.parquet' (KV_METADATA {{huggingface: '{features}'}})"
    )
    assert answers("a.parquet") == {"so dull": "bad", "so fine": "good"}
    Path("a.parquet.progress.jsonl").unlink()
    store_in_format_2("a.parquet", ["0", "1"], "so great", "1")
    label("--auto", file="a.parquet")
    assert answers("a.parquet") == {"so dull": "0", "so fine": "1", "so great": "1"}


@pytest.mark.parametrize("file", ["a.log", "a.srt"])
def test_format_2_progress_opens_on_lines_whatever_the_file_s_ending(answers, file):
    Path(file).write_text("so dull\nso fine\nso great\n")
    with pytest.raises(UsageError, match=Path(file).suffix):
        answers(file)
    store_in_format_2(file, ["bad", "good"], "so great", "good")
    assert answers(file) == {"so great": "good"}
