"""Ranks arms across data sets."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from alharness.api import Floats
from alharness.records import Arm
from alharness.results.contests import Contest, tie_break
from alharness.results.standings import Comparison, against_baseline
from alharness.results.statistics import ROUNDING


@dataclass(frozen=True)
class Place:
    comparisons: dict[str, Comparison]
    """Against the baseline, by data set."""
    mean_rank: float
    """NaN for an arm that lacks one of the ranked data sets."""

    @property
    def arm(self) -> Arm:
        """As it ran on the first of its data sets."""
        return next(iter(self.comparisons.values())).contender.arm

    @property
    def is_baseline(self) -> bool:
        return any(comparison.verdict == "baseline" for comparison in self.comparisons.values())

    @property
    def tally(self) -> tuple[int, int, int]:
        """Wins, ties and losses. A comparison that could not be tested is none of them."""
        tested = Counter(m.verdict for m in self.comparisons.values() if m.is_tested)
        return tested["better"], tested["no evidence"] + tested["equivalent"], tested["worse"]


@dataclass(frozen=True)
class Ranking:
    """The contests of one model, protocol and metric."""

    contests: dict[str, Contest]
    """By data set."""
    ranked_on: list[str]
    places: list[Place]

    @property
    def title(self) -> str:
        first = next(iter(self.contests.values()))
        return f"{first.setting.model}, protocol {first.setting.protocol}: {first.metric_name}"


def rankings(contests: Sequence[Contest]) -> list[Ranking]:
    """The one with the most results first."""
    groups: defaultdict[tuple[str, ...], dict[str, Contest]] = defaultdict(dict)
    for contest in contests:
        setting = contest.setting
        groups[setting.model, setting.protocol, contest.metric][setting.dataset] = contest
    found = [_ranking(group) for group in groups.values()]
    return sorted(
        found, key=lambda ranking: -sum(len(place.comparisons) for place in ranking.places)
    )


def _ranking(contests: dict[str, Contest]) -> Ranking:
    comparisons: defaultdict[str, dict[str, Comparison]] = defaultdict(dict)
    for dataset, contest in contests.items():
        for comparison in against_baseline(contest):
            if comparison.contender.samples:
                comparisons[comparison.contender.arm.label][dataset] = comparison
    datasets, labels = _common_ground(comparisons)
    areas = np.array([[comparisons[a][d].contender.areas.mean() for d in datasets] for a in labels])
    ranks = {label: _mean_rank(row, areas) for label, row in zip(labels, areas, strict=True)}
    places = [Place(comparisons[label], ranks.get(label, np.nan)) for label in comparisons]
    places.sort(key=lambda place: (ranks.get(place.arm.label, np.inf), tie_break(place.arm)))
    return Ranking(contests, datasets, places)


def _common_ground(
    comparisons: Mapping[str, Mapping[str, Comparison]],
) -> tuple[list[str], list[str]]:
    """The data sets that most arms ran on, and the arms that ran on all of those.

    Ranks in different fields cannot be averaged.
    """
    arms_on = Counter(dataset for by_dataset in comparisons.values() for dataset in by_dataset)
    datasets = sorted(dataset for dataset, arms in arms_on.items() if 2 * arms > len(comparisons))
    labels = [label for label in comparisons if set(datasets) <= comparisons[label].keys()]
    return (datasets, labels) if datasets and labels[1:] else ([], [])


def _mean_rank(own: Floats, field: Floats) -> float:
    """Tied arms share the mean of their ranks."""
    ahead, level = field > own + ROUNDING, abs(field - own) <= ROUNDING
    return float(np.mean(ahead.sum(axis=0) + (level.sum(axis=0) + 1) / 2))
