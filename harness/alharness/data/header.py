"""Where the table starts in a sheet or text file, below any title."""

from __future__ import annotations

from collections.abc import Sequence

from alharness.data.columns import Role
from alharness.data.spelling import label_key
from alharness.data.table import Table, filled
from alharness.errors import UsageError

TOP = 50
"""How many rows are searched for the header."""

Rows = Sequence[Sequence[str]]


def roles_named(row: Sequence[str], roles: Sequence[Role]) -> int:
    """For how many of the roles this row names a column."""
    return sum(any(role.is_named(cell) for cell in row if len(cell) < 300) for role in roles)


def find_start(top: Rows, roles: Sequence[Role]) -> int:
    """The position of the table's first row: the one that names the columns, if any does."""
    named = [roles_named(row, roles) for row in top]
    if len(roles) in named:
        return named.index(len(roles))
    widths = [filled(row) for row in top]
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


def table_from(rows: list[list[str]], roles: Sequence[Role], notes: Sequence[str]) -> Table:
    """Make a table of rows that start with the header, or with data where there is none."""
    rows = [row for row in rows if filled(row)]
    if not rows:
        raise UsageError("it is empty")
    width = max(map(len, rows))
    for row in rows:
        row.extend([""] * (width - len(row)))
    header = rows[0]
    # Files that were joined end to end repeat their header.
    body = [row for row in rows if row != header]
    named = roles_named(header, roles)
    if named == len(roles) or ((named or width > 1) and not _is_data(header, body)):
        if repeats := len(rows) - len(body) - 1:
            notes = [*notes, f"repeated headers left out: {repeats:,}"]
        return Table(header, body, tuple(notes))
    return Table([str(at + 1) for at in range(width)], rows, (*notes, "no header"))


def title_notes(above: Rows) -> list[str]:
    """Say how many rows were taken for a title, so that none is dropped in silence."""
    count = sum(filled(row) > 0 for row in above)
    return [f"title rows left out: {count}"] if count else []


def _is_data(first: list[str], body: Rows) -> bool:
    """A label occurs again in its column, and a name does not."""
    return len(first) > 1 and any(
        label_key(cell) in map(label_key, {row[at] for row in body if len(row[at]) < 100})
        for at, cell in enumerate(first)
        if cell.strip() and len(cell) < 100
    )
