"""A table: what every format is read into."""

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
"""What a text ends in that was cut in the middle of an emoji."""


@dataclass(frozen=True)
class Table:
    """All columns, and all rows that are not blank, in their order."""

    header: list[str]
    """The names as written, which may be empty or repeat; `1`, `2`, ... where there are none."""
    values: list[Sequence[object]]
    """Each column's cells as the file has them: a number is a number, and a list a list."""
    notes: tuple[str, ...] = ()
    """What was decided while reading, and a user may want to check."""

    @classmethod
    def of_rows(cls, header: list[str], rows: Sequence[Row]) -> Table:
        """Each row must be as long as the header."""
        return cls(header, [list(map(itemgetter(at), rows)) for at in range(len(header))])

    @classmethod
    def of_records(cls, records: Iterable[Mapping[str, object]]) -> Table:
        """A column for each key. A record that lacks the key has None there."""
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
        """One column as text. A missing value is an empty string."""
        return as_strings(self.values[position])

    @cached_property
    def rows(self) -> list[list[str]]:
        """Every row as text."""
        return [list(row) for row in zip(*map(as_strings, self.values), strict=True)]

    @cached_property
    def by_name(self) -> dict[str, Sequence[object]]:
        """Each column's cells. Of two columns with one name, the later counts."""
        return dict(zip(self.header, self.values, strict=True))

    def title(self, position: int) -> str:
        """What a message calls a column."""
        return self.header[position].strip()[:40] or str(position + 1)

    def noting(self, *notes: str) -> Table:
        """The same table with more notes."""
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))


def collect(rows: Iterable[Row]) -> list[Row]:
    """The rows of a packed format, whose size says little. Reading stops at a limit."""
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
    """A value as a spreadsheet would show it. A list of one item, as label tools write, is it."""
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
    """`as_string` for many. Sound strings, the usual cells, are neither visited nor copied."""
    cells = list(values)
    try:
        deque(map(str.encode, cells), maxlen=0)
    except (TypeError, UnicodeEncodeError):
        return list(map(str if set(map(type, cells)) == {int} else as_string, cells))
    return cells


def is_filled(cell: object) -> bool:
    """Whether a cell holds more than white space."""
    return bool((cell if isinstance(cell, str) else as_string(cell)).strip())


def filled(row: Row) -> int:
    """How many of the cells are filled."""
    return sum(map(is_filled, row))


def quoted(names: Sequence[str], most: int = 20) -> str:
    """`'a', 'b', ...`, for a message."""
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return f"{shown}, ..." if len(names) > most else shown


def _plain_cells(column: pd.Series) -> Sequence[object]:
    cells = [cell.tolist() if type(cell) is np.ndarray else cell for cell in column.tolist()]
    for at in np.flatnonzero(column.isna()):
        cells[at] = None
    return cells
