"""Computes a digest of code and its state, so that an edited plugin never gets an old result."""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from alharness.records import digest
from alharness.registry.sources import is_library, own_sources


@dataclass(frozen=True)
class Code:
    """The fingerprint of some code, and where that code is."""

    fingerprint: str
    own_files: frozenset[str]
    """The code's files that are not part of an installed library, as tracebacks name them."""


def code_of(*values: object) -> Code:
    """Fingerprint classes, functions and objects, alike in any process and any folder.

    Code in a file counts by its source, with what that imports from its own package. Code from a
    script or notebook counts by its bytecode and the global values it uses.
    """
    files: set[str] = set()
    described = digest([_Describer(value, files).describe(value) for value in values])
    return Code(described, frozenset(file for file in files if not is_library(Path(file))))


def fingerprint(*values: object) -> str:
    return code_of(*values).fingerprint


def file_fingerprint(path: Path) -> str:
    """Return a digest of a file's content, or of all the files in a folder."""
    files = sorted(file for file in (path, *path.rglob("*")) if file.is_file())
    return digest([file_sha256(file) for file in files])


def file_sha256(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


class _Describer:
    """Turns any Python value into nested lists of text, which can then be hashed."""

    def __init__(self, root: object, files: set[str]) -> None:
        self._root = root
        self._files = files
        self._seen: dict[int, object] = {}  # Holds the objects, so that no id is used twice.

    def describe(self, value: Any) -> object:
        if value is None or value is ... or isinstance(value, str | bytes | int | float | complex):
            return repr(value)
        if type(value) is tuple:
            return [self.describe(item) for item in value]
        if id(value) in self._seen:
            return list(self._seen).index(id(value))
        self._seen[id(value)] = value
        return self._describe_new(value)

    def _describe_new(self, value: Any) -> object:
        match value:
            case list() if type(value) is list:
                return self.describe(tuple(value))
            case dict() | MappingProxyType() if type(value) in (dict, MappingProxyType):
                return self.describe(tuple(value.items()))
            case set() | frozenset():
                return sorted(fingerprint(item) for item in value)
            case np.ndarray() if value.dtype != object:
                return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
            case ModuleType():
                return _whole_module(value.__name__)
            case type() | FunctionType() if module := _importable_module(value):
                return [value.__qualname__, self._source(module, is_root=value is self._root)]
            case type():
                return self.describe((value.__name__, value.__bases__, _members(value)))
            case FunctionType():
                names = sorted(_names(value.__code__) & set(value.__globals__))
                used = [value.__globals__[name] for name in names]
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                defaults = (value.__defaults__, value.__kwdefaults__)
                imported = list(map(_whole_module, _imported(value.__code__)))
                return [self.describe((value.__code__, defaults, cells, used)), imported]
            case CodeType():
                self._files.add(value.co_filename)
                return self.describe((value.co_code, value.co_consts, value.co_names))
            case staticmethod() | classmethod():
                return self.describe(value.__func__)
            case property():
                return self.describe(value.fget)
            case cached_property():
                return self.describe(value.func)
            case _ if hasattr(value, "__wrapped__"):
                return self.describe(value.__wrapped__)
        return self.describe((type(value), _state(value)))

    def _source(self, module: ModuleType, *, is_root: bool) -> object:
        """Describe a module by its source code or, in the standard library, by its name."""
        file = getattr(module, "__file__", None) or ""
        if not file.endswith(".py") or module.__name__.partition(".")[0] in sys.stdlib_module_names:
            return module.__name__
        # Following the imports of a library that a plugin merely uses would read most of it.
        if is_library(Path(file)) and not is_root:
            return file_fingerprint(Path(file))
        sources = own_sources(module.__name__, Path(file)).values()
        self._files.update(str(source.path) for source in sources)
        return sorted(source.text for source in sources)


def _members(cls: type) -> dict[str, object]:
    """Return a class's methods and attributes, without what Python itself notes about it."""
    # Since Python 3.14, annotations are a function that sees the class's first line number.
    annotations = ("__annotate__", "__annotate_func__")
    return {
        name: member
        for name, member in vars(cls).items()
        if (callable(member) or not name.startswith("__")) and name not in annotations
    }


def _importable_module(value: type | FunctionType) -> ModuleType | None:
    """Return the module from which another process could import this class or function."""
    module = sys.modules.get(value.__module__)
    if module is None or module.__name__ == "__main__":
        return None
    with suppress(AttributeError):
        if attrgetter(value.__qualname__)(module) is value:
            return module
    return None


def _whole_module(name: str) -> object:
    """Return all the source of a user's own module or package, or just a library's name."""
    top = name.partition(".")[0]
    spec = None if top in ("", "__main__", "alharness") else find_spec(top)
    if spec is None or not (spec.has_location or spec.submodule_search_locations):
        return top
    folders = list(map(Path, spec.submodule_search_locations or ()))
    if is_library(folders[0] if folders else Path(str(spec.origin))):
        return top
    if folders:
        return [file_fingerprint(file) for file in sorted(folders[0].rglob("*.py"))]
    if not str(spec.origin).endswith(".py"):
        return top
    return sorted(source.text for source in own_sources(top, Path(str(spec.origin))).values())


def _code_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_within(constant)


def _imported(code: CodeType) -> list[str]:
    instructions = (each for part in _code_within(code) for each in dis.get_instructions(part))
    return [each.argval for each in instructions if each.opname == "IMPORT_NAME"]


def _names(code: CodeType) -> set[str]:
    return {name for part in _code_within(code) for name in part.co_names}


def _state(value: Any) -> object:
    """Return what pickling would keep of an object, or None if it cannot be pickled."""
    reducer = copyreg.dispatch_table.get(type(value))
    try:
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # A lock or a pool of processes refuses with an error of its own.
        return None
    if isinstance(reduced, str):
        return reduced
    return [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]
