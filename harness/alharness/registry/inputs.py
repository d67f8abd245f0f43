"""Notes the files that plugins under development read, so that an edit to one is noticed."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any, cast

import platformdirs

from alharness import cache
from alharness.errors import UsageError
from alharness.records import Input, digest
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Registry
from alharness.registry.fingerprint import file_fingerprint
from alharness.registry.sources import is_library
from alharness.roles import Kind

_CORE = str(Path(__file__).parents[1]) + os.sep

OwnFiles = Mapping[str, frozenset[str]]
"""The source files under development, by their owner: a role's name, or the metrics."""

_digests: dict[tuple[str, object], str] = {}
"""Digests by file name and time of change, so that a file is hashed once for each edit."""
_written: set[str] = set()
# For the whole process, since a module reads its word list once for all the runs.
_read_by: defaultdict[str, set[tuple[str, object]]] = defaultdict(set)


def watch_files(scratch: Path) -> None:
    """From now on, note each file that is opened for reading, and by whose code."""
    caches = (scratch, cache.directory(), platformdirs.user_cache_path())
    passed_over = ("/proc/", "/sys/", "/dev/", "/etc/", *(f"{each}{os.sep}" for each in caches))

    def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.rename":
            _written.add(_absolute(os.fsdecode(arguments[1])))
        if event != "open" or isinstance(arguments[0], int):
            return
        name = os.fsdecode(arguments[0])
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _written.add(_absolute(name))
        elif not name.startswith(passed_over) and not name.endswith((".py", ".pyc")):
            _note_read(name, sys._getframe(1))

    sys.addaudithook(on_audit_event)


def _note_read(name: str, frame: FrameType | None) -> None:
    """Credit the reading of a file to each of the user's source files on the call stack."""
    if _absolute(name) in _written or is_library(Path(name)):
        return
    # What a library reads while it is imported is its own affair.
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        reader = frame.f_code.co_filename
        if not reader.startswith((_CORE, "<frozen")) and not is_library(Path(reader)):
            _read_by[reader].add(state := (name, _stamp_of(name)))
            if state not in _digests:
                _digests[state] = ""  # Hashing it opens it again.
                _digests[state] = _digest_of(Path(name))
        frame = frame.f_back


def files_read(own_files: OwnFiles) -> Iterator[Input]:
    """Yield the files that each owner's code has read, except those that it wrote itself.

    A file that was edited between two readings is yielded twice.
    """
    for owner, files in own_files.items():
        for name, stamp in {state for file in files for state in _read_by[file]}:
            if _absolute(name) not in _written:
                portable = _portable(name, _folder_of(files))
                yield Input(type="file", owner=owner, name=portable, digest=_digests[name, stamp])


def plugins_made(made: Mapping[tuple[Kind, str], Choice]) -> Iterator[Input]:
    """Yield the plugins that were made with `alharness.make` during a run.

    Those that a constructor makes are already part of its plugin's identity.
    """
    for (kind, _), choice in made.items():
        yield Input(
            type="plugin", owner=kind, name=choice.component.label, digest=_state_of(choice)
        )


def is_current(used: Input, own_files: OwnFiles, registry: Registry) -> bool:
    """Return whether a file or plugin that a run used is still as the run found it."""
    if used.type == "plugin":
        with suppress(UsageError):
            return used.digest == _state_of(choose(registry, cast(Kind, used.owner), used.name))
        return False
    path = Path(used.name).expanduser()
    if not used.name.startswith("./"):
        path = _folder_of(own_files[used.owner]) / path
    return used.digest == _digest_of(path)


def _state_of(choice: Choice) -> str:
    return digest([choice.component.fingerprint, choice.identity.source])


def _digest_of(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            return file_fingerprint(path)
    return ""


def _stamp_of(name: str) -> object:
    with suppress(OSError, ValueError):
        status = Path(name).stat()
        return status.st_mtime_ns, status.st_size
    return None


def _absolute(name: str) -> str:
    return os.path.abspath(name)  # noqa: PTH100  Unlike resolve, it asks nothing of the disk.


def _folder_of(own_files: frozenset[str]) -> Path:
    files = [file for file in map(Path, own_files) if file.is_absolute()]
    return min(files).parent if files else Path.cwd()


def _portable(name: str, folder: Path) -> str:
    """Write a path relative to the working, plugin or home folder, to hide the user's name."""
    path = Path(name)
    if not path.is_absolute():
        return f"./{path.as_posix()}"
    if path.is_relative_to(Path.home()) and not folder.is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return os.path.relpath(path, folder) if path.anchor == folder.anchor else name
