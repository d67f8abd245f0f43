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


@dataclass(frozen=True, eq=False)
class RankedArm:
    """One arm's results on all the data sets of a ranking."""

    label: str
    """The arm's label, with `#` and a fingerprint if data sets ran different versions of it."""
    comparisons: dict[str, Comparison]
    """Its comparison with the baseline on each data set."""
    mean_rank: float
    """Its mean rank by AULC. It is NaN for a control, or if a data set or seeds are missing."""

    @property
    def arm(self) -> Arm:
        """The arm as it ran on the first of its data sets."""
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
        """Its wins, ties and losses. A comparison that could not be tested is none of them."""
        tested = Counter(each.verdict for each in self.counted.values() if each.is_tested)
        return tested["better"], tested["no evidence"] + tested["equivalent"], tested["worse"]


@dataclass(frozen=True, eq=False)
class Ranking:
    """The arms of the tables that differ only in their data set, in order of mean rank."""

    tables: dict[str, ResultTable]
    """The table of each data set."""
    ranked_on: list[str]
    """The data sets over which ranks are averaged."""
    arms: list[RankedArm]
    names_baseline: bool = False
    """Whether its title names the baseline, since nothing else tells it from another ranking."""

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
    """Group the tables into rankings, and put the one with the most results first."""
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
    return sorted(found, key=lambda ranking: -sum(len(entry.comparisons) for entry in ranking.arms))


def ranking_of(tables: dict[str, ResultTable]) -> Ranking:
    """Rank the arms of these tables, which are given by data set."""
    comparisons = _by_arm(tables)
    ranked = {
        label: fit
        for label, by_dataset in comparisons.items()
        if (fit := {dataset: each for dataset, each in by_dataset.items() if _may_rank(each)})
    }
    datasets, labels = _common_ground(ranked, tables)
    areas = np.array(
        [[ranked[a][d].row.fair_aulc(tables[d].baseline) for d in datasets] for a in labels]
    )
    ranks = {label: _mean_rank(row, areas) for label, row in zip(labels, areas, strict=True)}
    arms = [RankedArm(label, each, ranks.get(label, np.nan)) for label, each in comparisons.items()]

    def order(entry: RankedArm) -> tuple[object, ...]:
        wins, _, losses = entry.tally
        unranked = () if entry.label in ranks else (entry.label not in ranked, losses - wins)
        return ranks.get(entry.label, np.inf), unranked, nearest_baseline_first(entry.arm)

    return Ranking(tables, datasets, sorted(arms, key=order))


def repeated_datasets(tables: Mapping[str, ResultTable]) -> dict[str, str]:
    """Map each data set that repeats another's texts to the one that counts for both."""
    counted: dict[str, DataSummary] = {}
    repeats = {}
    for name, table in sorted(tables.items()):
        if first := next((n for n, d in counted.items() if table.data.shares_texts_with(d)), None):
            repeats[name] = first
        else:
            counted[name] = table.data
    return repeats


def _by_arm(tables: Mapping[str, ResultTable]) -> dict[str, dict[str, Comparison]]:
    """Gather the comparisons by arm and data set. Two versions of a plugin make two arms."""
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
    """Return the data sets that most arms ran on, and the arms that ran on all of those.

    Ranks can only be averaged if they were won against the same arms.
    """
    arms_on = Counter(dataset for by_dataset in comparisons.values() for dataset in by_dataset)
    datasets = sorted(dataset for dataset, arms in arms_on.items() if 2 * arms > len(comparisons))
    repeats = repeated_datasets({dataset: tables[dataset] for dataset in datasets})
    datasets = [dataset for dataset in datasets if dataset not in repeats]
    labels = [label for label in comparisons if set(datasets) <= comparisons[label].keys()]
    return (datasets, labels) if datasets and labels[1:] else ([], [])


def _mean_rank(own: Floats, areas: Floats) -> float:
    """Return an arm's mean rank over the data sets. Tied arms share the mean of their ranks."""
    ahead, level = areas > own + ROUNDING, abs(areas - own) <= ROUNDING
    return float(np.mean(ahead.sum(axis=0) + (level.sum(axis=0) + 1) / 2))
