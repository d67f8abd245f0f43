"""Ranks arms across data sets."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alharness.analysis.comparisons import Comparison
from alharness.analysis.statistics import ROUNDING
from alharness.analysis.table import ResultTable, nearest_baseline_first
from alharness.api import Floats
from alharness.records import Arm, DataSummary, digest


@dataclass(frozen=True)
class RankedArm:
    label: str
    """The arm's, with `#` and a fingerprint where data sets ran other versions of it."""
    comparisons: dict[str, Comparison]
    """Against the baseline, by data set."""
    mean_rank: float
    """NaN for an arm that is a control, or lacks one of the ranked data sets or its seeds."""

    @property
    def arm(self) -> Arm:
        """As it ran on the first of its data sets."""
        return next(iter(self.comparisons.values())).row.arm

    @property
    def is_baseline(self) -> bool:
        return any(comparison.verdict == "baseline" for comparison in self.comparisons.values())

    @property
    def is_control(self) -> bool:
        return next(iter(self.comparisons.values())).row.is_control

    @cached_property
    def counted(self) -> dict[str, Comparison]:
        """Its comparisons without those on a data set that repeats the texts of another."""
        repeats = repeated_datasets({n: each.table for n, each in self.comparisons.items()})
        return {name: each for name, each in self.comparisons.items() if name not in repeats}

    @property
    def tally(self) -> tuple[int, int, int]:
        """Wins, ties and losses. A comparison that could not be tested is none of them."""
        tested = Counter(m.verdict for m in self.counted.values() if m.is_tested)
        return tested["better"], tested["no evidence"] + tested["equivalent"], tested["worse"]


@dataclass(frozen=True)
class Ranking:
    """The tables of one model, protocol, metric and baseline."""

    tables: dict[str, ResultTable]
    """By data set."""
    ranked_on: list[str]
    places: list[RankedArm]
    names_baseline: bool = False
    """Whether only its baseline tells it from another ranking."""

    @property
    def first(self) -> ResultTable:
        return next(iter(self.tables.values()))

    @property
    def title(self) -> str:
        first = self.first
        against = f" against {first.baseline_label}" if self.names_baseline else ""
        setting = f"{first.setting.learner}, protocol {first.setting.protocol}"
        return f"{setting}: {first.metric_name}{against}"


def rankings(tables: Sequence[ResultTable]) -> list[Ranking]:
    """The one with the most results first."""
    groups: defaultdict[tuple[str, ...], dict[str, ResultTable]] = defaultdict(dict)
    for table in tables:
        setting = table.setting
        alike = setting.learner, setting.protocol, table.metric, table.baseline_label
        groups[alike][setting.dataset] = table
    baselines = Counter(alike[:-1] for alike in groups)
    found = [
        replace(ranking_of(group), names_baseline=baselines[alike[:-1]] > 1)
        for alike, group in groups.items()
    ]
    return sorted(
        found, key=lambda ranking: -sum(len(place.comparisons) for place in ranking.places)
    )


def ranking_of(tables: dict[str, ResultTable]) -> Ranking:
    comparisons = _by_arm(tables)
    ranked = {
        label: fit
        for label, by_dataset in comparisons.items()
        if (fit := {dataset: each for dataset, each in by_dataset.items() if _may_rank(each)})
    }
    datasets, labels = _common_ground(ranked, tables)
    areas = np.array([[ranked[a][d].row.aulc for d in datasets] for a in labels])
    ranks = {label: _mean_rank(row, areas) for label, row in zip(labels, areas, strict=True)}
    places = [
        RankedArm(label, each, ranks.get(label, np.nan)) for label, each in comparisons.items()
    ]

    def order(place: RankedArm) -> tuple[object, ...]:
        wins, _, losses = place.tally
        unranked = () if place.label in ranks else (place.label not in ranked, losses - wins)
        return ranks.get(place.label, np.inf), unranked, nearest_baseline_first(place.arm)

    return Ranking(tables, datasets, sorted(places, key=order))


def repeated_datasets(tables: Mapping[str, ResultTable]) -> dict[str, str]:
    """For each data set that shares its texts with one before it by name, the one that counts."""
    counted: dict[str, DataSummary] = {}
    repeats = {}
    for name, table in sorted(tables.items()):
        if first := next((n for n, d in counted.items() if table.data.shares_texts_with(d)), None):
            repeats[name] = first
        else:
            counted[name] = table.data
    return repeats


def _by_arm(tables: Mapping[str, ResultTable]) -> dict[str, dict[str, Comparison]]:
    """By label and data set. Two versions of a plugin make two arms."""
    versions: defaultdict[str, defaultdict[str, dict[str, Comparison]]]
    versions = defaultdict(lambda: defaultdict(dict))
    for dataset, table in tables.items():
        for comparison in table.comparisons:
            if comparison.row.samples:
                arm = comparison.row.arm
                version = digest([plugin.fingerprint for plugin in arm.components.values()])
                versions[arm.label][version][dataset] = comparison
    return {
        label if len(by_version) == 1 else f"{label}#{version[:6]}": by_dataset
        for label, by_version in versions.items()
        for version, by_dataset in by_version.items()
    }


def _may_rank(comparison: Comparison) -> bool:
    row = comparison.row
    is_method = not row.is_control or row is comparison.other
    return is_method and not comparison.table.is_short_of_seeds(row)


def _common_ground(
    comparisons: Mapping[str, Mapping[str, Comparison]], tables: Mapping[str, ResultTable]
) -> tuple[list[str], list[str]]:
    """The data sets that most arms ran on, and the arms that ran on all of those.

    Ranks in different areass cannot be averaged.
    """
    arms_on = Counter(dataset for by_dataset in comparisons.values() for dataset in by_dataset)
    datasets = sorted(dataset for dataset, arms in arms_on.items() if 2 * arms > len(comparisons))
    repeats = repeated_datasets({dataset: tables[dataset] for dataset in datasets})
    datasets = [dataset for dataset in datasets if dataset not in repeats]
    labels = [label for label in comparisons if set(datasets) <= comparisons[label].keys()]
    return (datasets, labels) if datasets and labels[1:] else ([], [])


def _mean_rank(own: Floats, areas: Floats) -> float:
    """Tied arms share the mean of their ranks."""
    ahead, level = areas > own + ROUNDING, abs(areas - own) <= ROUNDING
    return float(np.mean(ahead.sum(axis=0) + (level.sum(axis=0) + 1) / 2))
