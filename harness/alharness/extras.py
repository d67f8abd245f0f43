"""Optional dependencies."""

from importlib.util import find_spec

from alharness.errors import UsageError


def require(*modules: str, extra: str) -> None:
    """Raise an error that gives the install command, unless the modules are there to import."""
    for module in modules:
        if find_spec(module) is None:
            raise UsageError(
                f"{module} is not installed. In alharness's folder, run: pip install '.[{extra}]'"
            )
