import json
import stat
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import alharness
from alharness import UsageError
from alharness.readers.read import read, read_table
from support import TOPICS, toy_frame


@pytest.fixture
def partly(here):
    """texts.csv, whose first 100 of 300 rows have their label."""
    frame = toy_frame()
    frame.loc[100:, "label"] = ""
    frame.to_csv("texts.csv", index=False)
    return frame


def test_labels_in_the_file_train_and_name_the_classes_but_check_nothing(partly, label, answers):
    partly.loc[0, "label"] = partly.label[0].upper()
    partly.loc[299, "text"] = ""
    partly.assign(row=range(300)).to_csv("texts.csv", index=False)
    printed = label("--auto", "--out", "out.csv")
    assert "100 rows labelled by a person, 199 by the model" in printed
    assert "accuracy is not known" in printed
    assert len(answers("out.csv")) == 100
    label("--auto", file="out.csv")
    assert list(pd.read_csv("out.csv.labelled.csv")) == list(pd.read_csv("out.csv"))
    with pytest.raises(UsageError, match=r"(?i)label 'travel', which is not one of the classes"):
        label("--classes", "film,food", "--auto")


def test_output_stays_text_and_replaces_nobody_s_work(label):
    texts = ["=1+1", "@user hello there", "-5", "plain, with\na line break"]
    pd.DataFrame({"text": texts, "label": ["=a", "b", "", ""]}).to_csv("texts.csv", index=False)
    for name in ("out.csv", "out.csv", "out.jsonl"):
        said = label("--auto", "--out", name)
        assert ("A spreadsheet would run" in said) == name.endswith(".csv")
    sheet = pd.read_csv("out.csv")
    assert sheet.text.tolist() == ["'=1+1", "'@user hello there", *texts[2:]]
    assert sheet.label[0] == "'=a"
    assert pd.read_json("out.jsonl", lines=True).text.tolist() == texts
    Path("out.csv").write_text("edited by hand")
    for name in ("out.csv", "texts.csv"):
        with pytest.raises(UsageError, match="may hold your work"):
            label("--auto", "--out", name)


AWKWARD = [
    *("=1+1", "'=1+1", "''@user", "'tis so", "- a list", "+ more", "#N/A", "007"),
    *("two\r\nlines", "a \x1b[2J b", "_x000D_ is no line end", "naïve 文本 🙂"),
]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "xlsx", "parquet"])
def test_reading_an_output_again_gives_the_same_texts(label, answers, ending):
    ids = [2**60 + n for n in range(len(AWKWARD))]
    rows = pd.DataFrame({"@id": ids, "text": AWKWARD, "label": ["=a", "b", None] * 4})
    rows.to_json("texts.jsonl", orient="records", lines=True)
    out = f"out.{ending}"
    for _ in range(2):
        label("--auto", "--out", out, file="texts.jsonl")
    table = read_table(out)
    assert table.header[:3] == list(rows)
    assert table.column(0) == list(map(str, ids))
    # The reader of CSV has one kind of line end, and a text's key does not depend on the kind.
    line_end = "\n" if ending == "csv" else "\r\n"
    assert table.column(1) == [text.replace("\r\n", line_end) for text in AWKWARD]
    assert answers(out) == answers("texts.jsonl")
    if ending == "xlsx":
        sheet = openpyxl.load_workbook(out).active
        assert {cell.data_type for cell in sheet["B"]} == {"s"}


def test_a_text_that_excel_would_cut_is_not_written_there(partly, label):
    partly.loc[0, "text"] = "long " * 7000
    partly.to_csv("texts.csv", index=False)
    with pytest.raises(UsageError, match="32,767 characters"):
        label("--auto", "--out", "out.xlsx")
    assert not Path("out.xlsx").exists()


def test_parquet_keeps_types_and_writes_a_mixed_column_as_text(partly, label):
    odd = {"n": range(300), "tags": [["a", "b"]] * 300, "mixed": [1, "x", {"y": 2}] * 100}
    odd |= {"even": [{"x": 1}] * 300, "uneven": [{"x": 1}, {"x": "1"}, {}] * 100}
    partly.assign(**odd).to_json("texts.jsonl", orient="records", lines=True)
    label("--auto", "--out", "out.parquet", file="texts.jsonl")
    columns = read_table("out.parquet").by_name
    assert (columns["n"], columns["tags"]) == (list(odd["n"]), odd["tags"])
    assert columns["even"] == odd["even"]
    assert list(map(json.loads, columns["uneven"])) == odd["uneven"]
    assert columns["mixed"][:3] == ["1", "x", '{"y": 2}']
    assert 1 / 3 < columns["label_confidence"][-1] < 1


def test_the_user_s_own_columns_are_kept_and_the_model_s_labels_stay_marked(partly, label):
    partly.assign(label_source="survey", label_confidence="high").to_csv("texts.csv", index=False)
    label("--auto")
    rows = pd.read_csv("texts.csv.labelled.csv")
    assert (set(rows.label_source), set(rows.label_confidence)) == ({"survey"}, {"high"})
    assert rows.label_source_2.tolist() == ["person"] * 100 + ["model"] * 200
    assert sum(map(bool, read("texts.csv.labelled.csv").labels)) == 100


def test_json_keeps_its_types(partly, label):
    number = {name: at for at, name in enumerate(TOPICS)}
    rows = [
        {"id": at, "text": text, "tags": ["a"], "more": {"x": 1.5}, "label": number.get(name)}
        for at, (text, name) in enumerate(partly.values)
    ]
    Path("texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    label("--auto", file="texts.jsonl")
    written = list(map(json.loads, Path("texts.jsonl.labelled.jsonl").read_text().splitlines()))
    for before, after in zip(rows, written, strict=True):
        assert after["label"] in ((0, 1, 2) if before["label"] is None else [before["label"]])
        assert all(after[key] == before[key] for key in ("id", "text", "tags", "more"))
    assert 1 / 3 < written[-1]["label_confidence"] < 1


def test_what_is_made_from_a_private_file_is_private(partly, label, here):
    Path("texts.csv").chmod(0o600)
    label("--next", "5")
    label("--auto")
    made = list(here.glob("texts.csv.*"))
    assert [stat.S_IMODE(path.stat().st_mode) for path in made] == [0o600] * 3


def test_one_class_is_too_little_to_label_the_rest(truth, labelling, answer, label):
    with labelling() as opened:
        answer(*opened, dict.fromkeys(truth, "film"))
    with pytest.raises(UsageError, match="at least two classes"):
        label("--auto")


def test_another_file_and_python_get_the_same_model(partly, label, here):
    partly.rename(columns={"text": "words", "label": "gold"}).to_csv("texts.csv", index=False)
    label("--text-column", "words", "--label-column", "gold", "--next", "1")
    new = toy_frame(80, seed=1)
    pd.DataFrame({"text": "unrelated", "words": new.text}).to_csv("new.csv", index=False)
    assert "accuracy there is not known" in label("--apply", "new.csv")
    rows = pd.read_csv("new.csv.labelled.csv")
    assert np.mean(rows.label == new.label) > 0.7

    before = {path: path.read_bytes() for path in here.iterdir()}
    model = alharness.classifier("texts.csv")
    assert {path: path.read_bytes() for path in here.iterdir()} == before
    assert model.predict(new.text) == rows.label.tolist()
    probabilities = model.predict_proba(new.text[40:])
    assert list(probabilities) == list(model.classes) == list(TOPICS)
    assert probabilities.max(axis=1).round(4).to_dict() == rows.label_confidence[40:].to_dict()
    assert model.predict([]) == []
    for wrong in ("one text", [None], new):
        with pytest.raises(UsageError):
            model.predict(wrong)
