"""From a path, `hf:NAME` or a data frame to the columns `text`, `label` and perhaps `split`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from alharness.data import limits
from alharness.data.columns import Role, find_columns, find_split, label_role, text_role
from alharness.data.table import Table, as_strings, naming
from alharness.errors import UsageError

# Modules by name, so that a format's libraries are imported only for a file that needs them.
_TEXT_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json_values"),
}
_FORMATS = {
    **_TEXT_FORMATS,
    **{f"{ending}.gz": module for ending, module in _TEXT_FORMATS.items()},
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}


def read(
    source: str, *, text_column: str | None = None, label_column: str | None = None
) -> pd.DataFrame:
    """Read a file, a folder or `hf:NAME`. The frame's `attrs["notes"]` go into the notice."""
    table = read_table(source, text_column=text_column, label_column=label_column)
    with naming(source):
        return _pick(table, text_column, label_column)


def from_frame(
    frame: pd.DataFrame, *, text_column: str | None = None, label_column: str | None = None
) -> pd.DataFrame:
    """Pick the columns from a user's or a plugin's data frame."""
    with naming("The data frame"):
        limits.check_shape(*frame.shape)
        columns = [as_strings(column) for _, column in frame.items()]
        rows = [list(row) for row in zip(*columns, strict=True)]
        table = Table([str(name) for name in frame], rows, frame.attrs.get("notes", ()))
        return _pick(table, text_column, label_column)


def read_table(
    source: str, *, text_column: str | None = None, label_column: str | None = None
) -> Table:
    """Read every column of every row. The columns' names only help to find the header."""
    with naming(source):
        try:
            return _read(source, [text_role(text_column), label_role(label_column)])
        except OSError as error:
            raise UsageError(error.strerror or str(error)) from None
        except UnicodeError as error:
            raise UsageError(f"it is damaged, or mixes encodings: {error}") from None
        except MemoryError:
            raise UsageError("it does not fit in this machine's memory") from None


def _read(source: str, roles: Sequence[Role]) -> Table:
    if source.startswith("hf:"):
        from alharness.data.formats import hugging_face

        return hugging_face.read(source.removeprefix("hf:"))
    path = Path(source).expanduser()
    if path.is_dir():
        from alharness.data.formats import folder

        return folder.read(path)
    size = path.stat().st_size
    if not path.is_file():
        raise UsageError("it is a pipe or a device. Save the data to a file")
    if size == 0:
        raise UsageError("it is empty")
    limits.check(size, limits.BYTES, "bytes")
    for ending, module in _FORMATS.items():
        if path.name.lower().endswith(ending):
            table: Table = import_module(f"alharness.data.formats.{module}").read(path, roles)
            return table
    raise UsageError(
        "its name does not end in a known format. Save it as .csv, .tsv, .txt, .json or .jsonl "
        "(each perhaps with .gz), or as .xlsx or .parquet"
    )


def _pick(table: Table, text_column: str | None, label_column: str | None) -> pd.DataFrame:
    if not table.rows:
        raise UsageError("it has no rows of data")
    text, label = find_columns(table, text_column=text_column, label_column=label_column)
    picked = {"text": text, "label": label}
    notes = [
        f"{role} from the column {table.header[at][:40].strip() or str(at + 1)!r}"
        for role, at in picked.items()
        if table.header[at].strip().lower() != role
    ]
    split = find_split(table)
    if split is not None and split not in (text, label):
        picked["split"] = split
    frame = pd.DataFrame({role: table.column(at) for role, at in picked.items()}, dtype=object)
    frame.attrs["notes"] = (*table.notes, *notes)
    return frame
