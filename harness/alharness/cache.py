"""Work worth keeping beyond one run: for the length of a benchmark, or on disk for good."""

from __future__ import annotations

import hashlib
import json
import mmap
import os
import pickle
import shutil
from collections import OrderedDict
from collections.abc import Callable, Hashable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import platformdirs

from alharness.errors import blaming_the_temporary_folder

if TYPE_CHECKING:
    import diskcache

T = TypeVar("T")

_KEPT_IN_MEMORY = 16
_SMALLEST_MAPPED = 1_000_000  # Each map holds a file open.
_memory: OrderedDict[Hashable, Any] = OrderedDict()
_scratch: Path | None = None
_other_stores: Callable[[str, int], diskcache.Cache] | None = None


def directory() -> Path:
    """The folder for downloads and stores. The variable `ALHARNESS_CACHE` moves it."""
    moved = os.environ.get("ALHARNESS_CACHE")
    return Path(moved).expanduser() if moved else platformdirs.user_cache_path("alharness")


def store(name: str, *, size_limit: int) -> diskcache.Cache:
    """A lasting key-value store that processes may share. Past its limit, the oldest entries go."""
    import sqlite3

    import diskcache

    if _other_stores:
        return _other_stores(name, size_limit)
    folder = directory() / name
    try:
        return diskcache.Cache(str(folder), size_limit=size_limit)
    except sqlite3.OperationalError:  # A lock or a full disk, which says nothing of the file.
        raise
    except sqlite3.DatabaseError:
        shutil.rmtree(folder, ignore_errors=True)
        return diskcache.Cache(str(folder), size_limit=size_limit)


def shared(key: Hashable, compute: Callable[[], T]) -> T:
    """The result of `compute()`, worked out once per benchmark for all of a machine's workers.

    `key` is made of strings, numbers and tuples, and holds all that the result depends on, such
    as `("my-features", tuple(texts))`. The result must be picklable and is never to be changed:
    workers map its large NumPy arrays from the same files.
    """
    if key not in _memory:
        _memory[key] = compute() if _scratch is None else _through_files(_scratch, key, compute)
        if len(_memory) > _KEPT_IN_MEMORY:
            _memory.popitem(last=False)
    _memory.move_to_end(key)
    return _memory[key]


def begin_benchmark(scratch: Path | None) -> None:
    """Forget what `shared` holds, and name the folder through which workers share results."""
    global _scratch
    _memory.clear()
    _scratch = scratch


def isolate(open_store: Callable[[str, int], diskcache.Cache]) -> None:
    """Have this process share no result with others, and get its stores from this function."""
    global _other_stores
    begin_benchmark(None)
    _other_stores = open_store


def scratch_folder() -> Path | None:
    """The folder through which this machine's workers share results. None outside a worker."""
    return _scratch


def _through_files(scratch: Path, key: Hashable, compute: Callable[[], T]) -> T:
    """The pickle goes into one file and each array into another, which readers map."""
    from filelock import FileLock

    stem = scratch / hashlib.sha256(json.dumps(key, default=repr).encode()).hexdigest()
    with FileLock(stem.with_suffix(".lock")):
        if not stem.exists():
            arrays: list[pickle.PickleBuffer] = []
            pickled = pickle.dumps(compute(), protocol=5, buffer_callback=arrays.append)
            with blaming_the_temporary_folder():
                for number, array in enumerate(arrays):
                    stem.with_suffix(f".{number}").write_bytes(array.raw())
                stem.with_suffix(".part").write_bytes(pickled)
            stem.with_suffix(".part").replace(stem)
    mapped = (_mapped(stem.with_suffix(f".{number}")) for number in count())
    return pickle.loads(stem.read_bytes(), buffers=mapped)


def _mapped(path: Path) -> mmap.mmap | bytes:
    if path.stat().st_size < _SMALLEST_MAPPED:
        return path.read_bytes()
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
