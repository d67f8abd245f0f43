"""The rows of a delimited file whose cells may have moved to another column, or another row."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, takewhile
from typing import NamedTuple

from alharness.errors import UsageError
from alharness.readers.columns import Role, text_role
from alharness.readers.table import filled

RARE_IN_TEXTS = "\t|"
"""A file with one of these separators can do without quoting."""

_SAMPLE = 1_000
_FULL = 0.9
"""A column that is filled in this share of the rows is meant, even if it has no name."""

Cells = tuple[str, ...]


class Fault(NamedTuple):
    line: int
    message: str


class Rows:
    """The rows as they are written, blank ones too, so that each one's line can be counted."""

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
        """Those that are not blank."""
        return list(compress(self._rows, map(str.strip, map("".join, self._rows))))

    def fault(self, *, may_be_short: bool) -> Fault | None:
        """The first sign that the file does not keep to this way of quoting, or has a bad row."""
        if (row := self._misfit(may_be_short)) is not None:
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

    def refuse_what_may_have_shifted(self, roles: Sequence[Role]) -> None:
        """Refuse a row that fits the table, but may hold other rows or the rest of a text."""
        if row := self._several_rows():
            doubt = (
                'opens a quote (") that runs over the next rows. '
                "Remove the quote, or save the table as CSV or xlsx"
            )
        elif row := self._spill(roles):
            doubt = (
                "runs on into a column that has no name, as if a text were cut at a "
                f"{self._separator!r}. Put such texts in double quotes, or join their pieces with "
                "a --text-column for each column's number. If the column is meant, give it a name"
            )
        else:
            return
        raise UsageError(self._fault(row, doubt).message)

    def _misfit(self, may_be_short: bool) -> Cells | None:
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

    def _several_rows(self) -> Cells | None:
        if self._separator in RARE_IN_TEXTS:
            for row in self.filled:
                lines = self._separator.join(row).split("\n")
                if lines[1:] and {line.count(self._separator) for line in lines} == {len(row) - 1}:
                    return row
        return None

    def _spill(self, roles: Sequence[Role]) -> Cells | None:
        """A row that fills a nameless last column, with no label in place behind its text."""
        names = self.filled[0] if self.filled else ()
        chosen = {name for role in roles for name in role.chosen}
        known = [at for at, name in enumerate(names) if name.strip() or str(at + 1) in chosen]
        if not known or (width := known[-1] + 1) == len(names):
            return None
        body = self.filled[1:]
        longer = [row for row in body if "".join(row[width:]).strip()]
        if not longer or len(longer) >= _FULL * len(body):
            return None
        sound = [row for row in body if len(row) >= width and not "".join(row[width:]).strip()]

        def is_no_text(at: int) -> bool:
            return not text_role().suits([row[at] for row in sound[:_SAMPLE] if row[at]])

        behind_the_text = takewhile(is_no_text, reversed(range(width)))
        usual = {at: {"", *(row[at] for row in sound)} for at in behind_the_text}
        return next((row for row in longer if not any(row[at] in usual[at] for at in usual)), None)

    def _fault(self, row: Cells | None, what: str) -> Fault:
        line = self._line(row)
        return Fault(line, f"line {line:,} {what}")

    def _line(self, row: Cells | None) -> int:
        """The line on which a row starts. None stands for the row that could not be read."""
        above = takewhile(lambda other: other is not row, self._rows)
        return self._first_line + sum(1 + "".join(other).count("\n") for other in above)
