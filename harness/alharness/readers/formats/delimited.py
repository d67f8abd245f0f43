"""Reads CSV, TSV and the like. A row whose cells may have shifted is refused, never repaired."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice, takewhile
from typing import Any, NamedTuple

from alharness.errors import UsageError
from alharness.readers import header, limits
from alharness.readers.columns import ColumnSpec, text_spec
from alharness.readers.formats.decoding import LINE_LENGTH, Text
from alharness.readers.table import Table, filled

_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"
_TOP_LINES = 500
_TOP_CHARACTERS = limits.TEXT_LENGTH


_RARE_IN_TEXTS = "\t|"
"""A file with one of these separators can do without quoting."""

_SAMPLE = 1_000
_FULL = 0.9
"""A column that is filled in this share of the rows is meant, even if it has no name."""

Cells = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """Describes a file's first rows, as one separator divides them."""

    separator: str
    start: int
    """The position of the table's first line."""
    title: list[str]
    """The note on the lines above it."""
    named: int
    """How many of the wanted columns have their name in the first row."""
    regular: float
    """The share of the first rows that have the usual number of fields, if that is several."""
    width: int


def layout_of(text: Text, specs: Sequence[ColumnSpec]) -> Layout:
    """Choose the separator with which a header names the columns, or else most rows line up."""
    csv.field_size_limit(max(csv.field_size_limit(), LINE_LENGTH + _TOP_CHARACTERS))
    lines, size = [], 0
    for line in text.lines():
        lines.append(line)
        size += len(line)
        if len(lines) == _TOP_LINES or size > _TOP_CHARACTERS:
            break
    return max(
        (_layout(lines, separator, specs) for separator in _SEPARATORS),
        key=lambda it: (it.named == len(specs), it.width > 1 and it.regular, it.named, it.width),
    )


def read(text: Text, layout: Layout, specs: Sequence[ColumnSpec]) -> Table:
    """Read the table, trying each way of quoting until all the rows fit one."""
    separator = layout.separator if layout.width > 1 else _ONE_COLUMN
    _check_size(text, layout, separator)
    escapes = b'\\"' in text.content or b'\\\0"' in text.content
    quotings: list[dict[str, Any]] = [{}]
    if escapes:
        quotings.append({"escapechar": "\\"})
    if separator in _RARE_IN_TEXTS:
        quotings.append({"quoting": csv.QUOTE_NONE})
    faults = []
    for quoting in quotings:
        reader = _reader(text.lines(), layout.start, separator, strict=True, **quoting)
        rows = _WrittenRows(reader, layout.start + 1, separator)
        # Where the quoting is in doubt, a short row may be the end of a text.
        if fault := rows.fault(may_be_short=layout.named > 0 and not (escapes or quoting)):
            faults.append(fault)
            continue
        rows.refuse_what_may_have_shifted(specs)
        return header.table_from(rows.filled, specs).noting(*layout.title)
    raise UsageError(max(faults, key=lambda fault: fault.line).message)


def _reader(
    lines: Iterable[str], start: int, separator: str, **quoting: Any
) -> Iterator[list[str]]:
    lines = islice(lines, start, None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **quoting)


def _layout(lines: Sequence[str], separator: str, specs: Sequence[ColumnSpec]) -> Layout:
    # Line by line, so that a stray quote in a title does not swallow the header.
    top = [next(_reader([line], 0, separator)) for line in lines[: header.TOP]]
    start = header.find_start(top, specs)
    named = header.count_named(top[start], specs)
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


class _Fault(NamedTuple):
    line: int
    message: str


class _WrittenRows:
    """Holds the rows as one way of quoting divides them, and checks that they form a table.

    Blank rows are kept, so that an error can give the number of its line.
    """

    def __init__(self, reader: Iterable[list[str]], first_line: int, separator: str) -> None:
        self._first_line, self._separator = first_line, separator
        self._rows: list[Cells] = []
        self._is_cut_off = False
        try:
            self._rows.extend(map(tuple, reader))
        except csv.Error:
            self._is_cut_off = True

    @cached_property
    def filled(self) -> list[Cells]:
        """Return the rows that are not blank."""
        return list(compress(self._rows, map(str.strip, map("".join, self._rows))))

    def fault(self, *, may_be_short: bool) -> _Fault | None:
        """Return the first sign that the file is not quoted in this way, or has a bad row."""
        if (row := self._row_of_wrong_width(may_be_short)) is not None:
            first = self.filled[0]
            advice = f"Put each text that contains {self._separator!r} in double quotes"
            if any(cell.startswith("'") for cell in (*row, *first)):
                advice += ": single quotes (') do not hold a field together"
            elif not may_be_short:
                advice += ", or, if every line is one text, add a first line 'text'"
            expected = f"line {self._line(first):,} has {len(first)}"
            return self._fault(row, f"has {len(row)} fields where {expected}. {advice}")
        if self._is_cut_off:
            return self._fault(
                None,
                'opens a quote (") that does not close at the end of a field. '
                'Put the whole field in quotes, and write "" for each quote inside it',
            )
        return None

    def refuse_what_may_have_shifted(self, specs: Sequence[ColumnSpec]) -> None:
        """Refuse a row that fits the table, but may hold other rows or the rest of a text."""
        if row := self._row_that_swallowed_others():
            doubt = (
                'opens a quote (") that runs over the next rows. '
                "Remove the quote, or save the table as CSV or xlsx"
            )
        elif row := self._overflowing_row(specs):
            doubt = (
                "runs on into a column that has no name, as if a text were cut at a "
                f"{self._separator!r}. Put such texts in double quotes, or join their pieces with "
                "a --text-column for each column's number. If the column is meant, give it a name"
            )
        else:
            return
        raise UsageError(self._fault(row, doubt).message)

    def _row_of_wrong_width(self, may_be_short: bool) -> Cells | None:
        widths = Counter(map(len, self.filled))
        if len(widths) <= 1:
            return None
        width = len(self.filled[0])
        [(usual, _)] = widths.most_common(1)  # Longer, if rows end in a separator.
        for row in self.filled:
            is_long = len(row) > width and (len(row) > usual or filled(row[width:]))
            if is_long or (len(row) < width and not may_be_short):
                return row
        return None

    def _row_that_swallowed_others(self) -> Cells | None:
        if self._separator in _RARE_IN_TEXTS:
            for row in self.filled:
                lines = self._separator.join(row).split("\n")
                if lines[1:] and {line.count(self._separator) for line in lines} == {len(row) - 1}:
                    return row
        return None

    def _overflowing_row(self, specs: Sequence[ColumnSpec]) -> Cells | None:
        """Return a row whose text seems to run on into a last column that has no name."""
        names = self.filled[0] if self.filled else ()
        chosen = {name for spec in specs for name in spec.chosen}
        known = [at for at, name in enumerate(names) if name.strip() or str(at + 1) in chosen]
        if not known or (width := known[-1] + 1) == len(names):
            return None
        body = self.filled[1:]
        longer = [row for row in body if "".join(row[width:]).strip()]
        if not longer or len(longer) >= _FULL * len(body):
            return None
        sound = [row for row in body if len(row) >= width and not "".join(row[width:]).strip()]

        def is_no_text(at: int) -> bool:
            return not text_spec().suits([row[at] for row in sound[:_SAMPLE] if row[at]])

        behind_the_text = takewhile(is_no_text, reversed(range(width)))
        usual = {at: {"", *(row[at] for row in sound)} for at in behind_the_text}
        return next((row for row in longer if not any(row[at] in usual[at] for at in usual)), None)

    def _fault(self, row: Cells | None, what: str) -> _Fault:
        line = self._line(row)
        return _Fault(line, f"line {line:,} {what}")

    def _line(self, row: Cells | None) -> int:
        """Return the line on which a row starts. None stands for the row that could not be read."""
        above = takewhile(lambda other: other is not row, self._rows)
        return self._first_line + sum(1 + "".join(other).count("\n") for other in above)
