"""Crosses the plugins that a grid names into its arms."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

from alharness.errors import UsageError
from alharness.loop.learner import Plugins
from alharness.records import CEILING
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Registry
from alharness.roles import ROLES, Role, is_absent
from alharness.study.checks import check_labellers, check_needs, check_weights, needs_assistant
from alharness.study.options import Grid
from alharness.study.protocol import Protocol

CEILING_PLUGINS: dict[Role, str] = {"sampler": "random", "augmenter": "none", "policy": "batch"}
"""What the ceiling's record has in these roles, whatever the protocol's baseline is."""


class Combination(NamedTuple):
    """An arm before it has a data set."""

    plugins: Plugins
    is_placebo: bool = False
    is_ceiling: bool = False


@dataclass(frozen=True)
class GridPlugins:
    """The plugins that take part in a grid under one protocol."""

    by_role: dict[Role, list[Choice]]
    baseline: dict[str, str]
    """The labels of the plugins that the protocol names as its baseline."""
    ceiling: Plugins | None
    """The ceiling's plugins in the roles that a table compares, if the grid asks for one."""

    @classmethod
    def of(cls, registry: Registry, grid: Grid, protocol: Protocol) -> Self:
        """Find and check every plugin that the grid names, and add the baseline's."""
        by_role: dict[Role, list[Choice]] = {}
        baseline = {}
        for role, rules in ROLES.items():
            with grid.naming(role):
                chosen = _chosen(registry, grid, protocol, role)
                if rules.is_compared:
                    name = getattr(protocol.baseline, role, rules.default)
                    plain = _choose(registry, protocol, role, name)
                    if not rules.is_optional:
                        baseline[str(role)] = plain.component.label
                    if grid.options.get("baselines", True):
                        chosen.insert(0, plain)
                by_role[role] = _distinct(role, chosen)
        with grid.naming("policy"):
            for policy in by_role["policy"]:
                check_needs(policy, protocol, has_generated="generated" in grid.options)
        with grid.naming("augmenter"):
            check_weights(by_role["model"], by_role["augmenter"])
        check_labellers(by_role, grid)
        with grid.naming("ceiling"):
            ceiling = _ceiling(registry, protocol) if grid.options.get("ceiling") else None
        return cls(by_role, baseline, ceiling)

    def __len__(self) -> int:
        """The number of arms, without the placebos and ceilings."""
        return math.prod(map(len, self.by_role.values()))

    def combinations(self) -> Iterator[Combination]:
        """Each combination, followed by its placebo if it needs one, and last the ceilings."""
        for plugins in self._crossed(ROLES):
            if "assistant" not in plugins and any(map(needs_assistant, plugins.values())):
                continue
            yield Combination(plugins)
            if _needs_placebo(plugins["augmenter"], plugins["model"]):
                yield Combination(plugins, is_placebo=True)
        if self.ceiling:
            for plugins in self._crossed(role for role in ROLES if not ROLES[role].is_compared):
                yield Combination({**plugins, **self.ceiling}, is_ceiling=True)

    def _crossed(self, roles: Iterable[Role]) -> Iterator[Plugins]:
        by_role = {role: self.by_role[role] for role in roles}
        for choices in product(*by_role.values()):
            yield {
                role: choice
                for role, choice in zip(by_role, choices, strict=True)
                if not is_absent(role, choice.component.label)
            }


def _chosen(registry: Registry, grid: Grid, protocol: Protocol, role: Role) -> list[Choice]:
    rules = ROLES[role]
    for name in protocol.parameters_for(rules.kind):
        registry.find(rules.kind, name)
    given = grid.chosen(role, getattr(protocol.defaults, role, rules.default))
    return [_choose(registry, protocol, role, choice, name) for name, choice in given]


def _choose(
    registry: Registry, protocol: Protocol, role: Role, given: object, name: str | None = None
) -> Choice:
    kind = ROLES[role].kind
    choice = choose(registry, kind, given, defaults=protocol.parameters_for(kind), name=name)
    plugin = choice.component
    poses_as_default = is_absent(role, plugin.label) and plugin.name != plugin.label
    if poses_as_default or (role, plugin.label) == ("first", CEILING):
        raise UsageError(
            f"Tables have their own use for the name {plugin.label!r} in the column {role}. "
            f"Give the {kind} {plugin.name} another."
        )
    return choice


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


def _needs_placebo(augmenter: Choice, model: Choice) -> bool:
    """Whether rows that say nothing could change the scores.

    Extra examples can move any model's threshold. Variants share their text's weight, so copies
    change only a model that ignores weights.
    """
    if augmenter.component.is_placebo:
        return False
    return model.component.ignores_weights or hasattr(augmenter.build(), "expand")


def _ceiling(registry: Registry, protocol: Protocol) -> Plugins:
    if "f1_remainder" in protocol.metrics:
        raise UsageError("--ceiling labels the whole pool, and leaves nothing for f1_remainder.")
    return {role: choose(registry, ROLES[role].kind, n) for role, n in CEILING_PLUGINS.items()}
