"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from alharness.errors import UsageError

_watchers: dict[int, set[str]] = {}


def require(*modules: str, extra: str) -> None:
    """Raise an error that gives the install command, unless the modules are there to import."""
    for asked in _watchers.values():
        asked.add(extra)
    for module in modules:
        if find_spec(module) is None:
            raise UsageError(
                f"{module} is not installed. In alharness's folder, run: pip install '.[{extra}]'"
            )


@contextmanager
def watching_extras() -> Iterator[set[str]]:
    """Collects the extras that `require` is asked for."""
    asked: set[str] = set()
    _watchers[id(asked)] = asked
    try:
        yield asked
    finally:
        del _watchers[id(asked)]
