"""The fingerprint of code, so that an edited plugin never gets an old result."""

import copyreg
import hashlib
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from alharness.records import digest
from alharness.registry.sources import is_library, own_sources


def fingerprint(*values: object) -> str:
    """The same for the same code and state, in any process and folder.

    Code in a file counts by its source, with what that imports from its own package. Code from a
    script or notebook counts by its bytecode and the global values it uses.
    """
    return digest([_Describer(value).describe(value) for value in values])


def file_fingerprint(path: Path) -> str:
    """Of a file's content, or of all the files in a folder."""
    files = sorted(file for file in (path, *path.rglob("*")) if file.is_file())
    hashes = []
    for file in files:
        with file.open("rb") as content:
            hashes.append(hashlib.file_digest(content, "sha256").hexdigest())
    return digest(hashes)


class _Describer:
    def __init__(self, root: object) -> None:
        self._root = root
        self._seen: dict[int, object] = {}  # Holds the objects, so that no id is used twice.

    def describe(self, value: Any) -> object:
        if value is None or value is ... or isinstance(value, str | bytes | int | float | complex):
            return repr(value)
        if isinstance(value, tuple):
            return [self.describe(item) for item in value]
        if id(value) in self._seen:
            return list(self._seen).index(id(value))
        self._seen[id(value)] = value
        return self._describe_new(value)

    def _describe_new(self, value: Any) -> object:
        match value:
            case list():
                return self.describe(tuple(value))
            case dict() | MappingProxyType():
                return self.describe(tuple(value.items()))
            case set() | frozenset():
                return sorted(fingerprint(item) for item in value)
            case np.ndarray() if value.dtype != object:
                return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
            case ModuleType():
                return [value.__name__, self._source(value, whole_package=False)]
            case type() | FunctionType() if module := _home(value):
                return [value.__qualname__, self._source(module, whole_package=value is self._root)]
            case type():
                members = {n: m for n, m in vars(value).items() if n[:2] != "__" or callable(m)}
                return self.describe((value.__name__, value.__bases__, members))
            case FunctionType():
                names = sorted(set(_names(value.__code__)) & set(value.__globals__))
                used = [value.__globals__[name] for name in names]
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                defaults = (value.__defaults__, value.__kwdefaults__)
                return self.describe((value.__code__, defaults, cells, used))
            case CodeType():
                return self.describe((value.co_code, value.co_consts, value.co_names))
            case staticmethod() | classmethod():
                return self.describe(value.__func__)
            case property():
                return self.describe(value.fget)
            case cached_property():
                return self.describe(value.func)
            case _ if hasattr(value, "__wrapped__"):
                return self.describe(value.__wrapped__)
        return [self._class_of(value), self.describe(_state(value))]

    def _class_of(self, value: object) -> object:
        if value is self._root:
            self._root = type(value)
        return self.describe(type(value))

    def _source(self, module: ModuleType, *, whole_package: bool) -> object:
        file = getattr(module, "__file__", None)
        if not file or not file.endswith(".py"):
            return module.__name__
        # A library that a plugin merely uses counts by name, like those its file imports.
        if is_library(Path(file)) and not whole_package:
            return module.__name__
        return sorted(source.text for source in own_sources(module.__name__, Path(file)).values())


def _home(value: type | FunctionType) -> ModuleType | None:
    """The module from which another process would import this class or function."""
    module = sys.modules.get(value.__module__)
    if module is None or module.__name__ == "__main__" or "<" in value.__qualname__:
        return None
    return module


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _state(value: Any) -> object:
    """What pickling would keep of an object, or None where it would keep nothing."""
    reducer = copyreg.dispatch_table.get(type(value))
    try:
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError:
        return None
    if isinstance(reduced, str):
        return reduced
    return [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]
