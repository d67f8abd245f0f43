"""Files as labelling tools, competitions and papers write them."""

import csv
import io
import json
import re
import tempfile
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pytest

from alharness.data.corpus import clean
from alharness.errors import UsageError
from alharness.readers.escaping import escaped
from alharness.readers.read import from_frame, read, read_unlabelled
from alharness.readers.table import Table

HEADER = ["text", "label"]
ROWS = [
    [f"{start} {matter}", label]
    for start in ["Hello,", "It's Monday and", "Again; really,", "Sorry, but"]
    for matter, label in [
        ("the fee went up", "billing"),
        ("the box was crushed", "delivery"),
        ("I paid twice", "billing"),
        ("nobody rang", "delivery"),
    ]
]
TEXTS = [text for text, _ in ROWS]
TRAIN, TEST = ROWS[:12], ROWS[12:]
WITH_PARTS = [[*row, "train" if row in TRAIN else "test"] for row in ROWS]


@pytest.fixture
def save(tmp_path):
    def save(files):
        """The first file's path or, if that is inside a folder, the folder's."""
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / next(iter(files)).split("/")[0])

    return save


def table(rows, header=HEADER, **dialect):
    content = io.StringIO()
    csv.writer(content, **dialect).writerows([header, *rows] if header else rows)
    return content.getvalue()


def json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def labelled(labels):
    return json_lines({"text": t, "label": label} for t, label in zip(TEXTS, labels, strict=False))


def folders(place, rows):
    return {f"{place}/{label}/{n}.txt": text for n, (text, label) in enumerate(rows)}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def annotation(*choices, question="topic", **marks):
    return {"result": [{"from_name": question, "value": {"choices": list(choices)}}], **marks}


def tasks(annotate, extra=()):
    answered = [{"data": {"text": text}, "annotations": annotate(label)} for text, label in ROWS]
    return json.dumps([*answered, *({"data": {"text": "Hm"}, **task} for task in extra)])


def corpus_of(path, **hints):
    return clean(read(path, **hints), "tickets")


def fingerprint(rows):
    frame = pd.DataFrame(rows, columns=[*HEADER, "split"][: len(rows[0])])
    return clean(from_frame(frame), "tickets").fingerprint


OUTVOTED = annotation("other")
PLAIN = {
    "Label Studio": {
        "a.json": tasks(
            lambda label: [annotation(label), OUTVOTED, annotation(label)],
            extra=[
                {"annotations": [], "predictions": [OUTVOTED]},
                {"annotations": [annotation("other", was_cancelled=True)]},
                {"annotations": [annotation("billing"), OUTVOTED]},
            ],
        )
    },
    "Label Studio's ground truth": {
        "a.json": tasks(lambda label: [OUTVOTED, OUTVOTED, annotation(label, ground_truth=True)])
    },
    "Prodigy": {
        "a.jsonl": json_lines(
            {"text": text, "accept": [label], "answer": answer, "_task_hash": 1}
            for text, label, answer in [*([*r, "accept"] for r in ROWS), ["Hm", "other", "ignore"]]
        )
    },
    "doccano's archive": {"a.zip": zipped({"admin.jsonl": labelled([b] for _, b in ROWS)})},
    "tabs, no header, no ending": {"a": table([r[::-1] for r in ROWS], None, delimiter="\t")},
    "commas in a .txt": {"a.txt": table(ROWS, None)},
    "fastText": {"a.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS)},
    "fastText, label last": {"a.train": "".join(f"{t} __label__{label}\n" for t, label in ROWS)},
    "fastText with a tab": {"a.txt": "".join(f"__label__{b}\t{text}\n" for text, b in ROWS)},
    "fastText's labels in a table": {"a.csv": table([t, f"__label__{b}"] for t, b in ROWS)},
    "a title that all rows share": {
        "a.csv": table([["Sort this", *row] for row in ROWS], ["Title", "Input.text", "label"])
    },
    "a line for Excel": {"a.csv": "sep=,\n" + table(ROWS, ["Q1", "Q2"])},
    "Qualtrics": {
        "a.csv": table(
            [
                ["Response ID", "Progress", "What went wrong?", "Which team?"],
                [json.dumps({"ImportId": name}) for name in ["id", "progress", "QID1", "QID2"]],
                *([f"R_{n}", "100", *row] for n, row in enumerate(ROWS)),
            ],
            ["ResponseId", "Progress", "Q1", "Q2"],
        )
    },
    "Qualtrics in xlsx": {
        "a.xlsx": workbook(
            data=[
                ["ResponseId", "Progress", "Q1", "Q2"],
                ["Response ID", "Progress", "What went wrong?", "Which team?"],
                *([f"R_{n}", 100, *row] for n, row in enumerate(ROWS)),
            ]
        )
    },
    "JSON in a .txt": {"a.txt": labelled(label for _, label in ROWS)},
    "xlsx without an ending": {"a": workbook(data=[HEADER, *ROWS])},
    "a label for no label": {"a.csv": table([*ROWS, ["Hm", "Unlabeled"]])},
    "a folder for no label": folders("a", [*ROWS, ["Hm", "unsup"]]),
    "hidden test labels": {
        "a.csv": table([*([*r, "train"] for r in ROWS), ["Hm", -1, "test"]], [*HEADER, "split"])
    },
    "a competition": {
        "a/train.csv": table(ROWS),
        "a/test.csv": table([["Hm, so"]], ["text"]),
        "a/sample_submission.csv": "id,label\n1,other\n",
    },
    "the model's labels": {
        "a.csv": table(
            [*([*r, "person", "random"] for r in ROWS), ["Hm", "billing", "model", ""]],
            [*HEADER, "label_source", "label_drawn"],
        )
    },
    "a set that is no split": {"a.csv": table([[*r, r[0][0]] for r in ROWS], [*HEADER, "set"])},
}
SPLIT = {
    "named folders": folders("a/x-train", TRAIN) | folders("a/x-test", TEST),
    "unlike names": folders("a/TrainData", TRAIN) | folders("a/test_set", TEST),
    "validation and test": folders("a/x-dev", TRAIN) | folders("a/x-test", TEST),
    "unlabelled texts": folders("a/train", [*TRAIN, ["Hm", "unsup"]]) | folders("a/test", TEST),
    "two files": {"a/train.csv": table(TRAIN), "a/test.csv": table(TEST), "a/README.md": "About"},
    "columns in another order": {
        "a/EN_train.tsv": table(TRAIN, delimiter="\t"),
        "a/EN_valid.csv": table([row[::-1] for row in TEST], ["Label", "Text"]),
    },
    "shards": {
        "a/data/train-00000-of-00002-9f1.csv": table(TRAIN[:5]),
        "a/data/train-00001-of-00002-c3e.csv": table(TRAIN[5:]),
        "a/data/test-00000-of-00001-ab7.csv": table(TEST),
    },
    "a table in each folder": {"a/train/x.csv": table(TRAIN), "a/test/x.csv": table(TEST)},
    "archive": {"a.zip": zipped(folders("x/train", TRAIN) | folders("x/test", TEST))},
    "sheets": {"a.xlsx": workbook(Train=[HEADER, *TRAIN], Test=[HEADER, *TEST])},
    "lists": {
        "a.json": json.dumps(
            {"oos_train": [["Hm", "oos"]], "train": TRAIN[:9], "val": TRAIN[9:], "test": TEST}
        )
    },
    **{
        name: {"a.csv": table(WITH_PARTS, [*HEADER, name])}
        for name in ["set", "Subset", "partition"]
    },
}


@pytest.mark.parametrize("form", PLAIN | SPLIT)
def test_each_form_gives_the_clean_fingerprint(save, form):
    expected = fingerprint(ROWS if form in PLAIN else WITH_PARTS)
    assert corpus_of(save((PLAIN | SPLIT)[form])).fingerprint == expected


@pytest.mark.parametrize(
    ("files", "remark"),
    [
        (PLAIN["Label Studio"], "tied annotators: 1"),
        (PLAIN["hidden test labels"], "test labels that are all '-1'"),
        (PLAIN["a competition"], "columns that 'test.csv' lacks: 'label'.*'sample_submission.csv'"),
        (PLAIN["the model's labels"], "labels that the model gave"),
        (SPLIT["unlabelled texts"], "files in 'unsup', and left out"),
        (SPLIT["lists"], "lists left out: 'oos_train'"),
        (SPLIT["set"], "split from the column 'set'"),
        (
            folders("a/train", [*TRAIN, ["Hm", "extra"]]) | folders("a/test", TEST),
            "classes that 'test' lacks: 'extra'",
        ),
    ],
)
def test_the_notice_names_what_was_decided(save, files, remark):
    assert re.search(remark, corpus_of(save(files)).notice)


SEVERAL = [["billing"], ["urgent", "billing"], ["delivery"], ["delivery", "urgent"]] * 4
SEVERAL_LABELS = {
    "lists": {"a.jsonl": labelled(SEVERAL)},
    "Python's lists": {"a.csv": table(zip(TEXTS, SEVERAL, strict=True))},
    "Label Studio's flat JSON": {
        "a.jsonl": labelled({"choices": each} if each[1:] else each[0] for each in SEVERAL)
    },
    **{
        f"joined by {mark}": {"a.csv": table(zip(TEXTS, map(mark.join, SEVERAL), strict=True))}
        for mark in [",", "; ", "|", "#"]
    },
}


@pytest.mark.parametrize("form", SEVERAL_LABELS)
def test_several_labels_need_a_positive_one(save, form):
    path = save(SEVERAL_LABELS[form])
    with pytest.raises(UsageError, match=r"several labels, as row 2 .* --set positive=urgent"):
        read(path)
    assert read(path, positive="Urgent").labels == ["not urgent", "urgent"] * 8
    with pytest.raises(UsageError, match=r"no label 'urgnet'\. Did you mean 'urgent'"):
        read(path, positive="urgnet")


def test_a_list_of_flags_names_labels_by_position():
    frame = pd.DataFrame({"text": TEXTS[:4], "labels": [[1, 1], [0, 1], [0, 0], []]})
    assert from_frame(frame, positive="0").labels == ["0", *["not 0"] * 3]


@pytest.mark.parametrize(
    "classes",
    [
        ["-1", "1"],
        ["1", "1,5", "2", "2,5", "5"],
        ["Food", "Food, drink", "Home, garden"],
        ["C", "C#", "F#"],
        ["supervised", "unsupervised"],
    ],
)
def test_classes_that_only_look_special_stay(save, classes):
    rows = [[text, classes[n % len(classes)]] for n, text in enumerate(TEXTS)]
    rows = [[*row, "test" if n == 0 else "train"] for n, row in enumerate(rows)]
    assert list(corpus_of(save({"a.csv": table(rows, [*HEADER, "split"])})).classes) == classes


def test_a_class_may_be_called_train(save):
    rows = [[text, ["bus", "test", "train"][n % 3]] for n, text in enumerate(TEXTS)]
    assert corpus_of(save(folders("a", rows))).classes == ("bus", "test", "train")


def test_prodigy_s_rejections_of_one_label_are_a_class(save):
    answers = zip(TEXTS, ["accept", "reject", "ignore"], strict=False)
    records = ({"text": t, "label": "late", "answer": a, "_task_hash": 1} for t, a in answers)
    assert read(save({"a.jsonl": json_lines(records)})).labels == ["late", "not late", ""]


NESTED = [{"text": {"body": text, "to": "en"}, "label": [{"name": label}]} for text, label in ROWS]


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": json_lines(NESTED)},
        {"a.csv": table(map(json.dumps, record.values()) for record in NESTED)},
    ],
)
def test_nested_fields_are_listed_and_can_be_named(save, files):
    with pytest.raises(UsageError, match=r"'text.body', 'text.to'.*--text-column.*'label.name'"):
        read(save(files))
    corpus = corpus_of(save(files), text_column="text.body", label_column="label.name")
    assert corpus.fingerprint == fingerprint(ROWS)


def test_one_of_several_questions_is_chosen(save):
    path = save({"a.json": tasks(lambda b: [annotation(b), annotation("calm", question="mood")])})
    with pytest.raises(UsageError, match=r"questions, 'topic', 'mood'.*--label-column"):
        read(path)
    corpus = corpus_of(path, text_column="data.text", label_column="topic")
    assert corpus.fingerprint == fingerprint(ROWS)


def test_unused_text_is_named_and_can_be_joined(save):
    rows = [[text, f"See ticket {n}", label] for n, (text, label) in enumerate(ROWS)]
    path = save({"a.csv": table(rows, ["subject", *HEADER])})
    assert "unused text in 'subject'" in corpus_of(path).notice
    assert read(path, text_column=["subject", "text"]).texts[0] == f"{TEXTS[0]}\nSee ticket 0"


def test_a_title_and_an_abstract_are_joined():
    frame = pd.DataFrame({"Abstract": [None, "We show"], "Title": ["On a", "On b"], "y": [0, 1]})
    assert from_frame(frame).texts == ["On a", "On b\nWe show"]


SPILLED = [*([label, text, "", ""] for text, label in ROWS), ["delivery", "Rain", " wet box", ""]]
SPAN = {"result": [{"value": {"start": 0, "end": 5, "labels": ["greeting"]}}]}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": table(SPILLED, ["v1", "v2", "", ""])}, "line 18 runs on into a column"),
        (
            {"a.csv": table([r[::-1] for r in ROWS], None, delimiter=";", quotechar="'")},
            r"line \d+ has .* single quotes",
        ),
        (
            {"a.csv": table([[t, n % 2, n // 8] for n, t in enumerate(TEXTS)], ["text", "a", "b"])},
            "'a', 'b'.*--label-column.* look like several labels",
        ),
        ({"a.json": tasks(lambda _: [SPAN])}, "mark spans"),
        ({"a.jsonl": labelled([[[0, 5, "greeting"]], []])}, "mark spans"),
        ({"a/en/x.csv": table(ROWS), "a/de/x.csv": table(ROWS)}, "subfolders hold tables"),
        (
            {f"a/{name}_{part}.csv": table(ROWS) for name in "xy" for part in ("train", "test")},
            "several data sets",
        ),
        ({"a/train.csv": table(TRAIN), "a/test.csv": table(TEST, None)}, "the same names"),
        ({"a/train.csv": table(TRAIN), "a/test.csv": "text,label\na,b,c"}, "'test.csv': line 2"),
        ({"a.xml": "<rows>\n<row/>\n</rows>"}, "xml files cannot be read"),
        ({"a.ris": "TY  - JOUR\nTI  - On fees\nER  - \n"}, "ris files cannot be read"),
        ({"a.txt": "TY  - JOUR\nTI  - On fees\nER  - \n"}, "RIS"),
        ({"a.csv": table([["Sort this", b] for _, b in ROWS])}, "'text' is the same in every row"),
        ({"a.zip": b"PK\3\4"}, "cannot be unpacked as zip"),
    ],
)
def test_doubt_gets_a_message_with_the_cause(save, files, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        read(save(files))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "lines",
    [
        ['"Never again, said my neighbour', *TEXTS],
        ['"Open', "between", 'shut"', '"Quoted" and more', '"Whole"'],
        [text for text in TEXTS if text.count(",") == 1],
        ["Question, and a long one", *TEXTS],
        ["[1] A note", "{so}", "a | b"],
        ["Dear all", "", *TEXTS[:1], *TEXTS[4:8]],
    ],
)
def test_a_text_on_each_line_is_read_as_typed(save, lines):
    examples = read_unlabelled(save({"a.txt": "\n".join(lines)}))
    assert examples.texts == list(filter(None, lines))


def test_an_unknown_ending_is_read_as_lines_only_when_asked(save):
    path = save({"a.log": "\n".join(TEXTS)})
    with pytest.raises(UsageError, match=r"ending \.log is not known.*--text-column text"):
        read_unlabelled(path)
    assert read_unlabelled(path, text_column="text").texts == TEXTS


def test_an_escaped_table_gives_back_its_texts(save):
    written = escaped(Table.of_rows(HEADER, [[f"@{text}", label] for text, label in ROWS]))
    content = table(written.rows, written.header)
    assert "'@" in content
    assert read(save({"a.csv": content})).texts == [f"@{text}" for text in TEXTS]


def test_the_table_keeps_the_file_s_own_values(save):
    records = [{"n": 1.5, "tags2": [1], "text": {"body": "Hm"}, "label": 0}]
    path = save({"a.jsonl": json_lines(records)})
    examples = read_unlabelled(path, text_column="text.body")
    assert [cells[0] for cells in examples.table.values[:4]] == list(records[0].values())
    assert (examples.texts, examples.labels, examples.label_at) == (["Hm"], ["0"], 3)


def test_no_format_needs_the_temporary_folder(save, tmp_path, monkeypatch):
    duckdb.from_df(pd.DataFrame(ROWS, columns=HEADER, dtype=object)).write_parquet(f"{tmp_path}/p")
    files = {"c.csv": table(ROWS)} | PLAIN["doccano's archive"] | PLAIN["xlsx without an ending"]
    save(files)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    for name in ["p", *files]:
        assert corpus_of(str(tmp_path / name)).fingerprint == fingerprint(ROWS)
