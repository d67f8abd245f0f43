"""What the page of one data set and model shows."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from alharness.registry.discovery import Registry
from alharness.reporting import commands, selection
from alharness.results.contests import Contender, Contest
from alharness.results.standings import Comparison, against_baseline, all_pairs
from alharness.results.stored import Provenance
from alharness.results.styles import Style


@dataclass(frozen=True)
class Grid:
    """The arms of one policy."""

    cells: dict[tuple[str, str], Comparison]

    @property
    def samplers(self) -> list[str]:
        return list(dict.fromkeys(sampler for sampler, _ in self.cells))

    @property
    def augmenters(self) -> list[str]:
        return list(dict.fromkeys(augmenter for _, augmenter in self.cells))


@dataclass(frozen=True)
class ContestPage:
    contest: Contest
    registry: Registry

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return against_baseline(self.contest)

    @cached_property
    def styles(self) -> dict[Contender, Style]:
        return selection.styles(self.contest)

    @cached_property
    def featured(self) -> list[Contender]:
        return selection.featured(self.contest)

    @property
    def curves(self) -> dict[str, Any]:
        """For the script, in the order of `styles`."""

        def rounded(rows: Iterable[Iterable[float]]) -> list[list[float]]:
            return [[round(float(number), 5) for number in row] for row in rows]

        def differences(comparison: Comparison) -> Iterable[tuple[float, float, float]]:
            for each in (tests.chosen for tests in comparison.at_budget):
                delta = 0 if math.isnan(each.delta) else each.delta
                yield (delta,) * 3 if math.isnan(each.low) else (delta, each.low, each.high)

        return {
            "budgets": self.contest.budgets,
            "unit": self.contest.protocol.unit,
            "arms": [
                {
                    "score": rounded(zip(*comparison.contender.band, strict=True)),
                    "difference": rounded(differences(comparison)),
                }
                for comparison in self.comparisons
                if comparison.contender in self.styles
            ],
        }

    @cached_property
    def _scale(self) -> tuple[float, float]:
        areas = [comparison.area.chosen for comparison in self.comparisons]
        ends = [0, *(x for a in areas for x in (a.low, a.delta, a.high) if not math.isnan(x))]
        return min(ends), max(ends)

    def percent(self, delta: float) -> str:
        """Where a difference in area lies on the table's little bars."""
        low, high = self._scale
        return f"{5 + 90 * (delta - low) / (high - low) if high > low else 50:.1f}%"

    @property
    def grids(self) -> dict[str, Grid]:
        """By policy. The baseline's row and column come first, and the others by rank."""
        cells: defaultdict[str, dict[tuple[str, str], Comparison]] = defaultdict(dict)
        for comparison in sorted(
            self.comparisons, key=lambda comparison: comparison.verdict != "baseline"
        ):
            arm = comparison.contender.arm
            sampler = (f"{arm.first.label} then " if arm.first else "") + arm.sampler.label
            cells[arm.policy.label][sampler, arm.plugins["augmenter"]] = comparison
        return {policy: Grid(grid) for policy, grid in cells.items()}

    @cached_property
    def pairs(self) -> dict[tuple[Contender, Contender | None], Comparison]:
        """By row and column."""
        both_ways = (way for each in all_pairs(self.contest) for way in (each, each.mirrored()))
        return {(each.contender, each.other): each for each in both_ways}

    @property
    def commands(self) -> list[str]:
        return commands.commands(self.registry, self.contest)

    @property
    def needs(self) -> list[str]:
        return list(commands.needs(self.registry, self.contest))

    @property
    def environment(self) -> dict[str, list[str]]:
        """The devices, and each library's versions."""
        found: defaultdict[str, set[str]] = defaultdict(set)
        for record in (r for contender in self.contest.contenders for r in contender.runs.records):
            for name, value in {"device": record.device, **record.packages}.items():
                found[name].add(value)
        return {name: sorted(values) for name, values in found.items()}

    @property
    def origins(self) -> dict[tuple[str | None, ...], list[str]]:
        """The plugins' names, by distribution, version and source."""
        names: defaultdict[tuple[str | None, ...], set[str]] = defaultdict(set)
        for contender in self.contest.contenders:
            for plugin in self._provenance(contender):
                names[plugin.distribution, plugin.version, plugin.source].add(plugin.name)
        return {origin: sorted(each) for origin, each in names.items()}

    def _provenance(self, contender: Contender) -> Iterable[Provenance]:
        return contender.runs.plugins or [
            Provenance(
                kind=role, name=p.name, distribution=p.distribution, version=p.version, source=None
            )
            for role, p in contender.arm.components.items()
        ]
