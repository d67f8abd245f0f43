"""Decides when two uses of a plugin count as the same. docs/records.md gives the rules."""

import copy
import inspect
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alharness.records import AnswerKind, Component, digest
from alharness.registry import parameters
from alharness.registry.discovery import Offer
from alharness.registry.fingerprint import code_of, file_fingerprint, fingerprint


@dataclass(frozen=True)
class Identity:
    """All that tells one use of a plugin from another."""

    component: Component
    """What a record stores. Its fingerprint decides which runs may share a table."""
    source: str = ""
    """A digest of the code of a plugin under development. A run is made again when it changes."""
    own_files: frozenset[str] = frozenset()
    """The files that hold that code."""


def identify(
    offer: Offer,
    plugin: Any,
    arguments: Mapping[str, Any],
    shown: Mapping[str, Any],
    *,
    wrapped: Sequence[Identity] = (),
    objects: Sequence[object] = (),
    extras: Iterable[str] = (),
) -> Identity:
    """Work out a plugin's identity from its code or declared version, and its arguments.

    `shown` holds the arguments as a record stores them. `wrapped` are the plugins that its
    constructor made, and `extras` the optional packages that it asked for. `objects` is given for a
    plugin that the user made, whose state then counts in place of `arguments`.

    A file that a parameter names counts by its content, and is shown by its name alone. Those
    parameters that the plugin lists in `neutral_parameters` neither count nor are shown.
    """
    neutral = getattr(plugin, "neutral_parameters", ())
    declared = _without(neutral, parameters.parameters_of(offer.target))
    arguments, shown = _without(neutral, arguments), _without(neutral, shown)
    objects = [_without_attributes(neutral, each) for each in objects]
    changed = {k: v for k, v in arguments.items() if not _is_same(v, declared[k].default)}
    files = {key: path for key, value in changed.items() if (path := _as_path(value))}
    others = {key: value for key, value in arguments.items() if key not in files}
    code = code_of(offer.target, *(objects or others.values()))
    # A version stands for the code, but not for state that no parameter accounts for.
    version = _declared_version(offer.target) if arguments.keys() == declared.keys() else None
    behaviour: object = code.fingerprint
    if version is not None:
        behaviour = [offer.name, {k: fingerprint(v) for k, v in changed.items() if k in others}]
    weights = plugin.weights_digest() if hasattr(plugin, "weights_digest") else None
    recorded = {k: _as_json(files[k].name if k in files else v) for k, v in shown.items()}
    component = Component(
        name=offer.name,
        label=parameters.spell(offer.name, off_default(declared, recorded)),
        parameters=recorded,
        fingerprint=digest(
            [
                behaviour,
                list(filter(None, map(_declared_version, type(plugin).__mro__))),
                {key: file_fingerprint(path) for key, path in files.items()},
                weights,
                [each.component.fingerprint for each in wrapped],
            ]
        ),
        distribution=offer.origin.distribution,
        version=offer.origin.version,
        declared_version=version,
        weights_digest=weights,
        ignores_weights=offer.kind == "model" and ignores_weights(plugin),
        is_placebo=bool(getattr(plugin, "is_placebo", False)),
        answers_are=_kind_of_answers(plugin) if offer.kind == "labeller" else None,
        extras=tuple(sorted(set(extras).union(*(each.component.extras for each in wrapped)))),
    )
    own_files = code.own_files.union(*(each.own_files for each in wrapped))
    is_installed = not own_files and not objects and offer.origin.distribution is not None
    source = "" if is_installed else digest([code.fingerprint, *(each.source for each in wrapped)])
    return Identity(component, source, own_files)


def _without(names: Collection[str], values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in names}


def _without_attributes(names: Collection[str], plugin: object) -> object:
    if not names:
        return plugin
    bare = copy.copy(plugin)
    for name in names:
        getattr(bare, "__dict__", {}).pop(name, None)
    return bare


def takes_weights(model: Any) -> bool:
    """Return whether a model's `fit` has a parameter for the examples' weights."""
    return "weights" in inspect.signature(model.fit).parameters


def ignores_weights(model: Any) -> bool:
    """Return whether the examples' weights have no effect on a model."""
    return not takes_weights(model) or bool(getattr(model, "ignores_weights", False))


def _kind_of_answers(labeller: Any) -> AnswerKind:
    if getattr(labeller, "simulates", False):
        return "simulated"
    return "recorded" if getattr(labeller, "columns", None) else "stored"


def _declared_version(target: Any) -> str | None:
    """Return a class's own `version`. It is not inherited, as a subclass behaves differently."""
    version = getattr(target, "__dict__", {}).get("version")
    if not isinstance(version, int | float | str) or "version" in parameters.parameters_of(target):
        return None
    return str(version)


def _is_same(value: object, default: object) -> bool:
    is_plain = isinstance(value, bool | int | float | str | tuple | Path)
    return value is default or (is_plain and value == default)


def _as_path(value: object) -> Path | None:
    """Return the existing file or folder that a value names, if it names one."""
    if not isinstance(value, str | Path) or not str(value).strip("./\\ "):
        return None
    # Unlike pathlib's, these functions take any text, however long or odd.
    path = os.path.expanduser(value)  # noqa: PTH111
    looks_like_path = isinstance(value, Path) or any(mark in str(value) for mark in "./\\")
    return Path(path) if looks_like_path and os.path.exists(path) else None  # noqa: PTH110


def off_default(
    declared: Mapping[str, parameters.Parameter], recorded: Mapping[str, Any]
) -> dict[str, Any]:
    """Return those of the recorded parameters that are not at their defaults."""
    return {
        key: value
        for key, value in recorded.items()
        if key not in declared or value != _as_json(declared[key].default)
    }


def _as_json(value: Any) -> Any:
    """Return the value as JSON can hold it. An object is replaced by its name."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return getattr(value, "name", None) or getattr(value, "__name__", type(value).__name__)
