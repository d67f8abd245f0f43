"""Finds a recorded arm's plugins and data among what is installed or named by the user.

A record is a stranger's text. It may choose among what is here, and set numbers and plain words,
but nothing that it names is ever imported, installed or fetched.
"""

import inspect
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from alharness.data.split import Splitter
from alharness.errors import MissingError, UsageError, summarise
from alharness.loop.answering import KnownAnswers
from alharness.loop.learner import LOOP_VERSION, Plugins
from alharness.loop.scoring import Scoring
from alharness.loop.simulation import Setup
from alharness.records import Arm, Component, Record
from alharness.registry import parameters
from alharness.registry.choice import METHODS, Choice, choose, from_offer
from alharness.registry.discovery import HOOKS, Offer, Origin, Registry
from alharness.registry.identity import Identity, off_default
from alharness.registry.trust import first_unsafe
from alharness.roles import LABELLERS, ROLES, Kind, Role
from alharness.study.answers import column_digests, known_answers
from alharness.study.options import DataOptions
from alharness.study.plan import Plan, metric_fingerprints, scoring_for
from alharness.study.prepared import PreparedData
from alharness.study.protocol import recorded_protocol
from alharness.study.recorded_data import RecordedData
from alharness.study.stored_answers import StoredAnswers, stored_labellers

_FLAGS = ("ignores_weights", "is_placebo", "answers_are")


@dataclass(frozen=True)
class Rebuilt:
    arm: Arm
    setup: Setup
    splitter: Splitter

    @property
    def other_names(self) -> Iterator[str]:
        for role, choice in self.setup.plugins.items():
            if choice.component.label != (recorded := self.arm.components[role].label):
                yield f"what it calls {recorded} is the {choice}"


class Rebuilder:
    """Makes recorded arms ready to run again, from what is installed and what the user names.

    `trusted` has choices as the option `--trust` takes them. `objects` has the plugins that `bench`
    was given in another way, each with its kind. The arms of a `plan`, which is that of a
    study that the user has named, get their plugins and data from it.
    """

    def __init__(
        self,
        registry: Registry,
        data: DataOptions,
        *,
        trusted: Sequence[str] = (),
        objects: Sequence[tuple[Kind, object]] = (),
        plan: Plan | None = None,
    ) -> None:
        self.registry = registry
        self._data = RecordedData(registry, data)
        self._trusted = [choice for text in trusted for choice in self._trust(text)]
        self._trusted += [choose(registry, kind, plugin) for kind, plugin in objects]
        self._planned = {each.arm.identity: each for each in (plan.arms if plan else ())}

    def prepared(self, arm: Arm) -> PreparedData:
        """The splits and spending that the arm had. Raises `MissingError` if they are not here."""
        planned = self._planned.get(arm.identity)
        return planned.prepared if planned else self._data.prepared(arm)

    def rebuild(self, arm: Arm, records: Sequence[Record] = ()) -> Rebuilt:
        """Find all that the arm ran with, and the stored answers that these of its records had.

        Raises `MissingError` if any of it is not here.
        """
        check_loop(arm)
        planned = self._planned.get(arm.identity)
        known = [*self._trusted, *(planned.setup.plugins.values() if planned else ())]
        plugins = {
            role: self._choice(ROLES[role].kind, recorded, known)
            for role, recorded in arm.components.items()
        }
        prepared = self.prepared(arm)
        answers = _recorded_answers(arm, plugins, prepared) | _stored_answers(
            arm, records, prepared
        )
        setup = Setup(plugins, prepared.spending, self._scoring(arm), arm.copies, answers)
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
        kinds = {each.kind for each in ROLES.values() if name in self.registry.offers(each.kind)}
        if not kinds:
            raise UsageError(f"--trust takes a plugin as bench does, and there is no {name!r}.")
        return [choose(self.registry, kind, text) for kind in kinds]

    def _choice(self, kind: Kind, recorded: Component, known: Sequence[Choice]) -> Choice:
        if recorded.answers_are == "stored":  # Its answers are all that a replay needs of it.
            return Choice(kind, _never_asked, Identity(recorded))
        for choice in known:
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


def registry_for(plugins: Sequence[str | Path]) -> Registry:
    """Load the plugins for a replay.

    A file needs no hook here, since it may only define the class of an object that `bench` got.
    """
    registry = Registry()
    for name in map(str, plugins):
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


def _recorded_answers(
    arm: Arm, plugins: Plugins, prepared: PreparedData
) -> dict[Role, KnownAnswers]:
    """Find the columns that the arm's labeller and assistant answered from."""
    corpus, stored = prepared.corpus, stored_labellers(arm)
    roles = [role for role in LABELLERS if role in plugins and role not in stored]
    try:
        known = {role: known_answers(plugins[role], role, corpus) for role in roles}
    except UsageError as error:
        raise MissingError(str(error).removesuffix(".")) from None
    if column_digests(known) != arm.columns:
        raise MissingError("the answers in its data's columns are not those that it ran with")
    return known


def _stored_answers(
    arm: Arm, records: Sequence[Record], prepared: PreparedData
) -> dict[Role, KnownAnswers]:
    """Find in the user's cache the very answers that the records had."""
    known = {}
    for role, labeller in stored_labellers(arm).items():
        stored = StoredAnswers(labeller, prepared.splitter)
        stored.check(role, records)
        known[role] = stored.known
    return known


def _never_asked() -> NoReturn:
    raise MissingError("a replay reads a labeller's stored answers, and never asks it")


def _is_same(here: Component, recorded: Component) -> bool:
    """The fingerprint leaves out the flags, on which a verdict depends."""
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
