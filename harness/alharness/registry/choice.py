"""Turns what a user chose, by name or as an object, into a plugin that can be made afresh."""

import copy
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

from alharness.errors import UsageError, suggest, summarise
from alharness.records import Component, digest
from alharness.registry import parameters
from alharness.registry.discovery import Kind, Offer, Origin, Registry
from alharness.registry.fingerprint import file_fingerprint, fingerprint

METHODS: dict[Kind, tuple[str, ...]] = {
    "sampler": ("select",),
    "augmenter": ("augment",),
    "model": ("fit", "predict_proba"),
    "policy": ("next",),
    "dataset": ("load",),
}

Defaults = Mapping[str, Mapping[str, object]]
"""Parameter values by plugin name, as a protocol sets them."""


@dataclass(frozen=True)
class Choice:
    kind: Kind
    build: Callable[[], Any]
    component: Component

    def fetched(self) -> Any:
        """A new plugin object, with whatever it must download in place."""
        plugin = self.build()
        if hasattr(plugin, "fetch"):
            plugin.fetch()
        return plugin

    def __str__(self) -> str:
        return f"{self.kind} {self.component.label}"


def choose(
    registry: Registry,
    kind: Kind,
    chosen: object,
    *,
    defaults: Defaults | None = None,
    name: str | None = None,
) -> Choice:
    """Resolve `"ee:alpha=0.5"`, a class or an object. `name` replaces its name in tables."""
    if isinstance(chosen, str):
        offered, written = parameters.parse(chosen)
        values = {**(defaults or {}).get(offered, {}), **written}
        choice = from_offer(registry, registry.find(kind, offered), values)
    elif inspect.isclass(chosen):
        offer = _offer_of(registry, kind, chosen)
        choice = from_offer(registry, offer, (defaults or {}).get(offer.name, {}))
    else:
        choice = _from_object(registry, kind, chosen)
    if name is None:
        return choice
    return Choice(kind, choice.build, choice.component.model_copy(update={"label": name}))


def from_offer(registry: Registry, offer: Offer, values: Mapping[str, object]) -> Choice:
    """Check the parameters, and that the plugin can be made with them."""
    title = f"{offer.kind.capitalize()} {offer.name}"
    declared = parameters.parameters_of(offer.target)
    for key in values:
        if key not in declared:
            raise UsageError(f"{title} has no parameter {key!r}. {suggest(key, declared)}")
    arguments, shown = {}, {}
    for key, parameter in declared.items():
        if key not in values:
            if parameter.default is parameters.REQUIRED:
                raise UsageError(f"{title} needs a parameter: {offer.name}:{key}=...")
            arguments[key] = shown[key] = parameter.default
        elif parameter.is_importable:
            arguments[key] = _import(registry, str(values[key]), f"{title}, {key}")
            shown[key] = Path(str(values[key])).name
        else:
            try:
                arguments[key] = shown[key] = parameter.convert(values[key])
            except ValueError as error:
                raise UsageError(f"{title}: {key} {error}, not {values[key]!r}.") from None
    build = partial(offer.target, **{key: arguments[key] for key in values})
    try:
        plugin = build()
    except Exception as error:
        reason = str(error) if isinstance(error, ValueError) else summarise(error)
        raise UsageError(f"{title}: {reason}") from error
    if missing := _missing_methods(offer.kind, plugin):
        raise UsageError(f"{title} has no method {missing[0]}.")
    files = _files_among({key: arguments[key] for key in values})
    code = fingerprint(offer.target, *(arguments[key] for key in arguments if key not in files))
    return Choice(offer.kind, build, _component(offer, declared, shown, code, files))


def _from_object(registry: Registry, kind: Kind, chosen: object) -> Choice:
    plugin = chosen
    if not _fits(kind, chosen):
        plugin = registry.hooks.alharness_adapt(kind=kind, foreign=chosen)
    if plugin is None:
        methods = " and ".join(METHODS[kind])
        raise UsageError(f"A {type(chosen).__name__} is no {kind}: it needs {methods}.")
    if plugin is chosen:
        offer = _offer_of(registry, kind, type(plugin))
        declared = parameters.parameters_of(type(plugin))
    else:
        name = getattr(chosen, "__name__", type(chosen).__name__)
        offer, declared = Offer(kind, name, type(plugin), Origin("")), {}
    shown = {
        key: value
        for key in declared
        if isinstance(value := getattr(plugin, key, None), bool | int | float | str | Path)
    }
    files = _files_among(shown)
    component = _component(offer, declared, shown, fingerprint(type(plugin), plugin, chosen), files)
    return Choice(kind, partial(copy.deepcopy, plugin), component)


def _missing_methods(kind: Kind, plugin: object) -> list[str]:
    return [name for name in METHODS[kind] if not callable(getattr(plugin, name, None))]


def _fits(kind: Kind, plugin: Any) -> bool:
    if _missing_methods(kind, plugin):
        return False
    # A scikit-learn estimator has a model's method names, but not its arguments.
    is_estimator = kind == "model" and hasattr(plugin, "get_params")
    return not is_estimator or "n_classes" in inspect.signature(plugin.fit).parameters


def _offer_of(registry: Registry, kind: Kind, cls: type) -> Offer:
    known = (offer for offers in registry.offers(kind).values() for offer in offers)
    unknown = Offer(kind, cls.__name__, cls, Origin(""))
    return next((offer for offer in known if offer.target is cls), unknown)


def _import(registry: Registry, reference: str, title: str) -> object:
    module, _, attribute = reference.rpartition(":")
    if not module:
        raise UsageError(f"{title}: write file.py:name or module:name, not {reference!r}.")
    try:
        loaded = registry.user_modules.load(module)
    except Exception as error:
        raise UsageError(f"{title}: {module} cannot be loaded: {summarise(error)}") from error
    try:
        return attrgetter(attribute)(loaded)
    except AttributeError:
        hint = suggest(attribute, (name for name in vars(loaded) if name[0] != "_"))
        raise UsageError(f"{title}: {module} has no {attribute!r}. {hint}") from None


def _files_among(values: Mapping[str, object]) -> dict[str, Path]:
    return {key: path for key, value in values.items() if (path := _as_path(value))}


def _as_path(value: object) -> Path | None:
    """The file or folder that a value names."""
    if not isinstance(value, str | Path) or not str(value).strip("./\\ "):
        return None
    # Unlike pathlib's, these functions take any text, however long or odd.
    path = os.path.expanduser(value)  # noqa: PTH111
    looks_like_path = isinstance(value, Path) or any(mark in str(value) for mark in "./\\")
    return Path(path) if looks_like_path and os.path.exists(path) else None  # noqa: PTH110


def _component(
    offer: Offer,
    declared: Mapping[str, parameters.Parameter],
    shown: dict[str, Any],
    code: str,
    files: dict[str, Path],
) -> Component:
    """A file that a parameter names counts by its content, and is shown by its name alone."""
    shown = shown | {key: path.name for key, path in files.items()}
    recorded = {key: _plain(value) for key, value in shown.items()}
    return Component(
        name=offer.name,
        label=parameters.spell(offer.name, off_default(declared, recorded)),
        parameters=recorded,
        fingerprint=digest([code, *map(file_fingerprint, files.values())]),
        distribution=offer.origin.distribution,
        version=offer.origin.version,
    )


def off_default(
    declared: Mapping[str, parameters.Parameter], recorded: Mapping[str, Any]
) -> dict[str, Any]:
    """Those of a component's parameters that are not at their defaults."""
    return {
        key: value
        for key, value in recorded.items()
        if key not in declared or value != _plain(declared[key].default)
    }


def _plain(value: Any) -> Any:
    """The value as JSON can hold it."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return getattr(value, "name", None) or getattr(value, "__name__", type(value).__name__)
