"""From a path or a data frame to the columns `text`, `label` and perhaps `split`."""

from __future__ import annotations

import pandas as pd

from alharness.errors import UsageError


def read(
    source: str, *, text_column: str | None = None, label_column: str | None = None
) -> pd.DataFrame:
    """Read a CSV file."""
    try:
        frame = pd.read_csv(source, dtype=str, keep_default_na=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"{source}: {error}") from None
    return from_frame(frame, text_column=text_column, label_column=label_column)


def from_frame(
    frame: pd.DataFrame, *, text_column: str | None = None, label_column: str | None = None
) -> pd.DataFrame:
    """Pick the columns from a user's or a plugin's data frame."""
    names = {text_column or "text": "text", label_column or "label": "label"}
    if missing := [name for name in names if name not in frame]:
        raise UsageError(f"There is no column {missing[0]!r}.")
    if "split" in frame:
        names["split"] = "split"
    return frame[list(names)].rename(columns=names)
