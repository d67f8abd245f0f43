"""Finds where the table starts in a sheet or a text file, and whether it has a header."""

from __future__ import annotations

import re
from collections.abc import Sequence

from alharness.errors import UsageError
from alharness.readers import limits
from alharness.readers.columns import ColumnSpec
from alharness.readers.spelling import label_key, name_key
from alharness.readers.table import Row, Table, as_strings, filled

TOP = 50
"""How many rows are searched for the header."""

_SAMPLE = 10_000
_FOR_EXCEL = re.compile(r"sep=.?")
_SURVEY_HEADING = re.compile(r"""\{["']ImportId["']:|Open-Ended Response$""")
"""What Qualtrics and SurveyMonkey write in their last header row."""


def count_named(row: Sequence[str], specs: Sequence[ColumnSpec]) -> int:
    """Count how many of the wanted columns have their name in this row."""
    return sum(any(spec.is_named(cell) for cell in row if len(cell) < 300) for spec in specs)


def find_start(top: Sequence[Sequence[str]], specs: Sequence[ColumnSpec]) -> int:
    """Return the position of the table's first row, which may lie below a title."""
    named = [count_named(row, specs) for row in top]
    if len(specs) in named:
        return named.index(len(specs))
    # A first line such as `sep=;` is for Excel, and no part of the table.
    widths = [0 if _FOR_EXCEL.fullmatch("".join(row)) else filled(row) for row in top]
    used = [at for at, width in enumerate(widths) if width]
    if not used:
        raise UsageError("it is empty")
    # A single name is weaker evidence, since `question` may be a class and `Reviews` a title.
    # So a title must also look like one: a lone cell, a blank row below it, or both.
    first = used[0]
    for at in used[1:]:
        below_lone_cells = max(widths[:at]) == 1 < widths[at]
        set_apart = not widths[at - 1]
        if named[at] and (below_lone_cells or (set_apart and not named[first])):
            return at
        if below_lone_cells and set_apart and not named[first]:
            return at
        if set_apart:
            break
    return first


def table_from(
    rows: Sequence[Row], specs: Sequence[ColumnSpec], *, only_named: bool = False
) -> Table:
    """Make a table of filled rows that start with the header, or with data where there is none.

    With `only_named`, the first row is the header only if it names every wanted column.
    """
    if not rows:
        raise UsageError("it is empty")
    widths = set(map(len, rows))
    width = max(widths)
    limits.check_shape(len(rows) - 1, width)
    if len(widths) > 1:
        rows = [(*row, *[""] * (width - len(row))) for row in rows]
    first, names = rows[0], as_strings(rows[0])
    if (count := _further_header_rows(names, rows[1:3])) and not only_named:
        table = Table.of_rows(names, rows[1 + count :])
        if not _is_data(names, table.values):
            return table.noting(f"further header rows left out: {count}")
    # Files that were joined end to end repeat their header.
    table = Table.of_rows(names, [row for row in rows if row != first])
    named = count_named(names, specs)
    may_be_header = not only_named and (named or width > 1)
    if named == len(specs) or (may_be_header and not _is_data(names, table.values)):
        repeats = len(rows) - len(table) - 1
        return table.noting(f"repeated headers left out: {repeats:,}") if repeats else table
    return Table.of_rows([str(at + 1) for at in range(width)], rows).noting("no header")


def title_notes(above: Sequence[Sequence[str]]) -> list[str]:
    """Say how many rows were taken for a title, so that none is dropped in silence."""
    count = sum(filled(row) > 0 for row in above)
    return [f"title rows left out: {count}"] if count else []


def _further_header_rows(names: Sequence[str], below: Sequence[Row]) -> int:
    """Count the rows under the header that also describe the columns, as in a survey's export."""

    def squeezed(cell: str) -> str:
        return name_key(cell[:300]).replace(" ", "")

    def is_header(row: Sequence[str]) -> bool:
        same = sum(squeezed(a) == squeezed(b) != "" for a, b in zip(names, row, strict=True))
        # `StartDate` above `Start Date`, but not the very same header once more.
        return (same > 1 and row != names) or any(map(_SURVEY_HEADING.match, row))

    found = [count for count, row in enumerate(below, 1) if is_header(as_strings(row))]
    return max(found, default=0)


def _is_data(first: Sequence[str], columns: Sequence[Sequence[object]]) -> bool:
    """Return whether the first row is data.

    A label occurs again in its column, and a name never.
    """

    def recurs(name: str, cells: Sequence[object]) -> bool:
        spellings = {cell for cell in as_strings(cells[:_SAMPLE]) if len(cell) < 100}
        return name in cells or label_key(name) in map(label_key, spellings)

    return len(first) > 1 and any(
        recurs(name, cells)
        for name, cells in zip(first, columns, strict=True)
        if name.strip() and len(name) < 100
    )
