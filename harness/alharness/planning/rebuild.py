"""Finds a recorded arm's plugins and data among what is installed or named by the user.

A record is a stranger's text. It may choose among what is here, and set numbers and plain words,
but nothing that it names is ever imported, installed or fetched.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from alharness.data.split import Splitter
from alharness.errors import MissingError, UsageError
from alharness.loop.examiner import Scoring
from alharness.loop.learner import LOOP_VERSION, Strategy
from alharness.loop.simulation import Setup
from alharness.planning.lineup import KIND_OF
from alharness.planning.plan import metric_fingerprints, scoring_for
from alharness.planning.protocol import recorded_protocol
from alharness.planning.recorded_data import RecordedData
from alharness.records import Arm, Component
from alharness.registry import parameters
from alharness.registry.choice import Choice, choose, from_offer
from alharness.registry.discovery import Kind, Offer, Registry
from alharness.registry.identity import off_default
from alharness.registry.trust import first_unsafe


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
    def is_network(self) -> bool:
        return hasattr(self.setup.strategy.model.build(), "device")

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
        testbed = self.data.testbed(arm)
        setup = Setup(strategy, found["policy"], testbed.spending, self._scoring(arm))
        setup = setup.as_ceiling(testbed.data.pool) if arm.ceiling else setup
        return Rebuilt(arm, setup, testbed.splitter)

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
            if choice.kind == kind and choice.component.fingerprint == recorded.fingerprint:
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
            as_object = choose(self.registry, kind, choice.build())
            choice.fetched()
        except UsageError as error:
            raise MissingError(str(error).removesuffix(".")) from None
        for candidate in (choice, as_object):
            here = candidate.component
            if here.fingerprint == recorded.fingerprint:
                if (here.ignores_weights, here.is_placebo) != (
                    recorded.ignores_weights,
                    recorded.is_placebo,
                ):
                    break
                return candidate
        raise MissingError(f"the {choice} here {_difference(choice.component, recorded)}")

    def _offer(self, kind: Kind, recorded: Component) -> Offer:
        if recorded.name in self.registry.offers(kind):
            return self.registry.find(kind, recorded.name)
        remedy = "name its file with --plugin"
        if recorded.distribution:
            remedy = f"it is from {recorded.distribution} {recorded.version}"
        raise MissingError(f"the {kind} {recorded.name} is not installed ({remedy})")


def check_loop(arm: Arm) -> None:
    if arm.loop != LOOP_VERSION:
        raise MissingError(
            f"it ran with version {arm.loop} of the loop, and this alharness has {LOOP_VERSION}"
        )


def _difference(here: Component, recorded: Component) -> str:
    if recorded.declared_version and here.declared_version != recorded.declared_version:
        return (
            f"has version {here.declared_version}, and it ran with {recorded.declared_version} "
            f"(from {recorded.distribution or 'a file'} {recorded.version or ''})"
        ).replace(" )", ")")
    if here.weights_digest != recorded.weights_digest:
        return "has other pretrained weights than those that ran"
    release = f" (it ran as of {recorded.distribution} {recorded.version})"
    return "is not the code that ran" + release * (here.version != recorded.version)
