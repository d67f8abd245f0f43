"""DuckDB, kept to one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from alharness.errors import UsageError


@contextmanager
def connect(kind: str) -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A connection that downloads nothing, and a scratch path at which to put the file.

    DuckDB reads `*` and `[1]` in a path as a pattern, so it never sees the user's own.
    """
    with TemporaryDirectory() as folder:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": "2GB",
            "temp_directory": folder,
            "threads": 1,
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection, Path(folder, "file")
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].replace(str(Path(folder, "file")), "it")
            raise UsageError(f"it cannot be read as {kind}: {cause}") from None
