import csv
import gzip
import io
import re

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from alharness.errors import UsageError
from alharness.readers.read import read, read_table
from alharness.readers.rows import text_rows

HEADER = ["text", "label"]
ROWS = [
    ["It’s a “lovely” café, and the crème brûlée isn’t dear – go there", "pos"],
    ['They call it "fresh"; I don\'t,\nand I won’t be back', "neg"],
    ["#1 in town | really", "pos"],
    ["'Tis the worst, by far, of them all'", "neg"],
    ["NA", "None"],
    ["null", "None"],
    ["=1+1 <script> C:\\new\\", "pos"],
]
properties = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


CLEAN = written([HEADER, *ROWS])


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


def rows_of(path, **columns):
    rows = read(path, **columns)
    return [list(row) for row in zip(rows.texts, rows.labels, strict=True)]


FORMS = {
    "clean": CLEAN,
    "semicolons": written([HEADER, *ROWS], delimiter=";"),
    "tabs": written([HEADER, *ROWS], delimiter="\t"),
    "bars": written([HEADER, *ROWS], delimiter="|"),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "backslash escapes": written(
        [HEADER, *ROWS], quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"
    ),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("pos\n", "pos\n\n  \n,\n"),
    "title": "Reviews\n" + CLEAN,
    "padded title": "Reviews,\n,\n" + CLEAN,
    "details above": 'Export, 3 May, 2024\nBy;"me\n\n' + written([HEADER, *ROWS], delimiter=";"),
    "sep line": "sep=;\n" + written([HEADER, *ROWS], delimiter=";"),
    "space after commas": "label, text\n"
    + "".join(f"{label}, {written([[text]])}" for text, label in ROWS),
    "separator after every row": written([*row, ""] for row in [HEADER, *ROWS]),
    "separator after data rows": written([HEADER, *([*row, ""] for row in ROWS)]),
    "comma in a name": written([["text", "Verdict (pos, neg)"], *ROWS], delimiter=";"),
    "joined files": written([HEADER, *ROWS[:3]]) + "\ufeff" + written([HEADER, *ROWS[3:]]),
    "no header": written([row[::-1] for row in ROWS], delimiter="\t"),
    "unusual names below a title": "Export\n\n" + written([["Kritik", "Urteil"], *ROWS]),
    "one usual name below a title": "Reviews\n" + written([["Review", "Urteil"], *ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_rows(save, form):
    assert rows_of(save(FORMS[form])) == ROWS


@pytest.mark.parametrize("name", ["a.TSV", "a.txt", "[1] *?.csv", "it's 評論.csv"])
def test_any_file_name_is_just_a_name(save, name):
    save("text,label\nother,file\n", "1 other.csv")
    assert rows_of(save(CLEAN, name)) == ROWS


def test_gzip(save):
    assert rows_of(save(gzip.compress(CLEAN.encode("utf-16")), "data.csv.gz")) == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "这本书写得很好，内容丰富，我和孩子都非常喜欢，值得推荐给大家"),
        ("cp1251", "Очень хорошая книга, мы прочитали её всей семьёй за один вечер"),
    ],
)
def test_a_guessed_encoding_is_named(save, encoding, text):
    rows = read(save(written([HEADER, [text, "a"], [text[5:], "b"]]).encode(encoding)))
    assert rows.texts[0] == text
    assert rows.notes[0].startswith("read as ")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(save, encoding):
    rows = [HEADER, *[["a plain text " * 10, "pos"]] * 3000, ROWS[0]]
    assert rows_of(save(written(rows).encode(encoding)))[-1] == ROWS[0]


def test_tabs_without_quoting_keep_their_quotes(save):
    rows = [['"Wow" is all', "pos"], ['"An open quote', "neg"], ['a 5" screen', "pos"]]
    assert rows_of(save("\n".join(map("\t".join, [HEADER, *rows])))) == rows


def test_a_class_with_a_usual_name_makes_no_header(save):
    rows = [["how are you", "question"], ["very well", "answer"], ["and you, sir", "question"]]
    assert rows_of(save(written([*rows, ["me too", "answer"]])))[:3] == rows


def test_a_short_row_has_no_label(save):
    assert rows_of(save(CLEAN + "not yet labelled\n")) == [*ROWS, ["not yet labelled", ""]]


def test_what_is_left_out_is_noted(save):
    headers, titles = read(save("Title\n\n" + CLEAN + CLEAN)).notes
    assert re.search("repeated header.*: 1$", headers)
    assert re.search("title.*: 1$", titles)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "good, really,pos\n", "line 10 has 3 fields where line 1 has 2"),
        ("Title\n" + CLEAN + "a;b|c\td, really,pos\n", "line 11 has 3 fields where line 2 has 2"),
        (FORMS["separator after every row"] + "a, b,pos,\n", "line 10 has 4 fields"),
        (CLEAN + '"open,pos\nfine,pos\n', "line 10 opens a quote"),
        ('text,label\n"open,pos\n"a, b",neg\n', "line 2 opens a quote"),
        ('label\ttext\npos\t"open\nneg\tbad\npos\tshut"\n', "line 2 opens a quote .* next rows"),
        ("Good, really\nBad\nFine\n", "add a first line 'text'"),
        ("text,label\n", "no rows"),
        ("", "it is empty"),
        ("\n \n,,\n", "it is empty"),
        (bytes(range(256)), "not a text file"),
        (CLEAN.encode("utf-16")[:-1], "damaged"),
    ],
)
def test_faults_are_named(save, content, cause):
    with pytest.raises(UsageError, match=f"data.csv: .*{cause}") as refusal:
        read(save(content))
    assert "\n" not in str(refusal.value)


def test_a_table_keeps_all_columns_and_rows(save):
    table = read_table(save("Export\n,Review,source,source\n0,good one,a,\n1,,a,b\n"))
    assert table.header == ["", "Review", "source", "source"]
    assert table.rows == [["0", "good one", "a", ""], ["1", "", "a", "b"]]
    examples = text_rows(table, needs_label=False)
    assert (examples.texts, examples.label_at) == (["good one", ""], None)


@pytest.mark.parametrize(
    "content",
    ["text\nGood, really\nBad; a|b\tc\n", 'text\n"Good, really"\nBad; a|b\tc\n'],
)
def test_a_single_column_is_not_split(save, content):
    assert read_table(save(content)).rows == [["Good, really"], ["Bad; a|b\tc"]]


@properties
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=20))
@example("x +AGE- y +ZeVnLIqe- z")
@example("~{<:Ky2;S{#,NpJ)l6HK!#~}")
@example('<meta charset="koi8-r"> é')
@example("Ã©")
def test_utf8_is_never_taken_for_another_encoding(save, text):
    row = [f"<{text}>", "pos"]
    assert rows_of(save(written([HEADER, row]))) == [row]
