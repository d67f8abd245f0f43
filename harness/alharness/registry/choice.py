"""Turns what a user chose, by name or as an object, into a `Choice` that builds new plugins."""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any

from alharness.errors import UsageError, check_name, suggest, summarise
from alharness.extras import watching_extras
from alharness.records import Component
from alharness.registry import parameters
from alharness.registry.discovery import Offer, Origin, Registry
from alharness.registry.identity import Identity, identify
from alharness.roles import Kind

METHODS: dict[Kind, tuple[str, ...]] = {
    "sampler": ("select",),
    "augmenter": ("augment",),
    "model": ("fit", "predict_proba"),
    "policy": ("next",),
    "labeller": ("label",),
    "dataset": ("load",),
}

Defaults = Mapping[str, Mapping[str, object]]
"""Parameter values by plugin name, as a protocol sets them."""


@dataclass(frozen=True)
class Choice:
    """A plugin with its parameters filled in. Each run builds an object of its own from it."""

    kind: Kind
    build: Callable[[], Any]
    identity: Identity

    @property
    def component(self) -> Component:
        return self.identity.component

    def fetched(self) -> Any:
        """Build a plugin object, and let it download whatever it needs."""
        plugin = self.build()
        if hasattr(plugin, "fetch"):
            plugin.fetch()
        return plugin

    def check_texts(self, texts: Sequence[str]) -> None:
        """Fetch the plugin, and let it raise `UsageError` if it cannot read these texts.

        The plugins that its constructor makes are asked too.
        """
        with watching_make() as made:
            plugin = self.fetched()
        for each in (plugin, *(choice.build() for choice in made.values())):
            if hasattr(each, "check_texts"):
                each.check_texts(texts)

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
    renamed = choice.component.model_copy(update={"label": name})
    return replace(choice, identity=replace(choice.identity, component=renamed))


_watchers: dict[int, dict[tuple[Kind, str], Choice]] = {}


def make(kind: Kind, name: str) -> Any:
    """A new object of a registered plugin, such as `make("sampler", "ee:alpha=0.5")`.

    What a plugin makes in this way counts toward its own identity.
    """
    check_name("kind", kind, METHODS)
    choice = _fetched_choice(Registry.latest(), kind, name)
    for made in _watchers.values():
        made[kind, name] = choice
    return choice.build()


@contextmanager
def watching_make() -> Iterator[dict[tuple[Kind, str], Choice]]:
    """Collect the choices that `make` is asked for while the block runs."""
    made: dict[tuple[Kind, str], Choice] = {}
    _watchers[id(made)] = made
    try:
        yield made
    finally:
        del _watchers[id(made)]


@lru_cache(maxsize=64)
def _fetched_choice(registry: Registry, kind: Kind, name: str) -> Choice:
    choice = choose(registry, kind, name)
    choice.fetched()
    return choice


def from_offer(registry: Registry, offer: Offer, values: Mapping[str, object]) -> Choice:
    """Return the offer's choice with these parameters, or raise `UsageError` if it refuses them."""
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
        with watching_make() as made, watching_extras() as extras:
            plugin = build()
    except Exception as error:
        reason = str(error) if isinstance(error, ValueError) else summarise(error)
        raise UsageError(f"{title}: {reason}") from error
    if missing := _missing_methods(offer.kind, plugin):
        raise UsageError(f"{title} has no method {missing[0]}.")
    wrapped = [choice.identity for choice in made.values()]
    identity = identify(offer, plugin, arguments, shown, wrapped=wrapped, extras=extras)
    return Choice(offer.kind, build, identity)


def _from_object(registry: Registry, kind: Kind, chosen: object) -> Choice:
    """Return the choice for a user's object, adapting it if it is another library's."""
    plugin = chosen
    if not _needs_no_adapter(kind, chosen):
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
    arguments = {key: getattr(plugin, key) for key in declared if hasattr(plugin, key)}
    shown = {k: v for k, v in arguments.items() if isinstance(v, bool | int | float | str | Path)}
    identity = identify(offer, plugin, arguments, shown, objects=(plugin, chosen))
    return Choice(kind, partial(copy.deepcopy, plugin), identity)


def _missing_methods(kind: Kind, plugin: object) -> list[str]:
    if kind == "augmenter" and callable(getattr(plugin, "expand", None)):
        return []
    return [name for name in METHODS[kind] if not callable(getattr(plugin, name, None))]


def _needs_no_adapter(kind: Kind, plugin: Any) -> bool:
    if _missing_methods(kind, plugin):
        return False
    # A scikit-learn estimator has a model's method names, but not its arguments.
    is_estimator = kind == "model" and hasattr(plugin, "get_params")
    return not is_estimator or "n_classes" in inspect.signature(plugin.fit).parameters


def _offer_of(registry: Registry, kind: Kind, cls: type) -> Offer:
    """Return the registered offer of a class, or a new one under the class's own name."""
    known = (offer for offers in registry.offers(kind).values() for offer in offers)
    unknown = Offer(kind, cls.__name__, cls, Origin(""))
    return next((offer for offer in known if offer.target is cls), unknown)


def _import(registry: Registry, reference: str, title: str) -> object:
    """Return the object that a reference such as `file.py:name` stands for."""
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
