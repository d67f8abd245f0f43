"""Finds a recorded arm's plugins and data among what is installed or named by the user.

A record is a stranger's text. It may choose among what is here, and set numbers and plain words,
but nothing that it names is ever imported, installed or fetched.
"""

import inspect
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from alharness.data.split import Splitter
from alharness.errors import MissingError, UsageError, summarise
from alharness.loop.examiner import Scoring
from alharness.loop.learner import LOOP_VERSION, Strategy
from alharness.loop.simulation import Setup
from alharness.records import Arm, Component
from alharness.registry import parameters
from alharness.registry.choice import METHODS, Choice, choose, from_offer
from alharness.registry.discovery import HOOKS, Kind, Offer, Origin, Registry
from alharness.registry.identity import off_default
from alharness.registry.trust import first_unsafe
from alharness.study.lineup import KIND_OF
from alharness.study.plan import metric_fingerprints, scoring_for
from alharness.study.protocol import recorded_protocol
from alharness.study.recorded_data import RecordedData

_FLAGS = ("ignores_weights", "is_placebo")


@dataclass(frozen=True)
class Supplies:
    """What the user names, because a record may not."""

    trusted: Sequence[str] = ()
    datasets: Sequence[object] = ()
    generated: str | None = None
    text_column: str | Sequence[str] | None = None
    label_column: str | None = None
    objects: Sequence[tuple[Kind, object]] = ()
    """Plugins that were given to `bench` in Python, as it took them."""


@dataclass(frozen=True)
class Rebuilt:
    arm: Arm
    setup: Setup
    splitter: Splitter

    @property
    def other_names(self) -> Iterator[str]:
        for role, choice in self.setup.choices.items():
            if choice.component.label != (recorded := self.arm.components[role].label):
                yield f"what it calls {recorded} is the {choice}"


@dataclass
class Rebuilder:
    registry: Registry
    supplies: Supplies = field(default_factory=Supplies)

    def __post_init__(self) -> None:
        given = self.supplies
        self.data = RecordedData(
            self.registry, given.datasets, given.generated, given.text_column, given.label_column
        )
        self._trusted = [choice for text in self.supplies.trusted for choice in self._trust(text)]
        self._trusted += [choose(self.registry, *each) for each in self.supplies.objects]

    def rebuild(self, arm: Arm) -> Rebuilt:
        """Raises `MissingError`."""
        check_loop(arm)
        found = {role: self._choice(KIND_OF[role], each) for role, each in arm.components.items()}
        strategy = Strategy(
            found["sampler"], found["augmenter"], found["model"], found.get("first"), arm.copies
        )
        prepared = self.data.prepared(arm)
        setup = Setup(strategy, found["policy"], prepared.spending, self._scoring(arm))
        setup = setup.as_ceiling(prepared.data.pool) if arm.ceiling else setup
        return Rebuilt(arm, setup, prepared.splitter)

    def _scoring(self, arm: Arm) -> Scoring:
        try:
            scoring = scoring_for(self.registry, recorded_protocol(arm.protocol))
        except UsageError as error:
            raise MissingError(f"{error} Name its file with --plugin") from None
        if metric_fingerprints(scoring) != arm.metrics:
            raise MissingError("its metrics here are not the code that ran")
        return scoring

    def _trust(self, text: str) -> list[Choice]:
        name = parameters.parse(text)[0]
        kinds = {kind for kind in KIND_OF.values() if name in self.registry.offers(kind)}
        if not kinds:
            raise UsageError(f"--trust takes a plugin as bench does, and there is no {name!r}.")
        return [choose(self.registry, kind, text) for kind in kinds]

    def _choice(self, kind: Kind, recorded: Component) -> Choice:
        for choice in self._trusted:
            if choice.kind == kind and _is_same(choice.component, recorded):
                return choice
        offer = self._offer(kind, recorded)
        values = off_default(parameters.parameters_of(offer.target), recorded.parameters)
        if key := first_unsafe(offer, values):
            raise MissingError(
                f"the parameter {key} of the {kind} {recorded.name} may name code or a file. If "
                f"you trust it, add --trust with the choice: {parameters.spell(offer.name, values)}"
            )
        try:
            choice = from_offer(self.registry, offer, values)
            # In Python, it may have been passed as an object, which has another fingerprint.
            as_object = choose(self.registry, kind, choice.build(), name=choice.component.label)
            choice.fetched()
        except UsageError as error:
            raise MissingError(str(error).removesuffix(".")) from None
        for candidate in (choice, as_object):
            if _is_same(candidate.component, recorded):
                return candidate
        raise MissingError(f"the {choice} here {_difference(choice.component, recorded)}")

    def _offer(self, kind: Kind, recorded: Component) -> Offer:
        if recorded.name in self.registry.offers(kind):
            return self.registry.find(kind, recorded.name)
        if found := self._class_named(kind, recorded.name):
            return Offer(kind, recorded.name, found, Origin(""))
        remedy = "name its file with --plugin"
        if recorded.distribution:
            remedy = f"it is from {recorded.distribution} {recorded.version}"
        elif self.registry.user_modules.sources:
            remedy = "no file named with --plugin offers it, or defines a class of that name"
        raise MissingError(f"the {kind} {recorded.name} is not installed ({remedy})")

    def _class_named(self, kind: Kind, name: str) -> type | None:
        """A plugin that `bench` was given in Python goes by the name of its class.

        It must be defined in the user's own files: a class that they merely import may do anything.
        """
        methods = (*METHODS[kind], "expand")
        for module in self.registry.user_modules.sources:
            found = getattr(sys.modules.get(module), name, None)
            is_own = inspect.isclass(found) and found.__module__ == module
            if is_own and any(hasattr(found, method) for method in methods):
                return found
        return None


def registry_for(plugins: Sequence[str]) -> Registry:
    """A file that only defines the class of an object that `bench` was given needs no hook."""
    registry = Registry()
    for name in plugins:
        try:
            module = registry.user_modules.load(name)
        except (Exception, SystemExit) as error:
            raise UsageError(f"Plugin {name} cannot be loaded: {summarise(error)}") from error
        if any(hasattr(module, hook) for hook in HOOKS):
            registry.add(name)
    return registry


def check_loop(arm: Arm) -> None:
    if arm.loop != LOOP_VERSION:
        raise MissingError(
            f"it ran with version {arm.loop} of the loop, and this alharness has {LOOP_VERSION}"
        )


def _is_same(here: Component, recorded: Component) -> bool:
    """The fingerprint leaves out two flags, on which a verdict depends."""
    return all(getattr(here, key) == getattr(recorded, key) for key in ("fingerprint", *_FLAGS))


def _difference(here: Component, recorded: Component) -> str:
    if here.fingerprint == recorded.fingerprint:
        flag = next(key for key in _FLAGS if getattr(here, key) != getattr(recorded, key))
        return f"has {flag}={getattr(here, flag)}, and the record says otherwise"
    if recorded.declared_version and here.declared_version != recorded.declared_version:
        return (
            f"has version {here.declared_version}, and it ran with {recorded.declared_version} "
            f"(from {recorded.distribution or 'a file'} {recorded.version or ''})"
        ).replace(" )", ")")
    if here.weights_digest != recorded.weights_digest:
        return "has other pretrained weights than those that ran"
    if here.version != recorded.version:
        return f"is not the code that ran (it ran as of {recorded.distribution} {recorded.version})"
    if here.name[0].isupper() and not recorded.distribution:  # It goes by its class's name.
        return (
            "is not the code that ran (or it ran as an object that its parameters do not make, or "
            "from the script that defines it: import its class from a file, and run it again)"
        )
    return "is not the code that ran"
