"""Loads the installed plugins and those that a command names, and lists what they offer."""

import inspect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, ClassVar, get_args

import pluggy

from alharness import hookspecs
from alharness.errors import UsageError, check_name, suggest, summarise
from alharness.notices import notice
from alharness.registry.sources import UserModules
from alharness.roles import Kind

KINDS: tuple[Kind, ...] = get_args(Kind)
HOOKS = tuple(name for name in vars(hookspecs) if name.startswith("alharness_"))


@dataclass(frozen=True)
class Origin:
    """The module or file that a plugin comes from, and the package that installed it, if any."""

    plugin: str
    distribution: str | None = None
    version: str | None = None

    def __str__(self) -> str:
        return f"{self.distribution} {self.version}" if self.distribution else self.plugin


@dataclass(frozen=True)
class Offer:
    """A name that a plugin's hook returns, such as the sampler `margin`, and its target."""

    kind: Kind
    name: str
    target: Any
    """A class, a protocol's file or a metric's function."""
    origin: Origin


class Registry:
    """All the plugins that one command can use: the installed ones, and those that it names."""

    _latest: ClassVar["Registry | tuple[str, ...]"] = ()
    """The newest registry or, until one is needed, the names of the plugins to make it from."""

    def __init__(self, plugins: Iterable[str | Path] = ()) -> None:
        self.user_modules = UserModules()
        self.added: list[str] = []
        """The modules that the command named, by which a worker finds them again."""
        self._manager = pluggy.PluginManager("alharness")
        self._manager.add_hookspecs(hookspecs)
        self._offers: dict[object, list[Offer]] = {}
        for entry in sorted(entry_points(group="alharness"), key=lambda entry: entry.value):
            assert entry.dist is not None
            origin = Origin(entry.value, entry.dist.name, entry.dist.version)
            try:
                self._register(entry.load(), origin)
            except (Exception, SystemExit) as error:
                notice(f"Warning: plugin {entry.value} ({origin}) is left out: {summarise(error)}")
        for plugin in plugins:
            self.add(str(plugin))
        Registry._latest = self

    @classmethod
    def latest(cls) -> "Registry":
        """Return the registry that was made last, which is where `alharness.make` looks."""
        return cls._latest if isinstance(cls._latest, Registry) else cls(cls._latest)

    @classmethod
    def expect(cls, plugins: tuple[str, ...]) -> None:
        """Name the plugins of a worker's command, to be loaded only if `make` needs one."""
        if not isinstance(cls._latest, Registry) or tuple(cls._latest.added) != plugins:
            cls._latest = plugins

    @property
    def hooks(self) -> pluggy.HookRelay:
        return self._manager.hook

    def add(self, name: str) -> list[Offer]:
        """Load a file or a module, and return what it offers."""
        try:
            module = self.user_modules.load(name)
            self.added.append(module.__name__)
            return self._register(module, Origin(Path(name).name))
        except (Exception, SystemExit) as error:
            raise UsageError(f"Plugin {name} cannot be loaded: {summarise(error)}") from error

    def offers(self, kind: Kind) -> dict[str, list[Offer]]:
        """Return the offers of one kind, by name. Two plugins may offer the same name."""
        by_name = defaultdict(list)
        for offers in self._offers.values():
            for offer in offers:
                if offer.kind == kind:
                    by_name[offer.name].append(offer)
        return dict(by_name)

    def find(self, kind: Kind, name: str) -> Offer:
        """Return the one offer with this name, or raise `UsageError`."""
        offers = self.offers(kind)
        check_name(kind, name, offers)
        if len(offers[name]) > 1:
            rivals = " and ".join(offer.origin.plugin for offer in offers[name])
            raise UsageError(f"The {kind} {name!r} is offered by both {rivals}. Rename one.")
        return offers[name][0]

    def _register(self, plugin: object, origin: Origin) -> list[Offer]:
        # One file may be both installed and named with --plugin.
        key = Path(file).resolve() if (file := getattr(plugin, "__file__", None)) else plugin
        if key not in self._offers:
            self._check_hooks(plugin)
            offers = [offer for kind in KINDS for offer in _collect(plugin, kind, origin)]
            self._manager.register(plugin, name=str(key))
            self._offers[key] = offers
        return self._offers[key]

    def _check_hooks(self, plugin: object) -> None:
        """Refuse a misspelled or unmarked hook, which pluggy would silently ignore."""
        routines = [name for name, _ in inspect.getmembers(plugin, inspect.isroutine)]
        marked = [name for name in routines if self._manager.parse_hookimpl_opts(plugin, name)]
        for name in routines:
            if name in HOOKS and name not in marked:
                raise UsageError(f"{name} lacks the decorator @alharness.hookimpl.")
            if name in marked and name not in HOOKS:
                raise UsageError(f"There is no hook {name}. {suggest(name, HOOKS)}")
        if not marked:
            raise UsageError("It has no function marked with @alharness.hookimpl.")


def hook_for(kind: Kind) -> str:
    return "alharness_policies" if kind == "policy" else f"alharness_{kind}s"


def _collect(plugin: object, kind: Kind, origin: Origin) -> list[Offer]:
    hook = hook_for(kind)
    offered: object = getattr(plugin, hook, dict)()
    wanted = {"protocol": "path", "metric": "function"}.get(kind, "class")
    if not isinstance(offered, dict) or not all(
        isinstance(name, str) and (kind == "protocol" or callable(target))
        for name, target in offered.items()
    ):
        raise UsageError(f"{hook} must return a dictionary of name: {wanted}, not {offered!r}.")
    return [Offer(kind, name, target, origin) for name, target in offered.items()]
