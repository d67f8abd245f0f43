import gzip
import json
import zipfile

import duckdb
import pytest

from alharness.errors import UsageError
from alharness.readers import limits
from alharness.readers.formats import parquet
from alharness.readers.read import read


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, limit in {"BYTES": 100_000, "ROWS": 100, "COLUMNS": 10, "CELLS": 500}.items():
        monkeypatch.setattr(limits, name, limit)


def assert_refused(path, limit):
    with pytest.raises(UsageError, match=f"more than {limit}, which is the limit"):
        read(str(path))


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", b"a" * 100_001, "100,000 bytes"),
        ("a.csv.gz", gzip.compress(b"a" * 100_001), "100,000 bytes once unpacked"),
        ("a.csv", b"text,label\n" + b"a,b\n" * 101, "100 rows"),
        ("a.csv", b"text,label" + b",a" * 9, "10 columns"),
        ("a.csv", b"text,label,a,b,c,d\n" + b"a,b,c,d,e,f\n" * 90, "500 cells"),
        ("a.csv", b"text,label" + b"\n" * 501, "500 separators, brackets or line ends"),
        ("a.jsonl", b"{}" * 101, "100 rows"),
        ("a.json", json.dumps([{n: n} for n in range(11)]).encode(), "10 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_files(tmp_path, name, content, limit):
    (tmp_path / name).write_bytes(content)
    assert_refused(tmp_path / name, limit)


def test_a_file_at_the_limit_is_read(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"text,label\n" + b"a,b\nc,d\n" * 50)
    assert len(read(str(tmp_path / "a.csv")).texts) == 100


def test_parquet_that_does_not_fit_in_memory_gets_one_sentence(tmp_path, monkeypatch):
    path = str(tmp_path / "a.parquet")
    duckdb.sql("SELECT 'a text ' || range AS text FROM range(50)").write_parquet(path)
    monkeypatch.setitem(parquet._SETTINGS, "memory_limit", "1KB")
    with pytest.raises(UsageError, match="does not fit in this machine's memory"):
        read(path)


def test_xlsx_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b"<c/>" * 2_000_000)
    assert_refused(tmp_path / "a.xlsx", "100,000 bytes once unpacked")
    monkeypatch.setattr(limits, "BYTES", 10**9)
    assert_refused(tmp_path / "a.xlsx", "100 times its size")


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        ("SELECT 'a' AS text FROM range(101)", "100 rows"),
        ("SELECT range(501) AS text", "500 cells"),
        ("SELECT repeat('a', 100001) AS text", "100,000 bytes once unpacked"),
        ("SELECT repeat('a', 2000) AS text FROM range(100)", "100,000 bytes once unpacked"),
    ],
)
def test_parquet(tmp_path, query, limit):
    duckdb.sql(query).write_parquet(str(tmp_path / "a.parquet"))
    assert_refused(tmp_path / "a.parquet", limit)


def test_a_folder_is_measured_as_a_whole(tmp_path):
    for label in ("pos", "neg"):
        (tmp_path / label).mkdir()
        (tmp_path / label / "1.txt").write_text("a" * 60_000)
    assert_refused(tmp_path, "100,000 bytes")


def test_a_sheet_s_rows_are_counted_before_it_is_parsed(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:  # It is no workbook at all.
        archive.writestr("xl/worksheets/sheet1.xml", b"<row></row>" * 102 + b"</sheetData>")
    assert_refused(tmp_path / "a.xlsx", "100 rows")


def test_an_archive_is_measured_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"a" * 100_001)
    assert_refused(tmp_path / "a.zip", "100,000 bytes once unpacked")


def test_parts_are_measured_together(tmp_path):
    for part in ("train", "test"):
        (tmp_path / f"{part}.csv").write_bytes(b"text,label\n" + b"a,b\n" * 51)
    assert_refused(tmp_path, "100 rows")
