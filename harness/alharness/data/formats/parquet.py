"""Parquet files."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from alharness.data import limits
from alharness.data.columns import Role
from alharness.data.formats import duck
from alharness.data.table import Table, collect

_SOURCE = "read_parquet(?, hive_partitioning = false)"


def read(path: Path, roles: Sequence[Role]) -> Table:
    """Read every column. The file names its own, so `roles` has no part to play."""
    with duck.connect("Parquet") as (connection, scratch):
        file = [str(shutil.copyfile(path, scratch))]
        [(size, values)] = connection.execute(
            "SELECT sum(total_uncompressed_size), sum(num_values) FROM parquet_metadata(?)", file
        ).fetchall()
        limits.check(size or 0, limits.BYTES, "bytes once unpacked")
        limits.check(values or 0, limits.CELLS, "cells")
        columns = connection.execute(f"DESCRIBE FROM {_SOURCE}", file).fetchall()
        [(count,)] = connection.execute(f"SELECT count(*) FROM {_SOURCE}", file).fetchall()
        limits.check_shape(count, len(columns))
        # One long text that is stored once may stand in a million rows.
        lengths = [f"ifnull(strlen(#{n}::VARCHAR), 0)" for n in range(1, len(columns) + 1)]
        [(size,)] = connection.execute(
            f"SELECT sum(list_sum([{', '.join(lengths)}])) FROM {_SOURCE}", file
        ).fetchall()
        limits.check(size or 0, limits.BYTES, "bytes once unpacked")

        # Python would need pytz for a time with a zone.
        cells = [
            f"#{number}::VARCHAR" if "TIME" in kind else f"#{number}"
            for number, (_, kind, *_) in enumerate(columns, 1)
        ]
        result = connection.execute(f"SELECT {', '.join(cells)} FROM {_SOURCE}", file)
        rows = collect(result.fetchall())
    return Table([name for name, *_ in columns], rows)
