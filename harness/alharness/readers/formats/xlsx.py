"""Reads Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from alharness.errors import UsageError, summarise
from alharness.readers import header, limits
from alharness.readers.columns import ColumnSpec
from alharness.readers.parts import find_parts, join_parts, left_out
from alharness.readers.table import Table, as_strings, collect, filled

_MOST_COMPRESSION = 100
"""Real sheets shrink far less. XML that is made to fill memory shrinks far more."""
_HARMLESS_SIZE = 5_000_000


def read(content: bytes, specs: Sequence[ColumnSpec]) -> Table:
    """Read the visible sheets. A formula gives its saved result."""
    file = io.BytesIO(content)
    try:
        _check_size(content)
        with (
            warnings.catch_warnings(action="ignore"),  # About styles, which are of no use here.
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return _read_book({sheet.title: sheet for sheet in sheets}, specs)
    except (UsageError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise UsageError(f"it cannot be read as xlsx: {summarise(error)}") from None


def _read_book(sheets: dict[str, Any], specs: Sequence[ColumnSpec]) -> Table:
    """Read the sheets that are the parts of a split, or else the one with the best header."""
    words = find_parts(sheets)
    if len(words) > 1:
        parts = {name: _read_sheet(sheets[name], specs) for name in words}
        others = [name for name in sheets if name not in words]
        return join_parts(parts, words).noting(*left_out("sheets", others))
    name = max(sheets, key=lambda name: _sheet_score(sheets[name], specs))
    table = _read_sheet(sheets[name], specs)
    return table.noting(f"only the sheet {name!r} was read") if len(sheets) > 1 else table


def _read_sheet(sheet: Any, specs: Sequence[ColumnSpec]) -> Table:
    rows = collect(_rows(sheet))
    top = [as_strings(row) for row in rows[: header.TOP]]
    start = header.find_start(top, specs)
    table = header.table_from([row for row in rows[start:] if filled(row)], specs)
    return table.noting(*header.title_notes(top[:start]))


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()  # `zipfile` never unpacks more than is declared here.
        size = sum(part.file_size for part in parts)
        limits.check(size, limits.BYTES, "bytes once unpacked")
        if size > max(_HARMLESS_SIZE, _MOST_COMPRESSION * len(content)):
            raise UsageError(
                f"it unpacks to more than {_MOST_COMPRESSION} times its size, which is the limit. "
                "Save the sheet as CSV"
            )
        for part in parts:
            with archive.open(part) as xml:
                _count_cells(xml)


def _count_cells(xml: IO[bytes]) -> None:
    """Refuse a sheet that is too large by counting its tags, which is far quicker than parsing."""
    rows = cells = 0
    tail = b""
    while more := xml.read(2**24):
        tags, _, tail = (tail[:5] + more).rpartition(b"<")
        rows, cells = rows + tags.count(b"/row>"), cells + tags.count(b"/c>")
    limits.check(rows - 1, limits.ROWS, "rows")
    limits.check(cells, limits.CELLS, "cells")


def _sheet_score(sheet: Any, specs: Sequence[ColumnSpec]) -> tuple[int, int]:
    """Rank a sheet by how many of the wanted columns it names, and then by how full its top is."""
    top = [as_strings(row) for row in islice(_rows(sheet), header.TOP)]
    named = max((header.count_named(row, specs) for row in top), default=0)
    return named, 0 if named == len(specs) else sum(map(filled, top))


def _rows(sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # Some programs declare too few rows, and others a million too many.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        # Excel writes a carriage return as `_x000D_`.
        row = [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
        limits.check(len(row), limits.COLUMNS, "columns", f"row {number:,}")
        while row and row[-1] is None:
            row.pop()
        yield row
