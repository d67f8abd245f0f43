"""Limits the size of the data, so that a huge file gets an error and does not exhaust memory."""

from typing import NoReturn

from alharness.errors import UsageError

BYTES = 500_000_000
"""The largest size of a file or folder, both as stored and once unpacked."""
ROWS = 2_000_000
COLUMNS = 1_000
CELLS = 20_000_000
TEXT_LENGTH = 1_000_000
"""The most characters in one text."""
CLASSES = 1_000
SPELLINGS = 50_000
"""A column with more distinct cells has too many classes, however their spellings merge."""


def check(count: int, limit: int, unit: str, where: str = "it") -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        refuse(limit, unit, where)


def refuse(limit: int, unit: str, where: str = "it") -> NoReturn:
    """Raise the error that says which limit was passed."""
    raise UsageError(f"{where} holds more than {limit:,} {unit}, which is the limit")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table that is too long, too wide or too large."""
    check(rows, ROWS, "rows")
    check(columns, COLUMNS, "columns")
    check(rows * columns, CELLS, "cells")
