"""Keeps a spreadsheet from running a CSV file's cells as formulas, in a way that can be undone.

Such a cell gets a leading apostrophe. A table that has any also gets a last column, which marks
their rows. Only that column tells these apostrophes from a file's own, and it is still there when
a spreadsheet has saved the table in another format.
"""

import re
from dataclasses import replace

from alharness.readers.table import Table

ESCAPED_COLUMN = "label_escaped"
_MARK = "apostrophe added"

# A cell that only looks escaped is escaped too, so that taking one apostrophe off is always right.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?:[=@]|[+-](?![\d.,]*\d(?:e[+-]?\d+)?\Z)))")


def escaped_cell(cell: object) -> object:
    """Return the cell with a leading apostrophe, if a spreadsheet might run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def escaped(table: Table) -> Table:
    """Return the table with every formula escaped. One that has none is returned as it is."""
    header = [str(escaped_cell(name)) for name in table.header]
    values = [list(map(escaped_cell, cells)) for cells in table.values]
    rows = zip(zip(*table.values, strict=True), zip(*values, strict=True), strict=True)
    marks = ["" if before == after else _MARK for before, after in rows]
    if header == table.header and not any(marks):
        return table
    return replace(table, header=[*header, ESCAPED_COLUMN], values=[*values, marks])


def unescaped(table: Table) -> Table:
    """Undo `escaped`. A table that was not escaped is returned as it is."""
    named = [at for at, name in enumerate(table.header) if name == ESCAPED_COLUMN]
    if not named or not set(marks := table.column(named[-1])) <= {_MARK, ""}:
        return table
    kept = [at for at in range(len(table.header)) if at != named[-1]]
    return replace(
        table,
        header=[str(_unescaped_cell(table.header[at])) for at in kept],
        values=[
            [
                _unescaped_cell(cell) if mark else cell
                for cell, mark in zip(table.values[at], marks, strict=True)
            ]
            for at in kept
        ],
    )


def _unescaped_cell(cell: object) -> object:
    return cell.removeprefix("'") if isinstance(cell, str) and _FORMULA.match(cell) else cell
