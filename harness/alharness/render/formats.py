"""Writes tables and frames out. In every format, a name from a plugin or data set stays text."""

import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import starmap, zip_longest

import pandas as pd
from rich.cells import cell_len, chop_cells

from alharness.notices import printable
from alharness.readers.escaping import escaped_cell
from alharness.render.latex import as_latex
from alharness.render.tables import TextTable

WIDTH = 100
_NARROWEST = 8

# A name must not become a link or, at the start of a remark, a heading or a list.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~]|^(?:#|[+-](?= ))|:(?=//)|(?<=www)\.")


def as_csv(frame: pd.DataFrame) -> str:
    return frame.map(escaped_cell).to_csv(index=False, lineterminator="\n")


def as_json(frame: pd.DataFrame) -> str:
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return json.dumps(rows, indent=1) + "\n"


def _terminal(table: TextTable) -> str:
    def paragraphs(*texts: str) -> str:
        return "\n".join(
            textwrap.fill(printable(t), WIDTH, break_on_hyphens=False) for t in texts if t
        )

    if not table.header:
        return "\n\n".join(map(paragraphs, (table.title, *table.remarks)))
    lines = "\n".join(_columns(table))
    details = _terminal(table.details) if table.details else ""
    parts = (paragraphs(table.title, table.caption), lines, details, paragraphs(*table.remarks))
    return "\n\n".join(filter(None, parts))


def _columns(table: TextTable) -> Iterator[str]:
    """Yield the table's lines for a terminal. Rich would take seconds for a thousand rows."""
    header, *rows = ([printable(cell) for cell in row] for row in [table.header, *table.rows])
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    gap = "  " if sum(widths) + 2 * (len(widths) - 1) <= WIDTH else " "
    folding = [0] if table.text_columns else range(len(widths))
    excess = sum(widths) + len(gap) * (len(widths) - 1) - WIDTH
    # Where the table overflows anyway, broken names would gain nothing.
    can_fit = excess <= sum(max(widths[column] - _NARROWEST, 0) for column in folding)
    for _ in range(excess):
        widest = max(folding, key=widths.__getitem__)
        if widths[widest] > (_NARROWEST if can_fit else WIDTH // 2):
            widths[widest] -= 1

    def padded(column: int, text: str) -> str:
        room = " " * (widths[column] - cell_len(text))
        return text + room if column in table.text_columns else room + text

    def lines(row: Sequence[str]) -> Iterator[str]:
        for parts in zip_longest(*map(_folded, row, widths), fillvalue=""):
            yield gap.join(starmap(padded, enumerate(parts))).rstrip()

    yield from lines(header)
    yield "─" * (sum(widths) + len(gap) * (len(widths) - 1))
    for row in rows:
        yield from lines(row)


def _folded(cell: str, width: int) -> list[str]:
    if cell_len(cell) <= width:
        return [cell]
    wrapped = textwrap.wrap(cell, width, break_on_hyphens=False)
    return [part for line in wrapped for part in chop_cells(line, width)]


def _markdown(table: TextTable) -> str:
    def text(cell: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(cell))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = (":--" if column in table.text_columns else "--:" for column in range(len(table.header)))
    grid = [line(map(text, table.header)), line(rule), *(line(map(text, r)) for r in table.rows)]
    details = _markdown(table.details) if table.details else ""
    heading = table.title and f"### {text(table.title)}"
    parts = (heading, text(table.caption), "\n".join(grid if table.header else ()), details)
    return "\n\n".join(filter(None, (*parts, *map(text, table.remarks))))


TABLE_FORMATS: dict[str, Callable[[TextTable], str]] = {
    "table": _terminal,
    "markdown": _markdown,
    "latex": as_latex,
}
FRAME_FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {"csv": as_csv, "json": as_json}


def as_text(tables: Iterable[TextTable], format: str) -> str:
    """Write the tables one below the other, in one of `TABLE_FORMATS`."""
    return "\n\n\n".join(map(TABLE_FORMATS[format], tables)) + "\n"
