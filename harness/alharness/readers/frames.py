"""Data frames as tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from alharness.readers import limits
from alharness.readers.table import Table

if TYPE_CHECKING:
    import pandas as pd


def table_of(frame: pd.DataFrame) -> Table:
    """The frame's cells as plain values. Its `attrs["notes"]` are the table's notes."""
    limits.check_shape(*frame.shape)
    values = [_plain(column) for _, column in frame.items()]
    return Table([str(name) for name in frame], values, tuple(frame.attrs.get("notes", ())))


def _plain(column: pd.Series) -> Sequence[object]:
    cells = [cell.tolist() if type(cell) is np.ndarray else cell for cell in column.tolist()]
    for at in np.flatnonzero(column.isna()):
        cells[at] = None
    return cells
