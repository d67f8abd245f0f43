"""Turns a table into the bytes of a file, in the format that the file's ending names."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from alharness.errors import UsageError
from alharness.notices import notice
from alharness.readers.escaping import escaped
from alharness.readers.table import Table, as_string

_EXCEL_ROWS = 1_048_575
_EXCEL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
# What XML cannot hold or would change, and an underscore that would be read as such a code.
_NEEDS_EXCEL_CODE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """Return the rows as CSV, with the byte order mark by which Excel recognises UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _as_csv(table: Table) -> bytes:
    plain = replace(table, values=[list(map(_as_text, cells)) for cells in table.values])
    if (safe := escaped(plain)) is not plain:
        notice(
            "A spreadsheet would run some cells as formulas, so each gets a leading apostrophe, "
            "which alharness takes off again. For other programs, --out NAME.xlsx, .parquet or "
            ".jsonl keeps them exactly as they are."
        )
    return csv_bytes([safe.header, *zip(*safe.values, strict=True)])


def _as_json_lines(table: Table) -> bytes:
    names = _distinct(table.header)
    rows = (
        dict(zip(names, map(_or_null, row), strict=True)) for row in zip(*table.values, strict=True)
    )
    # Half a character, as in a text that was cut within an emoji, stays the escape that it was.
    return "".join(f"{_as_json(row)}\n" for row in rows).encode(errors="backslashreplace")


def _as_xlsx(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(table) > _EXCEL_ROWS:
        raise UsageError(f"Excel holds {_EXCEL_ROWS:,} rows. Write --out NAME.parquet or .csv.")
    rows = [list(map(_for_excel, row)) for row in [table.header, *zip(*table.values, strict=True)]]
    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("labelled")
    for row in rows:
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # Or else one that starts with `=` would be a formula.
        sheet.append(cells)
    book.save(content)
    return content.getvalue()


def _for_excel(cell: object) -> object:
    """Return the cell, as text if Excel would round it or cannot hold it, as with a long id."""
    is_number = isinstance(cell, int | float) and abs(cell) < 10**_EXCEL_DIGITS
    if is_number or (
        isinstance(cell, date | time | timedelta) and not getattr(cell, "tzinfo", None)
    ):
        return cell
    text = _NEEDS_EXCEL_CODE.sub(lambda match: f"_x{ord(match[0]):04X}_", _as_text(cell))
    if len(text) > _EXCEL_CHARACTERS:
        raise UsageError(
            f"Excel holds {_EXCEL_CHARACTERS:,} characters in a cell, and would cut "
            f"{text[:40]!r}. Write --out NAME.parquet or .csv."
        )
    return text or None


def _as_parquet(table: Table) -> bytes:
    import pandas as pd

    from alharness.readers.formats.parquet import connect

    columns = zip(_distinct(table.header), map(_of_one_type, table.values), strict=True)
    frame = pd.DataFrame(dict(columns), dtype=object)
    with TemporaryDirectory() as folder, connect(limits_memory=False) as connection:
        path = Path(folder, "labelled.parquet")
        connection.execute(f"SET pandas_analyze_sample = {len(frame)}")
        connection.from_df(frame).write_parquet(str(path))
        return path.read_bytes()


def _of_one_type(cells: Sequence[object]) -> list[object]:
    """Return the cells, as text unless they share a type, since a Parquet column has only one."""
    cells = list(map(_or_null, cells))
    kinds = {kind for cell in cells for kind in _kinds(cell, ())}
    is_regular = len(dict(kinds)) == len(kinds) and None not in dict(kinds).values()
    return cells if is_regular else [None if cell is None else _as_text(cell) for cell in cells]


def _kinds(value: object, place: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    """Yield the type at each place in a nested cell, or None for one that Parquet cannot hold."""
    match value:
        case None:
            return
        case list():
            yield place, list
            for item in value:
                yield from _kinds(item, (*place, ""))
        case dict():
            yield place, tuple(value) or None
            for key, item in value.items():
                yield from _kinds(item, (*place, key))
        case str():
            yield place, str if as_string(value) == value else None
        case bool():
            yield place, bool
        case int() | float():
            yield place, float if isinstance(value, float) or abs(value) < 2**63 else None
        case _:
            yield place, type(value)


def _distinct(header: Sequence[str]) -> list[str]:
    return [n if header.count(n) == 1 else f"{n} {at}" for at, n in enumerate(header, 1)]


def _as_text(cell: object) -> str:
    return as_string(_as_json(cell) if isinstance(cell, list | dict) else cell)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_string)


def _or_null(cell: object) -> object:
    return None if isinstance(cell, float) and math.isnan(cell) else cell


WRITERS: dict[str, Callable[[Table], bytes]] = {
    ".csv": _as_csv,
    ".jsonl": _as_json_lines,
    ".xlsx": _as_xlsx,
    ".parquet": _as_parquet,
}
