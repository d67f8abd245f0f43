"""Reads a file, a folder, a Hugging Face data set or a data frame into rows of texts."""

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
    """The options with which a user says what the reader could not tell by itself."""

    text_column: Names
    label_column: str | None
    group_column: str | None
    """The column that marks related texts. With None it is guessed, and `none` turns that off."""
    positive: str | None
    """Where texts have several labels, the one to set against all the others."""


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
    """Read every cell, without deciding what the columns mean.

    The options only help to find the header and the separator.
    """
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
