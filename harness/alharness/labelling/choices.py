"""Makes the plugins that a file's stored choices name, if the user has agreed to them.

A progress file may have come from a stranger, as a record may. A choice that could name code, a
file or a download therefore counts only if this user once gave it for this file.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from alharness import cache
from alharness.errors import UsageError
from alharness.labelling.entries import Choices
from alharness.loop.learner import Plugins
from alharness.records import digest
from alharness.registry import parameters
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Offer, Registry
from alharness.registry.trust import first_unsafe
from alharness.roles import ROLES, Role, is_absent
from alharness.store.folder import write_atomically
from alharness.study.checks import check_weights, needs_assistant

LABELLING_ROLES: tuple[Role, ...] = ("model", "first", "sampler", "augmenter")
"""The roles for which `label` takes a plugin. A person needs no policy."""
_ALL_ROLES: tuple[Role, ...] = (*LABELLING_ROLES, "assistant")


def as_options(choices: Choices) -> str:
    """Return the choices as they would be typed on the command line."""
    return shlex.join(word for option in _options(choices) for word in option)


def _options(choices: Choices) -> Iterator[tuple[str, str]]:
    for name, value in choices.model_dump(exclude={"event"}).items():
        option = "--plugin" if name == "plugins" else f"--{name.replace('_', '-')}"
        if name in LABELLING_ROLES or value not in ("", Choices.model_fields[name].default):
            for each in value if isinstance(value, tuple) else [value]:
                yield option, str(each)


class Consent:
    """Remembers, in this user's cache, the choices that they gave themselves for one file."""

    def __init__(self, file: Path, given: Mapping[str, object]) -> None:
        self._file = file.resolve()
        self._given = given
        self._new: list[Path] = []

    def require(self, name: str, option: str, value: str) -> None:
        """Refuse a choice unless this call gives it, or an earlier one on this machine did."""
        mark = cache.directory() / "consent" / digest([str(self._file), name, value])
        if name in self._given:
            self._new.append(mark)
        elif not mark.exists():
            raise UsageError(
                f"The choice {shlex.quote(value)} may name code, a file or a download, and you "
                f"have not given it for {self._file.name} on this machine. If you trust it, add "
                f"{option} {shlex.quote(value)}; or else give another {option}."
            )

    def remember(self) -> None:
        """Store the consent to the choices that this call gave."""
        for mark in self._new:
            write_atomically(mark, b"")


def registry_for(choices: Choices, consent: Consent) -> Registry:
    for plugin in choices.plugins:
        consent.require("plugins", "--plugin", plugin)
    return Registry(choices.plugins)


def plugins_for(registry: Registry, choices: Choices, consent: Consent) -> Plugins:
    chosen: dict[Role, Choice] = {}
    for role in _ALL_ROLES:
        written = getattr(choices, role)
        name, values = parameters.parse(written)
        if _is_unsafe(registry.find(ROLES[role].kind, name), values):
            consent.require(role, f"--{role}", written)
        chosen[role] = choose(registry, ROLES[role].kind, written)
    check_weights([chosen["model"]], [chosen["augmenter"]])
    _check_assistant(chosen)
    for choice in chosen.values():
        choice.fetched()
    return {
        role: each for role, each in chosen.items() if not is_absent(role, each.component.label)
    }


def _check_assistant(chosen: Mapping[Role, Choice]) -> None:
    assistant, model = chosen["assistant"], chosen["model"]
    if is_absent("assistant", assistant.component.label):
        for sampler in filter(needs_assistant, chosen.values()):
            raise UsageError(f"The {sampler} needs an assistant: add --assistant.")
    elif assistant.component.answers_are == "simulated":
        raise UsageError(
            f"The {assistant} only simulates: it needs the true labels, which your file lacks. "
            "Choose another assistant, such as llm or column."
        )
    elif model.component.ignores_weights:
        raise UsageError(
            f"An assistant's labels are weighed by their quality, but the {model} ignores "
            "weights. Choose a model whose fit uses them."
        )


def _is_unsafe(offer: Offer, written: Mapping[str, str]) -> bool:
    values: dict[str, object] = dict(written)
    for key, parameter in parameters.parameters_of(offer.target).items():
        if key in written and not parameter.is_importable:
            with suppress(ValueError):  # `choose` has the message for that.
                values[key] = parameter.convert(written[key])
    return first_unsafe(offer, values) is not None


def with_full_paths(given: Mapping[str, object]) -> dict[str, object]:
    """Return the choices with absolute paths, so that they hold from any folder."""
    full = dict(given)
    if isinstance(plugins := given.get("plugins"), tuple | list):
        full["plugins"] = tuple(parameters.full_path(str(plugin)) for plugin in plugins)
    for role in given.keys() & set(_ALL_ROLES):
        full[role] = parameters.with_full_paths(str(given[role]))
    return full
