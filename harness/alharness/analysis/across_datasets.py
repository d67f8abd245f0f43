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
    """One arm against the baseline, in general."""

    place: RankedArm
    datasets: list[str]
    """Those that the test counts."""
    difference: Difference
    """The mean with its t-interval, and the p of `test`."""
    test: Test | None
    p_holm: float
    verdict: Verdict


def across_datasets(ranking: Ranking) -> list[OverallTest]:
    """One for each of the ranking's places, in their order."""
    samples = [_sample(place) for place in ranking.places]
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
    for index, (place, sample) in enumerate(zip(ranking.places, samples, strict=True)):
        against_placebo = against_placebos[index] if placebo_tests[index] else None
        verdict = _verdict(place, sample, corrected[index], against_placebo)
        overalls.append(
            OverallTest(
                place, list(sample), differences[index], tests[index], corrected[index].p, verdict
            )
        )
    return overalls


def choose_test(datasets: int, arms: int) -> Test | None:
    """By the counts alone, never by the scores. Wilcoxon's p cannot fall below 2 / 2^datasets."""
    if datasets < FEWEST_DATASETS:
        return None
    return "wilcoxon" if 2 / 2**datasets < ALPHA / arms else "t"


def mean_difference(deltas: Floats, test: Test | None) -> Difference:
    """From an arm's difference on each data set."""
    difference = paired(deltas)
    if test == "wilcoxon":
        return replace(difference, p=signed_rank_p(deltas))
    return difference if test else Difference(difference.delta)


def _sample(place: RankedArm) -> dict[str, Comparison]:
    """By data set, the comparisons that count and have a difference."""
    return {
        name: comparison
        for name, comparison in place.counted.items()
        if not math.isnan(comparison.area.chosen.delta)
    }


def _deltas(comparisons: Iterable[Comparison]) -> Floats:
    return np.array([comparison.area.chosen.delta for comparison in comparisons])


def _verdict(
    place: RankedArm,
    sample: dict[str, Comparison],
    difference: Difference,
    against_placebo: Difference | None,
) -> Verdict:
    """Both differences come with their corrected p."""
    if place.is_baseline:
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
    """Whichever arm is ahead against its placebo, or None if it need not beat one."""
    wins = [each if difference.delta > 0 else each.mirrored() for each in sample.values()]
    gaps = np.array([win.against_placebo.delta for win in wins if win.must_beat_placebo])
    if np.isnan(gaps).any():
        return Difference()
    if len(gaps) < len(wins):  # The others need no placebo, or their tables say that they lack it.
        test = choose_test(len(gaps), arms=1)
    return mean_difference(gaps, test) if test else None
