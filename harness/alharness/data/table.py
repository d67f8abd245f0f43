"""A table of strings: what every format is read into."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alharness.data import limits
from alharness.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    """All columns, and all rows that are not blank, in their order."""

    header: list[str]
    """The names as written, which may be empty or repeat; `1`, `2`, ... where there are none."""
    rows: list[list[str]]
    """Each is as long as the header. A missing value is an empty string."""
    notes: tuple[str, ...] = ()
    """What was decided while reading, and a user may want to check."""

    def column(self, position: int) -> list[str]:
        """The cells of one column."""
        return [row[position] for row in self.rows]


def collect(rows: Iterable[Sequence[object]]) -> list[list[str]]:
    """The rows as strings. Reading stops as soon as a limit is passed."""
    collected: list[list[str]] = []
    width = characters = 0
    for row in rows:
        width = max(width, len(row))
        limits.check_shape(len(collected), width)
        collected.append([as_string(value) for value in row])
        characters += sum(map(len, collected[-1]))
        limits.check(characters, limits.BYTES, "characters")
    return collected


def as_string(value: object) -> str:
    """A value as a spreadsheet would show it. A list of one item, as label tools write, is it."""
    match value:
        case str():
            # A text that was cut in the middle of an emoji ends in half a character.
            return value if value.isascii() else value.encode(errors="replace").decode()
        case None | []:
            return ""
        case float() if math.isnan(value):
            return ""
        case bytes():
            return value.decode(errors="replace")
        case np.ndarray():
            return as_string(value.tolist())
        case [item]:
            return as_string(item)
        case list() | dict():
            return as_string(json.dumps(value, ensure_ascii=False, default=str))
        case _:
            return str(value)


def as_strings(column: pd.Series) -> list[str]:
    """A data frame's column as strings."""
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if missing else as_string(cell) for cell, missing in cells]


def filled(row: Sequence[str]) -> int:
    """How many of the cells hold more than white space."""
    return sum(1 for cell in row if cell and not cell.isspace())


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the source's name before any mistake that is found inside."""
    try:
        yield
    except UsageError as error:
        message = str(error) if str(error).endswith((".", "?")) else f"{error}."
        raise UsageError(f"{source}: {message}") from None
