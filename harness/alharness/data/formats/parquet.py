"""Parquet files."""

import glob
from pathlib import Path

import duckdb

from alharness.data import limits
from alharness.data.table import Table
from alharness.errors import UsageError

_SOURCE = "read_parquet($1, hive_partitioning = false)"
# It downloads nothing and writes nothing.
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "2GB",
    "temp_directory": "",
    "threads": 1,
}


def read(path: Path) -> Table:
    """Read every column, where the file lies."""
    file = [glob.escape(str(path.absolute()))]  # DuckDB reads `*` and `[1]` as a pattern.
    try:
        with duckdb.connect(config=_SETTINGS) as connection:
            connection.execute("SET enable_progress_bar = false")
            columns = connection.execute(f"DESCRIBE FROM {_SOURCE}", file).fetchall()
            _check_size(connection, file, len(columns))
            # Python would need pytz for a time with a zone.
            cells = [
                f"#{number}::VARCHAR" if "TIME" in kind else f"#{number}"
                for number, (_, kind, *_) in enumerate(columns, 1)
            ]
            rows = connection.execute(f"SELECT {', '.join(cells)} FROM {_SOURCE}", file).fetchall()
    except duckdb.Error as error:
        raise UsageError(f"it cannot be read as Parquet: {str(error).splitlines()[0]}") from None
    return Table.of_rows([name for name, *_ in columns], rows)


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
