"""The verdict across data sets: one test per arm, in which each data set counts once.

docs/decisions.md gives the reasons for the choice of test.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from alharness.analysis.comparisons import Comparison, Verdict, unless_beaten
from alharness.analysis.ranking import RankedArm, Ranking
from alharness.analysis.statistics import ALPHA, Difference, paired, signed_rank_p, with_holm
from alharness.api import Floats

FEWEST_DATASETS = 3


Test = Literal["wilcoxon", "t"]


@dataclass(frozen=True)
class OverallTest:
    """The test of one arm against the baseline, across data sets."""

    ranked: RankedArm
    datasets: list[str]
    """The data sets that count in the test."""
    difference: Difference
    """The mean difference in AULC with its t-interval, and the p that `test` gives."""
    test: Test | None
    p_holm: float
    verdict: Verdict


def across_datasets(ranking: Ranking) -> list[OverallTest]:
    """Test each arm of the ranking against the baseline, in the ranking's order."""
    samples = [_sample(ranked) for ranked in ranking.arms]
    arms = sum(len(sample) >= FEWEST_DATASETS for sample in samples)
    tests = [choose_test(len(sample), arms) for sample in samples]
    differences = [
        mean_difference(_deltas(sample.values()), test)
        for sample, test in zip(samples, tests, strict=True)
    ]
    corrected = with_holm(differences)
    placebo_tests = list(map(_against_placebo, samples, differences, tests))
    against_placebos = with_holm([found or Difference() for found in placebo_tests])
    overalls = []
    for index, (ranked, sample) in enumerate(zip(ranking.arms, samples, strict=True)):
        against_placebo = against_placebos[index] if placebo_tests[index] else None
        verdict = _verdict(ranked, sample, corrected[index], against_placebo)
        overalls.append(
            OverallTest(
                ranked, list(sample), differences[index], tests[index], corrected[index].p, verdict
            )
        )
    return overalls


def choose_test(datasets: int, arms: int) -> Test | None:
    """Choose the test by the numbers of data sets and arms alone, never by the scores.

    Wilcoxon's p cannot fall below 2 / 2^datasets, so with few data sets it could find nothing.
    """
    if datasets < FEWEST_DATASETS:
        return None
    return "wilcoxon" if 2 / 2**datasets < ALPHA / arms else "t"


def mean_difference(deltas: Floats, test: Test | None) -> Difference:
    """Test the mean of an arm's differences from the baseline, one for each data set."""
    difference = paired(deltas)
    if test == "wilcoxon":
        return replace(difference, p=signed_rank_p(deltas))
    return difference if test else Difference(difference.delta)


def _sample(ranked: RankedArm) -> dict[str, Comparison]:
    """Return, by data set, the arm's comparisons that count and have a difference."""
    return {
        name: comparison
        for name, comparison in ranked.counted.items()
        if not math.isnan(comparison.area.chosen.delta)
    }


def _deltas(comparisons: Iterable[Comparison]) -> Floats:
    return np.array([comparison.area.chosen.delta for comparison in comparisons])


def _verdict(
    ranked: RankedArm,
    sample: dict[str, Comparison],
    difference: Difference,
    against_placebo: Difference | None,
) -> Verdict:
    """Give the verdict from two differences whose p-values are already corrected."""
    if ranked.is_baseline:
        return "baseline"
    if math.isnan(difference.p):
        return "no verdict"
    bound = min(comparison.table.protocol.negligible for comparison in sample.values())
    if difference.is_within(bound):
        return "equivalent"
    # One great loss can outweigh many small wins, and then neither word is true.
    if not difference.p < ALPHA or difference.delta * np.median(_deltas(sample.values())) <= 0:
        return "no evidence"
    if against_placebo and (instead := unless_beaten(against_placebo)):
        return instead
    return "better" if difference.delta > 0 else "worse"


def _against_placebo(
    sample: dict[str, Comparison], difference: Difference, test: Test | None
) -> Difference | None:
    """Test the arm that is ahead against its placebo, or return None if it needs none."""
    wins = [each if difference.delta > 0 else each.mirrored() for each in sample.values()]
    gaps = np.array([win.against_placebo.delta for win in wins if win.must_beat_placebo])
    if np.isnan(gaps).any():
        return Difference()
    if len(gaps) < len(wins):  # The others need no placebo, or their tables say that they lack it.
        test = choose_test(len(gaps), arms=1)
    return mean_difference(gaps, test) if test else None
