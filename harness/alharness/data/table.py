"""Tables of strings."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from alharness.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd


def as_strings(column: pd.Series) -> list[str]:
    """Each cell as a string; a missing one is empty."""
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if missing else str(cell) for cell, missing in cells]


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the source's name before any mistake that is found inside."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{source}: {str(error).rstrip('.')}.") from None
