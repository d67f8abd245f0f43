"""From a path, `hf:NAME` or a data frame to the columns `text`, `label`, `split` and `group`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from alharness.errors import UsageError, naming
from alharness.readers.columns import Names, Role, label_role, text_role
from alharness.readers.examples import Examples, examples_in
from alharness.readers.frames import table_of
from alharness.readers.group_column import NONE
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


def read(source: str, **hints: Unpack[Hints]) -> pd.DataFrame:
    """Read a file, a folder or `hf:NAME`.

    The frame has `split` and `group` only where the data have them. Its `attrs` hold the `notes`,
    each column's `uses`, and the name of the `group_column`, which is None where there is none.
    """
    text_column, label_column = hints.get("text_column"), hints.get("label_column")
    table = read_table(source, text_column=text_column, label_column=label_column, needs_label=True)
    with naming(source):
        return _frame(table, hints)


def from_frame(frame: pd.DataFrame, **hints: Unpack[Hints]) -> pd.DataFrame:
    """As `read`, for a user's or a plugin's data frame."""
    with naming("The data frame"):
        return _frame(table_of(frame), hints)


def read_unlabelled(
    source: str, text_column: Names = None, label_column: str | None = None
) -> tuple[Table, Examples]:
    """Read texts that need no labels. Only its name then makes a column the label."""
    table = read_table(source, text_column=text_column, label_column=label_column)
    with naming(source):
        examples = examples_in(
            table,
            text_column=text_column,
            label_column=label_column,
            group_column=NONE,
            needs_label=False,
        )
        if not any(map(str.strip, examples.texts)):
            raise UsageError("it has no texts")
    return table, examples


def read_table(
    source: str,
    *,
    text_column: Names = None,
    label_column: str | None = None,
    needs_label: bool = False,
) -> Table:
    """Read every column of every row. The options only help to find the header and separator."""
    roles = [text_role(text_column), label_role(label_column, is_needed=needs_label)]
    with naming(source):
        try:
            return _read(source, roles)
        except OSError as error:
            raise UsageError(error.strerror or str(error)) from None
        except UnicodeError as error:
            raise UsageError(f"it is damaged, or mixes encodings: {error}") from None
        except MemoryError:
            raise UsageError("it does not fit in this machine's memory") from None


def _read(source: str, roles: Sequence[Role]) -> Table:
    from alharness.readers.formats import files, hugging_face

    if source.startswith("hf:"):
        return hugging_face.read(source.removeprefix("hf:"))
    return files.read(Path(source).expanduser(), roles)


def _frame(table: Table, hints: Hints) -> pd.DataFrame:
    import pandas as pd

    examples = examples_in(table, **hints)
    name, _, groups = examples.group_column or (None, None, None)
    columns = {
        "text": examples.texts,
        "label": examples.labels,
        "split": examples.parts,
        "group": groups,
    }
    frame = pd.DataFrame({key: cells for key, cells in columns.items() if cells}, dtype=object)
    frame.attrs = {"notes": examples.notes, "uses": examples.uses, "group_column": name}
    return frame
