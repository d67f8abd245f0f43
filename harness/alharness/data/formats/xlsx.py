"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from alharness.data import header, limits
from alharness.data.columns import Role
from alharness.data.table import Table, collect, filled
from alharness.errors import UsageError, summarise

_MOST_COMPRESSION = 100
"""Real sheets shrink far less. XML that is made to fill memory shrinks far more."""
_HARMLESS_SIZE = 5_000_000


def read(path: Path, roles: Sequence[Role]) -> Table:
    """Read the first visible sheet that names the columns. A formula gives its saved result."""
    try:
        _check_size(path)
        with (
            warnings.catch_warnings(action="ignore"),  # About styles, which are of no use here.
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheet = max(sheets, key=lambda sheet: _promise(sheet, roles))
            rows = collect(_rows(sheet))
    except (UsageError, OSError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise UsageError(f"it cannot be read as xlsx: {summarise(error)}") from None
    start = header.find_start(rows[: header.TOP], roles)
    notes = [f"only the sheet {sheet.title!r} was read"] if len(sheets) > 1 else []
    return header.table_from(rows[start:], roles, notes + header.title_notes(rows[:start]))


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()  # `zipfile` never unpacks more than is declared here.
    size = sum(part.file_size for part in parts)
    limits.check(size, limits.BYTES, "bytes once unpacked")
    if size > max(_HARMLESS_SIZE, _MOST_COMPRESSION * path.stat().st_size):
        raise UsageError(
            f"it unpacks to more than {_MOST_COMPRESSION} times its size, which is the limit. "
            "Save the sheet as CSV"
        )


def _promise(sheet: Any, roles: Sequence[Role]) -> tuple[int, int]:
    """How well a sheet's top names the columns, and then how full it is."""
    top = collect(islice(_rows(sheet), header.TOP))
    named = max((header.roles_named(row, roles) for row in top), default=0)
    return named, 0 if named == len(roles) else sum(map(filled, top))


def _rows(sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # Some programs declare too few rows, and others a million too many.
    for cells in sheet.iter_rows(values_only=True):
        # Excel writes a carriage return as `_x000D_`.
        row = [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
        limits.check(len(row), limits.COLUMNS, "columns")
        while row and row[-1] is None:
            row.pop()
        yield row
