"""A table that is written in any format is read back as it was, or refused."""

import csv
import gzip
import io
import json
import zipfile
from functools import partial

import duckdb
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alharness.errors import UsageError
from alharness.readers.read import read

PIECES = ["a", "b c", "é", "评", "😀", " ", ", ", *",;|\t\n\"'\\#{}[]=1", '""', "NA", "label"]
LABELS = st.sampled_from([("pos", "neg"), ("-1", "1"), ("Food, drink", "C#"), ("None", "NA")])
# Each text has a number of its own, and each label occurs twice, as in any data that can be used.
TABLES = st.builds(
    lambda texts, labels: [
        (f"{''.join(before)}x y{n}{''.join(after)}".strip(), labels[n % 2])
        for n, (before, after) in enumerate(texts)
    ],
    st.lists(
        st.tuples(*[st.lists(st.sampled_from(PIECES), max_size=4)] * 2), min_size=4, max_size=7
    ),
    LABELS,
)
HEADER = ("text", "label")


def delimited(rows, header=True, order=1, **dialect):
    content = io.StringIO()
    csv.writer(content, **dialect).writerows(row[::order] for row in [HEADER] * header + rows)
    return content.getvalue()


def records(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def label_studio(rows):
    def answer(label):
        return {"result": [{"from_name": "topic", "value": {"choices": [label]}}]}

    return json.dumps([{"data": {"text": t}, "annotations": [answer(label)]} for t, label in rows])


def archive(rows):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        packed.writestr("a_train.csv", delimited(rows[:2]))
        packed.writestr("a_test.jsonl", "\n".join(map(json.dumps, records(rows[2:]))))
    return content.getvalue()


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [HEADER, *rows]:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.data_type = "s"  # Not a formula, even after `=`.
    book.save(content)
    return content.getvalue()


def file(name, write):
    def save(rows, folder):
        content = write(rows)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return save


def parquet(rows, folder):
    duckdb.from_df(pd.DataFrame(rows, columns=HEADER, dtype=object)).write_parquet(f"{folder}/a")
    return folder / "a"


def class_folders(rows, folder):
    for number, (text, label) in enumerate(rows):
        (folder / label).mkdir(exist_ok=True)
        (folder / label / f"{number}.txt").write_text(text, "utf-8")
    return folder


BACKSLASHES = {"quoting": csv.QUOTE_ALL, "doublequote": False, "escapechar": "\\"}
ALWAYS_READ = {
    "commas": file("a.csv", delimited),
    "semicolons": file("a.csv", partial(delimited, delimiter=";", order=-1)),
    "all quoted": file("a.txt", partial(delimited, quoting=csv.QUOTE_ALL)),
    "gzipped UTF-16": file("a.gz", lambda rows: gzip.compress(delimited(rows).encode("utf-16"))),
    "JSON": file("a.json", lambda rows: json.dumps(records(rows), ensure_ascii=False)),
    "JSON Lines": file("a", lambda rows: "\n".join(map(json.dumps, records(rows)))),
    "JSON parts": file("a.json", lambda rows: json.dumps({"train": rows[:2], "test": rows[2:]})),
    "Label Studio": file("a.json", label_studio),
    "zip": file("a.zip", archive),
    "xlsx": file("a.xlsx", workbook),
    "Parquet": parquet,
    "folders": class_folders,
}
MAY_BE_REFUSED = {
    "tabs": file("a.tsv", partial(delimited, delimiter="\t")),
    "bars": file("a.csv", partial(delimited, delimiter="|", order=-1)),
    "backslashes": file("a.csv", partial(delimited, **BACKSLASHES)),
    "no header": file("a.csv", partial(delimited, header=False)),
    "no header or ending": file("a", partial(delimited, header=False, delimiter="\t", order=-1)),
}


def read_back(path):
    rows = read(str(path))
    return sorted(zip(map(str.strip, rows.texts), rows.labels, strict=True))


@pytest.mark.parametrize("form", ALWAYS_READ | MAY_BE_REFUSED)
def test_a_table_comes_back_as_it_was_or_not_at_all(form, tmp_path_factory):
    were_read = []

    @settings(max_examples=20)
    @given(TABLES)
    def check(rows):
        if form == "backslashes":  # Without an escaped quote, the bytes are those of a usual CSV.
            rows = [*rows, ('say "so" now', rows[0][1])]
        path = (ALWAYS_READ | MAY_BE_REFUSED)[form](rows, tmp_path_factory.mktemp("table"))
        try:
            assert read_back(path) == sorted(rows)
            were_read.append(True)
        except UsageError:
            assert form in MAY_BE_REFUSED
            were_read.append(False)

    check()
    assert sum(were_read) > len(were_read) / 2


@settings(max_examples=25)
@given(TABLES)
def test_fasttext_comes_back_as_it_was(tmp_path_factory, rows):
    rows = [(text.replace("\n", " "), label.replace(", ", "_")) for text, label in rows]
    save = file("a.txt", lambda rows: "".join(f"__label__{b} {a}\n" for a, b in rows))
    assert read_back(save(rows, tmp_path_factory.mktemp("table"))) == sorted(rows)


@given(TABLES, st.sampled_from(",;\t"), st.data())
def test_a_row_that_has_shifted_is_never_repaired(tmp_path_factory, rows, separator, data):
    at = data.draw(st.integers(0, len(rows)))
    broken = separator.join(["cut", " in two", rows[0][1].replace(",", "")]) + "\r\n"
    write = partial(delimited, delimiter=separator)
    save = file("a.csv", lambda rows: write(rows[:at]) + broken + write(rows[at:], header=False))
    with pytest.raises(UsageError, match=r"line \d"):
        read_back(save(rows, tmp_path_factory.mktemp("table")))
