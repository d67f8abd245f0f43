"""Reads and writes `name:key=value,key=value`, and finds the parameters of a constructor."""

import inspect
import json
import math
import re
import sys
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alharness.api import Importable
from alharness.errors import UsageError

REQUIRED = inspect.Parameter.empty

_NEXT_PARAMETER = re.compile(r",\s*(?=[\w-]+\s*=)")
_PATH_AND_NAME = re.compile(r"(.*[./\\].*?)(:[\w.]+)?")


def parse(choice: str) -> tuple[str, dict[str, str]]:
    """Split `ee:alpha=0.5` into its name and its parameters, still as text."""
    name, _, rest = choice.partition(":")
    written: dict[str, str] = {}
    for item in _NEXT_PARAMETER.split(rest) if rest.strip() else ():
        key, equals, value = item.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or not key:
            raise UsageError(f"In {choice!r}, write parameters as {name}:key=value,key=value.")
        if key in written:
            raise UsageError(f"In {choice!r}, {key} is given twice.")
        written[key] = value.strip()
    return name.strip(), written


def spell(name: str, values: Mapping[str, object]) -> str:
    """Write a name and its parameters as one string, such as `ee:alpha=0.5`."""
    items = ",".join(f"{key}={spell_value(value)}" for key, value in values.items())
    return f"{name}:{items}" if items else name


def spell_value(value: object) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | dict):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return str(value)


def with_full_paths(choice: str, folder: Path = Path()) -> str:
    """Return the choice with a full path for each parameter that names a file in the folder."""
    name, values = parse(choice)
    return spell(name, {key: full_path(value, folder) for key, value in values.items()})


def full_path(value: str, folder: Path = Path()) -> str:
    """Write `file` or `file.py:name` in full if the folder has that file, and else as it is."""
    with suppress(OSError, RuntimeError):  # It need not be a path at all.
        if (match := _PATH_AND_NAME.fullmatch(value)) and match[1].strip("./\\ "):
            path = folder / Path(match[1]).expanduser()
            return f"{path.resolve()}{match[2] or ''}" if path.exists() else value
    return value


@dataclass(frozen=True)
class Parameter:
    """The type and the default of one of a constructor's parameters."""

    annotation: Any
    default: Any

    @property
    def is_importable(self) -> bool:
        return bool(self.annotation == Importable)

    def convert(self, value: object) -> Any:
        """Return the value in the declared type, or raise `ValueError` if it cannot be one."""
        from pydantic import ConfigDict, TypeAdapter, ValidationError

        wrapped = TypeAdapter(
            tuple[self.annotation],  # type: ignore[name-defined]
            config=ConfigDict(arbitrary_types_allowed=True),
        )
        if isinstance(value, str):
            # Read as JSON first, so that 5 is a number and `none` is None wherever they may be.
            with suppress(ValueError):
                literal = None if value.lower() == "none" else json.loads(value)
                value = wrapped.validate_python((literal,), strict=True)[0]
        try:
            (converted,) = wrapped.validate_python((value,))
        except ValidationError as error:
            reason = error.errors()[0]["msg"].split(", unable")[0]
            raise ValueError(reason.replace("Input should", "must")) from None
        if isinstance(converted, float) and math.isnan(converted):
            raise ValueError("must be a number")
        return converted


def parameters_of(factory: Callable[..., object]) -> dict[str, Parameter]:
    """Return a class's keyword parameters. Without an annotation, the default gives the type."""
    namespace = vars(sys.modules.get(factory.__module__, typing))
    found = {}
    for name, declared in inspect.signature(factory).parameters.items():
        if declared.kind not in (declared.POSITIONAL_OR_KEYWORD, declared.KEYWORD_ONLY):
            continue
        annotation = declared.annotation
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, namespace)
            except NameError:  # Imported only for type checkers.
                annotation = REQUIRED
        if annotation is REQUIRED:
            has_example = declared.default is not None and declared.default is not REQUIRED
            annotation = type(declared.default) if has_example else Any
        found[name] = Parameter(annotation, declared.default)
    return found
