"""Finds the source files that a plugin imports, and makes them importable in any process."""

import ast
import hashlib
import importlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, resolve_name, spec_from_file_location
from pathlib import Path
from types import ModuleType

from alharness.errors import UsageError

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class SourceFile:
    path: Path
    code: bytes

    @property
    def text(self) -> str:
        return decode_source(self.code)


def is_library(path: Path) -> bool:
    """Return whether a file was installed, as opposed to being the user's work in progress."""
    in_standard_library = path.is_relative_to(sysconfig.get_path("stdlib"))
    return in_standard_library or not _LIBRARY_FOLDERS.isdisjoint(path.parts)


def own_sources(module: str, path: Path) -> dict[str, SourceFile]:
    """Return a module and all that it imports from its package or, if it has none, its folder."""
    depth = module.count(".")
    if path.name == "__init__.py":
        depth += 1
    root, package = path.parents[depth], module.partition(".")[0]
    loose = depth == 0 and not is_library(path)

    def locate(name: str) -> Path | None:
        top = name.partition(".")[0]
        if top != package and (not loose or top in sys.stdlib_module_names):
            return None
        return _file_of(name, root)

    found: dict[str, SourceFile] = {}
    waiting = [(module, path)]
    while waiting:
        name, file = waiting.pop()
        if name not in found:
            found[name] = SourceFile(file, file.read_bytes())
            for candidates in _imports(name, found[name]):
                for candidate in candidates:
                    if location := locate(candidate):
                        waiting.append((candidate, location))
                        break
    return found


def _file_of(module: str, root: Path) -> Path | None:
    stem = root.joinpath(*module.split("."))
    candidates = (stem / "__init__.py", stem.parent / f"{stem.name}.py")
    return next((path for path in candidates if path.is_file()), None)


def _imports(module: str, source: SourceFile) -> Iterator[Sequence[str]]:
    """For each name that a file imports, yield the modules it may be, the likeliest first."""
    package = module if source.path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(source.code, source.path.name)):
        if isinstance(node, ast.Import):
            yield from ([alias.name] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([f"{parent}.{alias.name}", parent] for alias in node.names)


class _SourceImporter(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports modules from source held in memory, so that what runs is what was fingerprinted."""

    def __init__(self) -> None:
        self.sources: dict[str, SourceFile] = {}

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        if fullname not in self.sources or self._is_shadowed(fullname.partition(".")[0]):
            return None
        return spec_from_file_location(fullname, self.sources[fullname].path, loader=self)

    def _is_shadowed(self, top: str) -> bool:
        """Return whether an installed library has this name. It wins over a plugin's file."""
        other = PathFinder.find_spec(top)
        return bool(other and other.origin and is_library(Path(other.origin)))

    def get_filename(self, fullname: str) -> str:
        return str(self.sources[fullname].path)

    def get_data(self, path: str) -> bytes:
        return next(s.code for s in self.sources.values() if str(s.path) == path)


_importer = _SourceImporter()


def provide(sources: Mapping[str, SourceFile]) -> None:
    """Make these modules importable in this process, in place of earlier versions of them."""
    if _importer not in sys.meta_path:
        sys.meta_path.insert(0, _importer)
    if any(_importer.sources.get(name, source) != source for name, source in sources.items()):
        for name in _importer.sources:
            sys.modules.pop(name, None)
    _importer.sources.update(sources)


class UserModules:
    """Loads the files and modules that a command names, and keeps their source for its workers."""

    def __init__(self) -> None:
        self.sources: dict[str, SourceFile] = {}

    def load(self, name: str) -> ModuleType:
        """Import a file by its path, or a module by its name."""
        path = Path(name).expanduser()
        if path.suffix == ".py" and not path.is_file():
            raise UsageError(f"There is no file {name}.")
        if path.is_file():
            # A made-up name, because a user's file may well be called random.py.
            path = path.resolve()
            made_up = f"alharness_file_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
            return self._import(path.parent.name if path.name == "__init__.py" else made_up, path)
        if in_this_folder := _file_of(name, Path.cwd()):
            return self._import(name, in_this_folder)
        return importlib.import_module(name)

    def _import(self, module: str, path: Path) -> ModuleType:
        sources = own_sources(module, path)
        for name, source in list(sources.items()):
            if "." in name:
                sources |= _enclosing_packages(name, source.path)
        for name, source in sources.items():
            if self.sources.setdefault(name, source).path != source.path:
                raise UsageError(f"Two plugins each import a module of their own called {name}.")
        provide(self.sources)
        return importlib.import_module(module)


def _enclosing_packages(module: str, path: Path) -> dict[str, SourceFile]:
    found: dict[str, SourceFile] = {}
    folder = path.parent.parent if path.name == "__init__.py" else path.parent
    while module := module.rpartition(".")[0]:
        init = folder / "__init__.py"
        found |= own_sources(module, init) if init.is_file() else {module: SourceFile(init, b"")}
        folder = folder.parent
    return found
