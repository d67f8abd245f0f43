"""Finds a recorded arm's plugins and data among what is installed or named by the user.

A record is a stranger's text. It may choose among what is here, and set numbers and plain words,
but nothing that it names is ever imported, installed or fetched.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from alharness.data.clean import Corpus
from alharness.errors import AlharnessError, UsageError
from alharness.records import Arm, Component, Role, Run
from alharness.registry import parameters
from alharness.registry.choice import Choice, choose, from_offer, off_default
from alharness.registry.discovery import Offer, Registry
from alharness.running.datasets import corpus_of, load_corpus, name_of
from alharness.running.learner import LOOP_VERSION, Strategy
from alharness.running.protocol import recorded_protocol
from alharness.running.simulation import Job
from alharness.running.stage import Stage, stage_for


class MissingError(AlharnessError):
    """Something that a replay needs is not here."""


@dataclass(frozen=True)
class Supplies:
    """What the user names, because a record may not."""

    trusted: Sequence[str] = ()
    datasets: Sequence[str] = ()
    generated: str | None = None
    text_column: str | None = None
    label_column: str | None = None


@dataclass(frozen=True)
class Rebuilt:
    arm: Arm
    stage: Stage
    choices: dict[Role, Choice]

    def job(self, seed: int) -> Job:
        choices = self.choices
        strategy = Strategy(choices["sampler"], choices["augmenter"], choices["model"])
        return Job(Run(arm=self.arm, seed=seed), strategy, choices["policy"], self.stage.schedule)

    @property
    def is_network(self) -> bool:
        return hasattr(self.choices["model"].build(), "device")

    @property
    def other_names(self) -> Iterator[str]:
        for role, choice in self.choices.items():
            here, recorded = choice.component, self.arm.components[role]
            if here.fingerprint == recorded.fingerprint and here.label != recorded.label:
                yield f"what it calls {recorded.label} is the {choice}"

    @property
    def other_releases(self) -> Iterator[str]:
        for role, choice in self.choices.items():
            here, recorded = choice.component, self.arm.components[role]
            if here.fingerprint != recorded.fingerprint:
                yield (
                    f"the {choice} ran as of {recorded.distribution} {recorded.version}, "
                    f"and was replayed as of {here.version}"
                )


@dataclass
class Rebuilder:
    registry: Registry
    supplies: Supplies = field(default_factory=Supplies)

    def __post_init__(self) -> None:
        self._given = [self._load(source) for source in self.supplies.datasets]
        self._trusted = [choice for text in self.supplies.trusted for choice in self._trust(text)]
        self._corpora: dict[str, list[Corpus] | MissingError] = {}
        self._stages: dict[tuple[str, ...], Stage] = {}

    def rebuild(self, arm: Arm) -> Rebuilt:
        """Raises `MissingError`."""
        if arm.loop != LOOP_VERSION:
            raise MissingError(
                f"it ran with version {arm.loop} of the loop, and this alharness has {LOOP_VERSION}"
            )
        choices = {role: self._choice(role, plugin) for role, plugin in arm.components.items()}
        return Rebuilt(arm, self.stage(arm), choices)

    def stage(self, arm: Arm) -> Stage:
        """Raises `MissingError`."""
        key = arm.dataset.name, arm.dataset.fingerprint, arm.protocol.fingerprint
        if key not in self._stages:
            self._stages[key] = self._find_stage(arm)
        return self._stages[key]

    def _trust(self, text: str) -> list[Choice]:
        name = parameters.parse(text)[0]
        roles = [role for role in get_args(Role) if name in self.registry.offers(role)]
        if not roles:
            raise UsageError(f"--trust takes a plugin as bench does, and there is no {name!r}.")
        return [choose(self.registry, role, text) for role in roles]

    def _choice(self, role: Role, recorded: Component) -> Choice:
        for choice in self._trusted:
            if choice.kind == role and choice.component.fingerprint == recorded.fingerprint:
                return choice
        offer = self._offer(role, recorded)
        values = off_default(parameters.parameters_of(offer.target), recorded.parameters)
        if key := _first_unsafe(offer, values):
            raise MissingError(
                f"the parameter {key} of the {role} {recorded.name} may name code or a file. If "
                f"you trust it, add --trust with the choice: {parameters.spell(offer.name, values)}"
            )
        try:
            choice = from_offer(self.registry, offer, values)
            # In Python, it may have been passed as an object, which has another fingerprint.
            as_object = choose(self.registry, role, choice.build())
            choice.fetched()
        except UsageError as error:
            raise MissingError(str(error).removesuffix(".")) from None
        here = choice.component
        if as_object.component.fingerprint == recorded.fingerprint:
            return as_object
        same_distribution = here.distribution and here.distribution == recorded.distribution
        is_other_release = same_distribution and here.version != recorded.version
        if here.fingerprint != recorded.fingerprint and not is_other_release:
            raise MissingError(f"the {choice} here is not the code that ran")
        return choice

    def _offer(self, role: Role, recorded: Component) -> Offer:
        if recorded.name in self.registry.offers(role):
            return self.registry.find(role, recorded.name)
        remedy = "name its file with --plugin"
        if recorded.distribution:
            remedy = f"it is from {recorded.distribution} {recorded.version}"
        raise MissingError(f"the {role} {recorded.name} is not installed ({remedy})")

    def _find_stage(self, arm: Arm) -> Stage:
        protocol, name = recorded_protocol(arm.protocol), arm.dataset.name
        for corpus in self._candidates(name):
            for generated in {None, self.supplies.generated}:
                with suppress(UsageError):  # Another data set may well not suit this protocol.
                    stage = stage_for(protocol, corpus, generated)
                    if stage.data.fingerprint == arm.dataset.fingerprint:
                        return stage
        if protocol.prices.generate and not self.supplies.generated and any(self._candidates(name)):
            raise MissingError("its data differs: name the written examples with --generated")
        state = "is not the data that it ran on" if any(self._candidates(name)) else "is not here"
        raise MissingError(f"the data set {name} {state} (name its file with --dataset)")

    def _candidates(self, name: str) -> Iterator[Corpus]:
        yield from self._given
        yield from self._called(name)

    def _called(self, name: str) -> list[Corpus]:
        if name not in self._corpora:
            try:
                self._corpora[name] = self._look_up(name)
            except UsageError as error:
                self._corpora[name] = MissingError(str(error).removesuffix("."))
        if isinstance(found := self._corpora[name], MissingError):
            raise found
        return found

    def _look_up(self, label: str) -> list[Corpus]:
        """The offered data set of that name, or else the files of that name in this folder."""
        if label.partition(":")[0] in self.registry.offers("dataset"):
            name, values = parameters.parse(label)
            offer = self.registry.find("dataset", name)
            if _first_unsafe(offer, values):
                return []
            return [corpus_of(from_offer(self.registry, offer, values))]
        found = []
        for path in sorted(Path().iterdir()):
            if name_of(str(path)) == label:
                with suppress(UsageError):
                    found.append(self._load(path))
        return found

    def _load(self, source: str | Path) -> Corpus:
        columns = self.supplies.text_column, self.supplies.label_column
        return load_corpus(self.registry, source, None, *columns)


def _first_unsafe(offer: Offer, values: Mapping[str, object]) -> str | None:
    declared = parameters.parameters_of(offer.target)
    downloads = hasattr(offer.target, "fetch")  # To such a plugin, any word may name a model.
    for key in (key for key in values if key in declared):
        texts = list(_texts_in(values[key]))
        if declared[key].is_importable or (texts and downloads) or not all(map(_is_plain, texts)):
            return key
    return None


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _is_plain(text: str) -> bool:
    """Whether it cannot be a path, an address or a dotted name."""
    is_words = re.fullmatch(r"([\w+= -]|(?<=\d)\.(?=\d))*", text)
    return bool(is_words) and not os.path.exists(text)  # noqa: PTH110  It takes any text.
