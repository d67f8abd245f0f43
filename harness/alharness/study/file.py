"""Reads a study file: TOML whose keys are the options of `bench`. docs/studies.md describes it."""

import tomllib
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError

from alharness.errors import UsageError, check_name, naming
from alharness.registry import parameters
from alharness.roles import ROLES
from alharness.study.options import (
    Grid,
    GridOptions,
    Options,
    Study,
    listed_changes,
    listed_plugins,
)

Values = dict[str, Any]


def read_study(path: Path, given: Options) -> Study:
    """Each grid takes its defaults from the top of the file, and the given options win."""
    top = read_toml(path, "study file")
    tables: list[Values] = top.pop("grid", None) or [{}]
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"{path}, key grid: begin each grid with a line that says [[grid]].")
    defaults, default_places = _options_in(top, path.parent, str(path))
    grids = []
    for number, table in enumerate(tables, 1):
        own, places = _options_in(table, path.parent, f"{path}, grid {number}")
        if misplaced := own.keys() - GridOptions.__annotations__.keys():
            place = places[min(misplaced)]
            raise UsageError(f"{place}: it holds for all grids, so put it at the top.")
        from_file = {k: place for k, place in (default_places | places).items() if k not in given}
        options = _overridden(_overridden(defaults, own), given)
        grids.append(Grid(cast(GridOptions, options), from_file))
    return Study(grids, cast(Options, _overridden(defaults, given)))


def read_toml(path: Path, what: str) -> Values:
    """The keys of a TOML file, which an error calls `what`."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The {what} {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"The {what} {path} is not TOML in UTF-8: {error}") from None


def _overridden(options: Values, others: Mapping[str, Any]) -> Values:
    """The others replace these options, except that plugins and keys under `set` are added."""
    merged = options | dict(others)
    if "seeds" not in others and any("seeds" in each for each in listed_changes(others.get("set"))):
        merged.pop("seeds", None)  # It would win over the later `set`.
    if "plugin" in options and "plugin" in others:
        merged["plugin"] = [*options["plugin"], *listed_plugins(others["plugin"])]
    if "set" in options and "set" in others:
        pairs = product(listed_changes(options["set"]), listed_changes(others["set"]))
        merged["set"] = [{**changes, **later} for changes, later in pairs]
    return merged


def _options_in(table: Values, folder: Path, place: str) -> tuple[Values, dict[str, str]]:
    """A table's values as `alharness.bench` takes them, and where each of them stands."""
    options, places = {}, {}
    for key, value in table.items():
        option = key.replace("-", "_")
        with naming(place):
            check_name("key", option, Options.__annotations__)
        places[option] = f"{place}, key {key}"
        with naming(places[option]):
            options[option] = _value_of(option, value, folder)
    return options, places


def _value_of(option: str, value: Any, folder: Path) -> Any:
    """Check a value's type, expand its lists of parameters, and write its paths in full."""
    if option in ROLES:
        return [parameters.with_full_paths(choice, folder) for choice in _choices(value)]
    if option == "dataset":
        return [_name_or_path(choice, folder) for choice in _choices(value)]
    if option == "plugin":
        return [_module_or_path(_checked(each, str), folder) for each in _listed(value)]
    _checked(value, Options.__annotations__[option])
    if option == "protocol":
        return _name_or_path(value, folder)
    if option in ("out", "generated"):
        return folder / Path(value).expanduser()
    if option == "set":
        return [dict(_dotted(changes)) for changes in _listed(value)]
    return value


def _choices(value: Any) -> Iterator[str]:
    """Write each choice as the command takes it. A parameter's list gives one for each value."""
    for choice in _listed(value):
        if isinstance(choice, str):
            yield choice
        elif isinstance(choice, dict) and isinstance(choice.get("name"), str):
            lists = {key: _listed(each) for key, each in choice.items() if key != "name"}
            for values in product(*lists.values()):
                yield parameters.spell(choice["name"], dict(zip(lists, values, strict=True)))
        else:
            example = '{ name = "ee", alpha = [0.3, 0.5] }'
            raise UsageError(f"write a name in quotes or a table such as {example}, not {choice!r}")


def _listed(value: Any) -> list[Any]:
    if value == []:
        raise UsageError("it has an empty list")
    return value if isinstance(value, list) else [value]


def _checked(value: Any, annotation: Any) -> Any:
    try:
        TypeAdapter(annotation).validate_python(value, strict=True)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input should", "it must")
        raise UsageError(f"{reason}, not {value!r}") from None
    return value


def _dotted(table: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `prices.label = 2` as nested tables, and `--set` knows it as one key."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _name_or_path(value: str, folder: Path) -> str:
    """A bare word is a name, as is anything with a colon. The rest lies beside the study file."""
    if ":" in value:
        return parameters.with_full_paths(value, folder) if "=" in value else value
    is_path = any(mark in value for mark in "./\\")
    return str(folder.absolute() / Path(value).expanduser()) if is_path else value


def _module_or_path(value: str, folder: Path) -> str:
    return _name_or_path(value, folder) if value.endswith(".py") else value
