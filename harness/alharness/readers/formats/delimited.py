"""CSV, TSV and the like. `csv.reader` hands over every row as written; none is ever repaired."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from alharness.errors import UsageError
from alharness.readers import header, limits
from alharness.readers.columns import Role
from alharness.readers.formats import shifts
from alharness.readers.formats.decoding import LINE_LENGTH, Text
from alharness.readers.table import Table, filled

_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"
_TOP_LINES = 500
_TOP_CHARACTERS = limits.TEXT_LENGTH


@dataclass(frozen=True)
class Layout:
    """A file's first rows, as one separator divides them."""

    separator: str
    start: int
    """The position of the table's first line."""
    title: list[str]
    """The note on the lines above it."""
    named: int
    """How many roles the first row names."""
    regular: float
    """The share of the first rows that have the usual number of fields, if that is several."""
    width: int


def layout_of(text: Text, roles: Sequence[Role]) -> Layout:
    """The layout in which a header names the columns, or else in which most rows line up."""
    csv.field_size_limit(max(csv.field_size_limit(), LINE_LENGTH + _TOP_CHARACTERS))
    lines, size = [], 0
    for line in text.lines():
        lines.append(line)
        size += len(line)
        if len(lines) == _TOP_LINES or size > _TOP_CHARACTERS:
            break
    return max(
        (_layout(lines, separator, roles) for separator in _SEPARATORS),
        key=lambda it: (it.named == len(roles), it.width > 1 and it.regular, it.named, it.width),
    )


def read(text: Text, layout: Layout, roles: Sequence[Role]) -> Table:
    """Read the table in the way of quoting to which all its rows keep."""
    separator = layout.separator if layout.width > 1 else _ONE_COLUMN
    _check_size(text, layout, separator)
    escapes = b'\\"' in text.content or b'\\\0"' in text.content
    quotings: list[dict[str, Any]] = [{}, *[{"escapechar": "\\"}] * escapes]
    quotings += [{"quoting": csv.QUOTE_NONE}] * (separator in shifts.RARE_IN_TEXTS)
    faults = []
    for quoting in quotings:
        reader = _reader(text.lines(), layout.start, separator, strict=True, **quoting)
        rows = shifts.Rows(reader, layout.start + 1, separator)
        # Where the quoting is in doubt, a short row may be the end of a text.
        if fault := rows.fault(may_be_short=layout.named > 0 and not (escapes or quoting)):
            faults.append(fault)
            continue
        rows.refuse_what_may_have_shifted(roles)
        return header.table_from(rows.filled, roles).noting(*layout.title)
    raise UsageError(max(faults, key=lambda fault: fault.line).message)


def _reader(
    lines: Iterable[str], start: int, separator: str, **quoting: Any
) -> Iterator[list[str]]:
    lines = islice(lines, start, None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **quoting)


def _layout(lines: Sequence[str], separator: str, roles: Sequence[Role]) -> Layout:
    # Line by line, so that a stray quote in a title does not swallow the header.
    top = [next(_reader([line], 0, separator)) for line in lines[: header.TOP]]
    start = header.find_start(top, roles)
    named = header.roles_named(top[start], roles)
    if not named and any(cell.endswith("\n") for row in top[:start] for cell in row):
        start = 0  # That was no title, but a first text of several lines.
    rows = islice(filter(filled, _reader(lines, start, separator)), header.TOP)
    widths = [len(row) for row in rows] or [1]
    [(usual, count)] = Counter(widths).most_common(1)
    regular = count / len(widths) if usual > 1 else 0
    return Layout(separator, start, header.title_notes(top[:start]), named, regular, widths[0])


def _check_size(text: Text, layout: Layout, separator: str) -> None:
    """Refuse a table that is too large before any of it is held."""
    limits.check(layout.width, limits.COLUMNS, "columns", f"line {layout.start + 1}")
    most_rows = min(limits.ROWS, limits.CELLS // layout.width)
    if text.has_more(most_rows, b"\r\n"):
        rows = filter(any, _reader(text.lines(), layout.start, separator))
        with suppress(csv.Error):  # The reading itself will name the line.
            limits.check_shape(sum(1 for _ in islice(rows, 1, most_rows + 2)), layout.width)
    text.check_marks(f"{separator}\r\n".encode())
