"""From a path, `hf:NAME` or a data frame to the columns `text`, `label`, `split` and `group`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from alharness.errors import UsageError, naming
from alharness.readers.columns import ColumnSpec, Names, label_spec, text_spec
from alharness.readers.group_column import NONE
from alharness.readers.rows import TextRows, text_rows
from alharness.readers.table import Table

if TYPE_CHECKING:
    import pandas as pd


class Hints(TypedDict, total=False):
    """What a user says about the data, where it cannot be told."""

    text_column: Names
    label_column: str | None
    group_column: str | None
    """Which texts belong together. None guesses a column by its name, and `none` asks for none."""
    positive: str | None
    """Where texts have several labels, the one that stands against the rest."""


def read(source: str, **hints: Unpack[Hints]) -> TextRows:
    """Read the labelled texts of a file, a folder or `hf:NAME`."""
    text_column, label_column = hints.get("text_column"), hints.get("label_column")
    table = read_table(source, text_column=text_column, label_column=label_column, needs_label=True)
    with naming(source):
        return text_rows(table, **hints)


def from_frame(frame: pd.DataFrame, **hints: Unpack[Hints]) -> TextRows:
    """Read the labelled texts of a user's or a plugin's data frame."""
    with naming("The data frame"):
        return text_rows(Table.of_frame(frame), **hints)


def read_unlabelled(
    source: str, text_column: Names = None, label_column: str | None = None
) -> TextRows:
    """Read texts that need no labels. A column is then the label only if its name says so."""
    table = read_table(source, text_column=text_column, label_column=label_column)
    with naming(source):
        rows = text_rows(
            table,
            text_column=text_column,
            label_column=label_column,
            group_column=NONE,
            needs_label=False,
        )
        if not any(map(str.strip, rows.texts)):
            raise UsageError("it has no texts")
    return rows


def read_table(
    source: str,
    *,
    text_column: Names = None,
    label_column: str | None = None,
    needs_label: bool = False,
) -> Table:
    """Read every column of every row. The options only help to find the header and separator."""
    specs = [text_spec(text_column), label_spec(label_column, is_needed=needs_label)]
    with naming(source):
        try:
            return _read(source, specs)
        except OSError as error:
            raise UsageError(error.strerror or str(error)) from None
        except UnicodeError as error:
            raise UsageError(f"it is damaged, or mixes encodings: {error}") from None
        except MemoryError:
            raise UsageError("it does not fit in this machine's memory") from None


def _read(source: str, specs: Sequence[ColumnSpec]) -> Table:
    from alharness.readers.formats import files, hugging_face

    if source.startswith("hf:"):
        return hugging_face.read(source.removeprefix("hf:"))
    return files.read(Path(source).expanduser(), specs)
