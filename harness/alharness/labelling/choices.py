"""Remembers what calls were told, and makes the plugins that it names.

A progress file may have come from a stranger, as a record may. What could name code, a file or a
download therefore counts only if this user once gave it for this file.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from alharness import cache
from alharness.errors import UsageError
from alharness.labelling.entries import Choices
from alharness.loop.learner import Strategy
from alharness.records import RANDOM_START, Role, digest
from alharness.registry import parameters
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Offer, Registry
from alharness.registry.trust import first_unsafe
from alharness.store.folder import write_atomically
from alharness.study.lineup import KIND_OF, check_weights

ROLES: tuple[Role, ...] = ("model", "first", "sampler", "augmenter")

_NAMES_A_PATH = re.compile(r"(.*[./\\].*?)(:[\w.]+)?")


def as_options(choices: Choices) -> str:
    return shlex.join(word for option in _options(choices) for word in option)


def _options(choices: Choices) -> Iterator[tuple[str, str]]:
    for name, value in choices.model_dump(exclude={"event"}).items():
        option = "--plugin" if name == "plugins" else f"--{name.replace('_', '-')}"
        if name in ROLES or value not in ("", Choices.model_fields[name].default):
            for each in value if isinstance(value, tuple) else [value]:
                yield option, str(each)


class Consent:
    """Notes in this user's cache what they gave for one file."""

    def __init__(self, file: Path, told: Mapping[str, object]) -> None:
        self._file = file.resolve()
        self._told = told
        self._new: list[Path] = []

    def require(self, name: str, option: str, value: str) -> None:
        mark = cache.directory() / "consent" / digest([str(self._file), name, value])
        if name in self._told:
            self._new.append(mark)
        elif not mark.exists():
            raise UsageError(
                f"The choice {shlex.quote(value)} may name code, a file or a download, and you "
                f"have not given it for {self._file.name} on this machine. If you trust it, add "
                f"{option} {shlex.quote(value)}; or else give another {option}."
            )

    def remember(self) -> None:
        for mark in self._new:
            write_atomically(mark, b"")


def registry_for(choices: Choices, consent: Consent) -> Registry:
    for plugin in choices.plugins:
        consent.require("plugins", "--plugin", plugin)
    return Registry(choices.plugins)


def strategy_for(registry: Registry, choices: Choices, consent: Consent) -> Strategy:
    chosen: dict[Role, Choice] = {}
    for role in ROLES:
        written = getattr(choices, role)
        name, values = parameters.parse(written)
        if _is_unsafe(registry.find(KIND_OF[role], name), values):
            consent.require(role, f"--{role}", written)
        chosen[role] = choose(registry, KIND_OF[role], written)
    check_weights([chosen["model"]], [chosen["augmenter"]])
    for choice in chosen.values():
        choice.fetched()
    first = None if choices.first == RANDOM_START else chosen["first"]
    return Strategy(chosen["sampler"], chosen["augmenter"], chosen["model"], first)


def _is_unsafe(offer: Offer, written: Mapping[str, str]) -> bool:
    values: dict[str, object] = dict(written)
    for key, parameter in parameters.parameters_of(offer.target).items():
        if key in written and not parameter.is_importable:
            with suppress(ValueError):  # `choose` has the message for that.
                values[key] = parameter.convert(written[key])
    return first_unsafe(offer, values) is not None


def anchored(told: Mapping[str, object]) -> dict[str, object]:
    """With every path in full, so that a later call from another folder finds the same files."""
    full = dict(told)
    if isinstance(plugins := told.get("plugins"), tuple | list):
        full["plugins"] = tuple(_in_full(str(plugin)) for plugin in plugins)
    for role in told.keys() & set(ROLES):
        name, values = parameters.parse(str(told[role]))
        full[role] = parameters.spell(name, {key: _in_full(v) for key, v in values.items()})
    return full


def _in_full(value: str) -> str:
    """`file`, or `file.py:name`."""
    with suppress(OSError, RuntimeError):  # It need not be a path at all.
        if (match := _NAMES_A_PATH.fullmatch(value)) and match[1].strip("./\\ "):
            path = Path(match[1]).expanduser()
            return f"{path.resolve()}{match[2] or ''}" if path.exists() else value
    return value
