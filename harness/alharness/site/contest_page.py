"""What the page of one data set and model shows."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

from alharness.analysis.ceiling import ceiling_score
from alharness.analysis.contests import Contender, Contest
from alharness.analysis.standings import Comparison, against_baseline, compare
from alharness.analysis.statistics import Difference
from alharness.registry.discovery import Registry
from alharness.render.styles import Style
from alharness.site import selection
from alharness.site.commands import Commands
from alharness.site.pages import as_number
from alharness.site.parts import Parts, what_parts_add
from alharness.store.files import Provenance

MOST_PAIRED = 20
"""The pairs of more arms fit no screen."""


@dataclass(frozen=True)
class ContestPage:
    contest: Contest
    registry: Registry

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return against_baseline(self.contest)

    @cached_property
    def styles(self) -> dict[Contender, Style]:
        return selection.styles(self.contest, self.featured)

    @cached_property
    def featured(self) -> list[Contender]:
        return selection.featured(self.contest, self.comparisons)

    @property
    def curves(self) -> dict[str, Any]:
        """For the script, in the order of `styles`."""
        contest = self.contest
        ceiling = contest.ceiling and {
            "score": ceiling_score(contest),
            "name": f"ceiling: {ceiling_score(contest):.3f} with every label",
        }
        return {
            "budgets": contest.budgets,
            "spelled": list(map(contest.protocol.spell, contest.budgets)),
            "unit": contest.protocol.unit,
            "ceiling": ceiling,
            "arms": [
                {
                    "score": _curve(zip(*comparison.contender.band, strict=True), ".3f"),
                    "difference": _curve(_differences(comparison), "+.3f"),
                }
                for comparison in self.comparisons
                if comparison.contender in self.styles
            ],
        }

    @cached_property
    def scale(self) -> tuple[float, float]:
        """What the differences in area span, with those intervals that flatten no other."""
        ends = [0, *(x for each in self.comparisons for x in _banded(each, each.area.chosen))]
        return min(ends), max(ends)

    def percent(self, delta: float) -> str:
        """Where a difference in area lies on the table's little bars."""
        low, high = self.scale
        return f"{5 + 90 * (delta - low) / (high - low) if high > low else 50:.1f}%"

    @cached_property
    def parts(self) -> dict[Contender, Parts]:
        return what_parts_add(self.contest)

    @cached_property
    def roles(self) -> list[str]:
        """Those in which some combination differs from the baseline."""
        in_use = {role for parts in self.parts.values() for role in parts}
        return [role for role in self.contest.contenders[0].arm.plugins if role in in_use]

    @cached_property
    def paired(self) -> list[Contender]:
        return list(self.styles)[:MOST_PAIRED]

    @cached_property
    def pairs(self) -> dict[tuple[Contender, Contender | None], Comparison]:
        """By row and column."""
        pairs = compare(self.contest, list(combinations(self.paired, 2)))
        both_ways = (way for each in pairs for way in (each, each.mirrored()))
        return {(each.contender, each.other): each for each in both_ways}

    @cached_property
    def commands(self) -> Commands:
        return Commands(self.registry, self.contest)

    @property
    def environment(self) -> dict[str, list[str]]:
        """The devices, and each library's versions."""
        found: defaultdict[str, list[str]] = defaultdict(list)
        sheets = (contender.runs.sheet for contender in self.contest.contenders)
        for name, value in sorted({pair for sheet in sheets for pair in sheet.environment}):
            found[name].append(value)
        return found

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


Point = tuple[float, float, float]
"""A mean, and the lower and upper end of its band."""


def _curve(points: Iterable[Point], form: str) -> list[list[float | str]]:
    """Each mean is also spelled here, since the script would round what is rounded already."""
    return [[*(round(float(x), 5) for x in point), as_number(point[0], form)] for point in points]


def _differences(comparison: Comparison) -> Iterator[Point]:
    return (_banded(comparison, tests.chosen) for tests in comparison.at_budget)


def _banded(comparison: Comparison, difference: Difference) -> Point:
    delta = 0 if math.isnan(difference.delta) else difference.delta
    arms = filter(None, (comparison.contender, comparison.other))
    if math.isnan(difference.low) or not all(each.has_band for each in arms):
        return delta, delta, delta
    return delta, difference.low, difference.high
