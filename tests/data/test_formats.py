import json
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alharness.errors import UsageError
from alharness.readers.read import read, read_table

ROWS = [["Très bon,\n“really”", "pos"], ["NA", "neg"], ["不好", "neg"], ["Fine by me", "pos"]]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
RECORDS = FRAME.to_dict("records")


def rows_of(source):
    rows = read(str(source))
    columns = filter(None, [rows.texts, rows.labels, rows.parts])
    return [list(row) for row in zip(*columns, strict=True)]


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def save_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


JSON_FORMS = {
    "array": json.dumps(RECORDS, indent=2),
    "lines": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "wrapped": json.dumps({"version": 1, "classes": ["pos", "neg"], "data": RECORDS}),
    "keyed by id": json.dumps({f"id{n}": record for n, record in enumerate(RECORDS)}),
    "arrays": json.dumps([["text", "label"], *ROWS]),
    "columns": json.dumps(FRAME.to_dict("list")),
    "labels in lists": json.dumps([{"text": text, "label": [label]} for text, label in ROWS]),
    **{
        f"pandas {orient}": FRAME.to_json(orient=orient, force_ascii=False)
        for orient in ["columns", "index", "split", "table", "values"]
    },
}


@pytest.mark.parametrize("form", JSON_FORMS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_forms(tmp_path, form, encoding):
    (tmp_path / "data.json").write_text(JSON_FORMS[form], encoding)
    assert rows_of(tmp_path / "data.json") == ROWS


def test_json_parts_are_a_split(tmp_path):
    (tmp_path / "data.json").write_text(json.dumps({"train": RECORDS[:3], "test": RECORDS[3:]}))
    assert [row[2] for row in rows_of(tmp_path / "data.json")] == ["train"] * 3 + ["test"]


def test_json_gaps_and_half_an_emoji(tmp_path):
    lines = ['{"text": "cut \\ud83d", "label": NaN}', '{"label": 0}', '{"text": 7, "label": null}']
    (tmp_path / "data.jsonl").write_text("\n".join(lines))
    assert rows_of(tmp_path / "data.jsonl") == [["cut ?", ""], ["", "0"], ["7", ""]]


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    st.recursive(
        st.none() | st.integers() | st.sampled_from(["", "a b", "text"]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["text", "columns", "data", "test", "0"]), inner)
        ),
        max_leaves=8,
    )
)
def test_any_json_gives_a_rectangle_or_a_refusal(tmp_path, value):
    (tmp_path / "data.json").write_text(json.dumps(value))
    try:
        table = read_table(str(tmp_path / "data.json"))
    except UsageError:
        return
    assert all(len(row) == len(table.header) for row in table.rows)


def test_xlsx_with_notes_a_title_and_a_margin(tmp_path):
    sheet = [["Export"], [], [None, "Review", "Sentiment"], *([None, *row] for row in ROWS), []]
    path = save_book(tmp_path / "data.xlsx", notes=[["Ask Ann"]] * 30, data=sheet)
    assert rows_of(path) == ROWS
    assert "only the sheet 'data' was read" in read(str(path)).notes


def test_xlsx_cells_read_as_they_look(tmp_path):
    sheet = [["text", "label"], ["a_x000D_\nb", 1], [42, True], ["c", None]]
    expected = [["a\r\nb", "1"], ["42", "True"], ["c", ""]]
    assert rows_of(save_book(tmp_path / "data.xlsx", data=sheet)) == expected


def test_xlsx_that_declares_too_few_rows(tmp_path):
    honest = save_book(tmp_path / "honest.xlsx", data=[["text", "label"], *ROWS])
    with zipfile.ZipFile(honest) as old, zipfile.ZipFile(tmp_path / "data.xlsx", "w") as new:
        assert b'"A1:B5"' in old.read("xl/worksheets/sheet2.xml")
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"A1:B5"', b'"A1:B2"'))
    assert rows_of(tmp_path / "data.xlsx") == ROWS


def test_parquet_under_a_name_that_looks_like_a_pattern(tmp_path):
    duckdb.sql(
        "SELECT 'é' AS Review, 1.0::DOUBLE AS label, now() AS seen "
        "UNION ALL SELECT 'NA', NULL, now()"
    ).write_parquet(str(tmp_path / "plain"))
    path = (tmp_path / "plain").rename(tmp_path / "data[1].parquet")
    assert rows_of(path) == [["é", "1.0"], ["NA", ""]]


def test_a_folder_for_each_class(tmp_path):
    files = {
        "pos/1.txt": "très bon".encode(),
        "pos/more/2": "good".encode("utf-16"),
        "neg/1.txt": b"bad",
        "neg/.DS_Store": b"\0\1",
        "README": b"About",
    }
    save_files(tmp_path, files)
    (tmp_path / "pos/circle").symlink_to(tmp_path)
    assert rows_of(tmp_path) == [["bad", "neg"], ["très bon", "pos"], ["good", "pos"]]
    [note] = read(str(tmp_path)).notes
    assert "outside the class folders" in note
    assert note.endswith(": 1")


def test_train_and_test_folders_are_a_split(tmp_path):
    save_files(tmp_path, {"train/pos/1.txt": b"good", "test/neg/1.txt": b"bad"})
    assert rows_of(tmp_path) == [["bad", "neg", "test"], ["good", "pos", "train"]]


@pytest.mark.parametrize(
    ("source", "files", "cause"),
    [
        ("a.csv", {}, "No such file"),
        ("a.xls", {"a.xls": b"x"}, "Save it as .csv"),
        ("a.xlsx", {"a.xlsx": b"text,label"}, "cannot be read as xlsx"),
        ("a.parquet", {"a.parquet": b"text,label"}, "cannot be read as Parquet"),
        ("a.csv.gz", {"a.csv.gz": b"\x1f\x8b\x08"}, "cannot be unpacked as gzip"),
        ("a.jsonl", {"a.jsonl": b'{"text": "a"}\n{"text": }'}, "not valid JSON.* line 2"),
        ("a.json", {"a.json": b"[" * 100_000}, "not valid JSON"),
        ("a.json", {"a.json": b'{"a": [{}], "b": [{}]}'}, "several lists"),
        ("a", {"a/b.csv": b"text,label", "a/c.csv": b"text,label"}, "subfolder for each class"),
        (
            "a",
            {"a/neg/1": b"a", "a/pos/1.png": bytes(range(256))},
            "'pos/1.png': it is not a text file",
        ),
    ],
)
def test_faults_are_named(tmp_path, source, files, cause):
    with pytest.raises(UsageError, match=f"{source}: .*{cause}") as refusal:
        rows_of(save_files(tmp_path, files) / source)
    assert "\n" not in str(refusal.value)


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return datasets


def test_hugging_face_class_names_and_unlabelled_rows(tmp_path, datasets):
    features = datasets.Features(
        sentence=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"])
    )
    parts = {"train": ("a", 1), "validation": ("b", 0), "test": ("c", -1), "extra": ("d", -1)}
    datasets.DatasetDict(
        {
            part: datasets.Dataset.from_dict({"sentence": [text], "label": [label]}, features)
            for part, (text, label) in parts.items()
        }
    ).save_to_disk(str(tmp_path / "saved"))
    assert rows_of(f"hf:{tmp_path / 'saved'}") == [
        ["a", "pos", "train"],
        ["b", "neg", "validation"],
        ["c", "", "test"],
    ]


@pytest.mark.usefixtures("datasets")
def test_hugging_face_folder_of_files(tmp_path):
    files = {f"{part}.jsonl": json.dumps(RECORDS[1]).encode() for part in ("train", "test")}
    folder = save_files(tmp_path / "mine", files)
    assert rows_of(f"hf:{folder}") == [[*ROWS[1], "train"], [*ROWS[1], "test"]]
    (tmp_path / "empty").mkdir()
    with pytest.raises(UsageError, match="it cannot be loaded"):
        rows_of(f"hf:{tmp_path / 'empty'}")


def test_parquet_from_hugging_face_has_its_class_names(tmp_path, datasets):
    classes = datasets.ClassLabel(names=["neg", "pos"])
    features = datasets.Features(text=datasets.Value("string"), label=classes, tags=[classes])
    columns = {"text": ["So so", "Fine", "Hm"], "label": [0, 1, -1], "tags": [[1], [0, 1], [0]]}
    datasets.Dataset.from_dict(columns, features).to_parquet(path := str(tmp_path / "a.parquet"))
    assert read(path).labels == ["neg", "pos", ""]
    assert read(path, label_column="tags", positive="pos").labels == [
        "pos",
        "pos",
        "not pos",
    ]
