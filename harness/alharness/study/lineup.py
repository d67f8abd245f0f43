"""Crosses a user's plugins into the arms to run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Self

from alharness.errors import UsageError
from alharness.loop.learner import Strategy
from alharness.records import CEILING, RANDOM_START, Role
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Kind, Registry
from alharness.study.protocol import Protocol
from alharness.study.request import Request, named

KIND_OF: dict[Role, Kind] = {
    "model": "model",
    "policy": "policy",
    "first": "sampler",
    "sampler": "sampler",
    "augmenter": "augmenter",
}
CEILING_PLUGINS: dict[Role, str] = {"sampler": "random", "augmenter": "none", "policy": "batch"}
"""Whatever the protocol's baseline is, the ceiling trains on each text of the pool once."""


@dataclass(frozen=True)
class Lineup:
    """The plugins that take part, by role."""

    choices: dict[Role, list[Choice]]
    baseline: dict[str, str]
    ceilings: list[tuple[Strategy, Choice]]
    """For each model, the plugins that train it on the whole pool, if that was asked for."""

    @classmethod
    def of(cls, registry: Registry, request: Request, protocol: Protocol) -> Self:
        usual = {"first": RANDOM_START, **protocol.defaults.model_dump()}
        basic = {"first": RANDOM_START, **protocol.baseline.model_dump()}
        choices: dict[Role, list[Choice]] = {}
        baseline: dict[str, str] = {}
        for role, kind in KIND_OF.items():
            defaults = protocol.parameters_for(kind)
            for name in defaults:
                registry.find(kind, name)
            chosen = [
                choose(registry, kind, choice, defaults=defaults, name=label)
                for label, choice in named(getattr(request, role), usual[role])
            ]
            if role in basic:
                choice = choose(registry, kind, basic[role], defaults=defaults)
                baseline[role] = choice.component.label
                chosen = [choice, *chosen] if request.baselines else chosen
            choices[role] = _distinct(role, chosen)
        del baseline["first"]
        _check_start_names(choices["first"])
        _check_needs(choices["policy"], protocol, request)
        check_weights(choices["model"], choices["augmenter"])
        ceilings = _ceilings(registry, choices["model"], protocol) if request.ceiling else []
        return cls(choices, baseline, ceilings)

    def __len__(self) -> int:
        """The number of arms, without the placebos."""
        return math.prod(map(len, self.choices.values())) + len(self.ceilings)

    @property
    def all(self) -> Iterator[Choice]:
        return chain.from_iterable(self.choices.values())

    def crossed(self) -> Iterator[tuple[Strategy, Choice]]:
        """Every strategy with every policy, and after each its placebo, if it needs one."""
        for model, policy, first, sampler, augmenter in product(*self.choices.values()):
            start = None if first.component.label == RANDOM_START else first
            yield Strategy(sampler, augmenter, model, start), policy
            if _needs_placebo(augmenter, model):
                yield Strategy(sampler, augmenter, model, start, copies=True), policy


def _needs_placebo(augmenter: Choice, model: Choice) -> bool:
    """Whether rows that say nothing could change the scores.

    Extra examples can move any model's threshold. Variants share their text's weight, so copies
    change only a model that ignores weights.
    """
    if augmenter.component.is_placebo:
        return False
    return model.component.ignores_weights or hasattr(augmenter.build(), "expand")


def _ceilings(
    registry: Registry, models: Sequence[Choice], protocol: Protocol
) -> list[tuple[Strategy, Choice]]:
    if "f1_remainder" in protocol.metrics:
        raise UsageError("--ceiling labels the whole pool, and leaves nothing for f1_remainder.")
    sampler, augmenter, policy = (
        choose(registry, KIND_OF[role], name) for role, name in CEILING_PLUGINS.items()
    )
    return [(Strategy(sampler, augmenter, model), policy) for model in models]


def _check_start_names(firsts: Sequence[Choice]) -> None:
    for first in (choice.component for choice in firsts):
        if first.label == CEILING or first.label == RANDOM_START != first.name:
            raise UsageError(
                f"Tables have their own use for the name {first.label!r} in the column first. "
                f"Give the sampler {first.name} another."
            )


def _check_needs(policies: Sequence[Choice], protocol: Protocol, request: Request) -> None:
    can_generate = protocol.is_one_against_rest and protocol.prices.generate is not None
    if request.generated is not None and not can_generate:
        raise UsageError("--generated needs a protocol with the keys positive and prices.generate.")
    for policy in policies:
        needs = getattr(policy.build(), "needs", ())
        if "positive" in needs and not protocol.is_one_against_rest:
            raise UsageError(
                f"The {policy} needs a protocol with a positive class, such as skewed."
            )
        if "generated" in needs and request.generated is None:
            raise UsageError(
                f"The {policy} buys written examples: name their file with --generated."
            )


def check_weights(models: Sequence[Choice], augmenters: Sequence[Choice]) -> None:
    for model, augmenter in product(models, augmenters):
        if model.component.ignores_weights and hasattr(augmenter.build(), "expand"):
            raise UsageError(
                f"The {augmenter} gives its examples a share of the weight, but the {model} "
                "ignores weights. Choose a model whose fit uses them."
            )


def check_classes(augmenter: Choice, classes: Sequence[str]) -> None:
    """Let it refuse these classes now, and not once labels have been bought."""
    if check := getattr(augmenter.build(), "check_classes", None):
        check(classes)


def _distinct(role: Role, choices: Sequence[Choice]) -> list[Choice]:
    by_label: dict[str, Choice] = {}
    for choice in choices:
        first = by_label.setdefault(choice.component.label, choice)
        if first.component.fingerprint != choice.component.fingerprint:
            raise UsageError(
                f"Two different {choice.kind}s are both called {choice.component.label}. Rename "
                f"one or, in Python, name them: {role}={{'one': ..., 'other': ...}}."
            )
    return list(by_label.values())
