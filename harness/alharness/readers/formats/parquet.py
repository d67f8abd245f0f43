"""Reads Parquet files with DuckDB."""

import glob
import json
from pathlib import Path

import duckdb

from alharness.errors import UsageError
from alharness.readers import limits
from alharness.readers.formats.hugging_face import with_class_names
from alharness.readers.table import Table

_SOURCE = "read_parquet($1, hive_partitioning = false)"
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "2GB",
    "temp_directory": "",
    "threads": 1,
}
if not duckdb.__version__.startswith("1."):
    # These are for files on a network, and would reserve over 600 MB of address space.
    _SETTINGS["async_threads"] = 0


def connect(*, limits_memory: bool = True) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB that downloads nothing, prints nothing and makes no temporary files."""
    settings = dict(_SETTINGS)
    if not limits_memory:
        del settings["memory_limit"]
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    return connection


def read(path: Path, *, names_classes: bool = True) -> Table:
    """Read every column. Numbered classes get their names, where the file stores those."""
    file = [glob.escape(str(path.absolute()))]  # DuckDB reads `*` and `[1]` as a pattern.
    try:
        with connect() as connection:
            columns = connection.execute(f"DESCRIBE FROM {_SOURCE}", file).fetchall()
            _check_size(connection, file, len(columns))
            # Python would need pytz for a time with a zone.
            cells = [
                f"#{number}::VARCHAR" if "TIME" in kind else f"#{number}"
                for number, (_, kind, *_) in enumerate(columns, 1)
            ]
            rows = connection.execute(f"SELECT {', '.join(cells)} FROM {_SOURCE}", file).fetchall()
            classes = _class_names(connection, file) if names_classes else {}
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except duckdb.Error as error:
        raise UsageError(f"it cannot be read as Parquet: {str(error).splitlines()[0]}") from None
    table = Table.of_rows([name for name, *_ in columns], rows)
    values = [
        with_class_names(cells, classes[name]) if name in classes and "INT" in kind else cells
        for (name, kind, *_), cells in zip(columns, table.values, strict=True)
    ]
    return Table(table.header, values)


def _class_names(connection: duckdb.DuckDBPyConnection, file: list[str]) -> dict[str, list[str]]:
    """Return the class names of each numbered column, as Hugging Face's `datasets` stores them."""
    query = "SELECT value FROM parquet_kv_metadata($1) WHERE key = 'huggingface'"
    try:
        [(stored,)] = connection.execute(query, file).fetchall()
        features = json.loads(stored)["info"]["features"].items()
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
    classes = {}
    for column, feature in features:
        match feature:  # One class, or a list of them in either of two notations.
            case {"names": [*names]} | {"feature": {"names": [*names]}} | [{"names": [*names]}]:
                classes[column] = list(map(str, names))
    return classes


def _check_size(connection: duckdb.DuckDBPyConnection, file: list[str], width: int) -> None:
    [(count,)] = connection.execute(f"SELECT count(*) FROM {_SOURCE}", file).fetchall()
    limits.check_shape(count, width)
    [(size, values)] = connection.execute(
        "SELECT sum(total_uncompressed_size), sum(num_values) FROM parquet_metadata($1)", file
    ).fetchall()
    limits.check(size or 0, limits.BYTES, "bytes once unpacked")
    limits.check(values or 0, limits.CELLS, "cells")
    # One long text that is stored once may stand in a million rows.
    lengths = [f"ifnull(strlen(#{number}::VARCHAR), 0)" for number in range(1, width + 1)]
    [(size,)] = connection.execute(
        f"SELECT sum(list_sum([{', '.join(lengths)}])) FROM {_SOURCE}", file
    ).fetchall()
    limits.check(size or 0, limits.BYTES, "bytes once unpacked")
