"""Defines the table of plain cells that every format is read into."""

from __future__ import annotations

import json
import math
import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from alharness.readers import limits

if TYPE_CHECKING:
    import pandas as pd

Row = Sequence[object]

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
"""Matches a lone surrogate, which is left where a text was cut in the middle of an emoji."""


@dataclass(frozen=True)
class Table:
    """Holds all the columns of a file, and all its rows that are not blank, in their order."""

    header: list[str]
    """The names as written, which may be empty or repeat; `1`, `2`, ... where there are none."""
    values: list[Sequence[object]]
    """Each column's cells as the file has them: a number is a number, and a list a list."""
    notes: tuple[str, ...] = ()
    """Remarks on what the reader decided, which a user may want to check."""

    @classmethod
    def of_rows(cls, header: list[str], rows: Sequence[Row]) -> Table:
        """Make a table of rows, each of which must be as long as the header."""
        return cls(header, [list(map(itemgetter(at), rows)) for at in range(len(header))])

    @classmethod
    def of_records(cls, records: Iterable[Mapping[str, object]]) -> Table:
        """Make a table with a column for each key. A record that lacks the key has None there."""
        columns: dict[str, list[object]] = {}
        records, count = iter(records), 0
        while some := list(islice(records, 10_000)):  # All at once would take twice the memory.
            new = [key for key in dict.fromkeys(chain.from_iterable(some)) if key not in columns]
            limits.check_shape(count + len(some), len(columns) + len(new))
            columns |= {key: [None] * count for key in new}
            for key, cells in columns.items():
                cells += [record.get(key) for record in some]
            count += len(some)
        return cls(as_strings(columns), [*columns.values()])

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> Table:
        """Make a table of a data frame, with plain Python values for cells."""
        limits.check_shape(*frame.shape)
        values = [_plain_cells(column) for _, column in frame.items()]
        return cls([str(name) for name in frame], values)

    def __len__(self) -> int:
        return len(self.values[0]) if self.values else 0

    def column(self, position: int) -> list[str]:
        """Return one column as strings. A missing value is an empty string."""
        return as_strings(self.values[position])

    @cached_property
    def rows(self) -> list[list[str]]:
        """Return every row as a list of strings."""
        return [list(row) for row in zip(*map(as_strings, self.values), strict=True)]

    @cached_property
    def by_name(self) -> dict[str, Sequence[object]]:
        """Return each column's cells by its name.

        Of two columns with one name, the later counts.
        """
        return dict(zip(self.header, self.values, strict=True))

    def title(self, position: int) -> str:
        """Return what a message calls a column: its name, or else its number."""
        return self.header[position].strip()[:40] or str(position + 1)

    def noting(self, *notes: str) -> Table:
        """Return the same table with these notes added."""
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))


def collect(rows: Iterable[Row]) -> list[Row]:
    """Gather the rows of a compressed file, and stop with an error as soon as they pass a limit."""
    collected: list[Row] = []
    width = characters = 0
    for row in rows:
        width = max(width, len(row))
        limits.check_shape(len(collected), width)
        collected.append(row)
        characters += sum(len(cell) for cell in row if isinstance(cell, str))
        limits.check(characters, limits.BYTES, "characters")
    return collected


def as_string(value: object) -> str:
    """Return a cell as a spreadsheet would show it. A list of one item is shown as that item."""
    match value:
        case str():
            return value if value.isascii() else _HALF_A_CHARACTER.sub("?", value)
        case None | []:
            return ""
        case float() if math.isnan(value):
            return ""
        case bytes():
            return value.decode(errors="replace")
        case [item]:
            return as_string(item)
        case list() | dict():
            return as_string(json.dumps(value, ensure_ascii=False, default=str))
        case _:
            return str(value)


def as_strings(values: Iterable[Any]) -> list[str]:
    """Apply `as_string` to many cells, quickly where they are all valid strings already."""
    cells = list(values)
    try:
        deque(map(str.encode, cells), maxlen=0)
    except (TypeError, UnicodeEncodeError):
        return list(map(str if set(map(type, cells)) == {int} else as_string, cells))
    return cells


def is_filled(cell: object) -> bool:
    """Return whether a cell holds more than white space."""
    return bool((cell if isinstance(cell, str) else as_string(cell)).strip())


def filled(row: Row) -> int:
    """Count the cells of a row that hold more than white space."""
    return sum(map(is_filled, row))


def quoted(names: Sequence[str], most: int = 20) -> str:
    """Join the first names for a message, as in `'a', 'b', ...`."""
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return f"{shown}, ..." if len(names) > most else shown


def _plain_cells(column: pd.Series) -> Sequence[object]:
    cells = [cell.tolist() if type(cell) is np.ndarray else cell for cell in column.tolist()]
    for at in np.flatnonzero(column.isna()):
        cells[at] = None
    return cells
