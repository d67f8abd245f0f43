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
from alharness.records import Input, Role, digest
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Kind, Registry
from alharness.registry.fingerprint import file_fingerprint
from alharness.registry.sources import is_library

_CORE = str(Path(__file__).parents[1]) + os.sep

_digests: dict[str, str] = {}
_written: set[str] = set()
# For the whole process, since a module reads its word list once for all the runs.
_read_by: defaultdict[str, set[str]] = defaultdict(set)


def watch_files(scratch: Path) -> None:
    """From now on, note each file that is opened for reading, and by whose code."""
    caches = (scratch, cache.directory(), platformdirs.user_cache_path())
    passed_over = ("/proc/", "/sys/", "/dev/", "/etc/", *(f"{each}{os.sep}" for each in caches))

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        name = os.fsdecode(arguments[0])
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _written.add(name)
        elif not name.startswith(passed_over) and not name.endswith((".py", ".pyc")):
            _note(name, sys._getframe(1))

    sys.addaudithook(hear)


def _note(name: str, frame: FrameType | None) -> None:
    if name in _written or is_library(Path(name)):
        return
    # What a library reads while it is imported is its own affair.
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        reader = frame.f_code.co_filename
        if not reader.startswith((_CORE, "<frozen")) and not is_library(Path(reader)):
            _read_by[reader].add(name)
            if name not in _digests:
                _digests[name] = ""  # Hashing it opens it again.
                _digests[name] = _digest_of(Path(name))
        frame = frame.f_back


def files_read(choices: Mapping[Role, Choice]) -> Iterator[Input]:
    for role, choice in choices.items():
        for name in {name for file in choice.identity.own_files for name in _read_by[file]}:
            portable = _portable(name, _folder_of(choice))
            yield Input(type="file", owner=role, name=portable, digest=_digests[name])


def plugins_made(made: Mapping[tuple[Kind, str], Choice]) -> Iterator[Input]:
    """What a constructor makes is part of an identity, but the rest shows only in a run."""
    for (kind, _), choice in made.items():
        yield Input(
            type="plugin", owner=kind, name=choice.component.label, digest=_state_of(choice)
        )


def is_current(used: Input, choices: Mapping[Role, Choice], registry: Registry) -> bool:
    """Whether it is still as the run found it."""
    if used.type == "plugin":
        with suppress(UsageError):
            return used.digest == _state_of(choose(registry, cast(Kind, used.owner), used.name))
        return False
    path = Path(used.name).expanduser()
    if not used.name.startswith("./"):
        path = _folder_of(choices[cast(Role, used.owner)]) / path
    return used.digest == _digest_of(path)


def _state_of(choice: Choice) -> str:
    return digest([choice.component.fingerprint, choice.identity.source])


def _digest_of(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            return file_fingerprint(path)
    return ""


def _folder_of(choice: Choice) -> Path:
    files = [file for file in map(Path, choice.identity.own_files) if file.is_absolute()]
    return min(files).parent if files else Path.cwd()


def _portable(name: str, folder: Path) -> str:
    """A name without the user's own: from the working folder, the plugin's or the home folder."""
    path = Path(name)
    if not path.is_absolute():
        return f"./{path.as_posix()}"
    if path.is_relative_to(Path.home()) and not folder.is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return os.path.relpath(path, folder) if path.anchor == folder.anchor else name
