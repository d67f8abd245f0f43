import random

from alharness.readers.escaping import escaped, unescaped
from alharness.readers.table import Table

PIECES = ["'", "'", "=", "@", "+", "-", " ", "\t", "\r", "1", "a"]


def test_no_cell_stays_a_formula_and_every_table_comes_back():
    rng = random.Random(0)
    for _ in range(500):
        header, *rows = (
            ["".join(rng.choices(PIECES, k=rng.randrange(4))) + "x" for _ in "ab"] for _ in "abc"
        )
        table = Table.of_rows(header, rows)
        safe = escaped(table)
        cells = [cell for row in (safe.header, *safe.rows) for cell in row]
        assert not any(cell.lstrip(" ").startswith(tuple("=@+-")) for cell in cells)
        assert unescaped(safe) == table


def test_numbers_and_plain_texts_need_no_escaping():
    table = Table(["text"], [["-5", "+1.5e3", "'tis so", "a = b", -1]])
    assert escaped(table) is table


def test_another_file_keeps_its_apostrophes():
    for name in ("label_source", "label_escaped"):
        table = Table(["text", name], [["'@user"], ["person"]])
        assert unescaped(table) is table
