"""The verdict across data sets: one test per arm, in which each data set counts once.

docs/decisions.md gives the reasons for the choice of test.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from alharness.api import Floats
from alharness.notices import listed_arms
from alharness.results.ranking import Place, Ranking
from alharness.results.standings import Comparison, Verdict, compare
from alharness.results.statistics import ALPHA, Difference, holm, paired

FEWEST_DATASETS = 3

RULE = (
    "Δ AULC is the mean over the data sets of an arm's difference from the baseline, and each data "
    f"set counts once in its test, which takes at least {FEWEST_DATASETS}. That is Wilcoxon's "
    "signed-rank test where there are enough for it to find anything, and else the t-test."
)

Test = Literal["wilcoxon", "t"]


@dataclass(frozen=True)
class Overall:
    """One arm against the baseline, in general."""

    place: Place
    datasets: list[str]
    """Those that the test counts."""
    difference: Difference
    """The mean with its t-interval, and the p of `test`."""
    test: Test | None
    p_holm: float
    verdict: Verdict


def across_datasets(ranking: Ranking) -> list[Overall]:
    """One for each of the ranking's places, in their order."""
    samples = [_sample(place) for place in ranking.places]
    arms = sum(len(sample) >= FEWEST_DATASETS for sample in samples)
    tests = [choose_test(len(sample), arms) for sample in samples]
    differences = [
        mean_difference(_deltas(sample.values()), test)
        for sample, test in zip(samples, tests, strict=True)
    ]
    corrected = holm(np.array([difference.p for difference in differences])).tolist()
    overalls = zip(ranking.places, samples, differences, tests, corrected, strict=True)
    return [
        Overall(place, list(sample), found, test, p, _verdict(place, sample, found, test, p))
        for place, sample, found, test, p in overalls
    ]


def choose_test(datasets: int, arms: int) -> Test | None:
    """By the counts alone, never by the scores. Wilcoxon's p cannot fall below 2 / 2^datasets."""
    if datasets < FEWEST_DATASETS:
        return None
    return "wilcoxon" if 2 / 2**datasets < ALPHA / arms else "t"


def mean_difference(deltas: Floats, test: Test | None) -> Difference:
    """From an arm's difference on each data set."""
    difference = paired(deltas)
    if test == "wilcoxon" and deltas.any():
        from scipy.stats import wilcoxon  # It takes half a second to import.

        return replace(difference, p=float(wilcoxon(deltas).pvalue))
    return difference if test else Difference(difference.delta)


def conclusion(overalls: Sequence[Overall]) -> str:
    """The verdicts in words."""
    baseline = next((each.place.arm.label for each in overalls if each.place.is_baseline), None)
    if baseline is None:
        return "No verdict across data sets: the baseline has not run."
    if all(math.isnan(each.p_holm) for each in overalls):
        return (
            f"No verdict across data sets: it takes an arm that ran beside {baseline} on at least "
            f"{FEWEST_DATASETS}."
        )
    claims: dict[Verdict, str] = {
        "better": f"better than {baseline} in general",
        "worse": f"worse than {baseline} in general",
        "equivalent": f"equivalent to {baseline} on average",
    }
    sentences = [
        f"{listed_arms(labels, 'and')} {'are' if labels[1:] else 'is'} {claim}."
        for verdict, claim in claims.items()
        if (labels := _labels(overalls, verdict))
    ]
    if labels := _labels(overalls, "no evidence"):
        which = listed_arms(labels, "or", other=bool(sentences))
        sentences.append(f"There is no evidence that {which} differs from {baseline} in general.")
    return f"Verdict, across data sets: {' '.join(sentences) or 'none.'}"


def _sample(place: Place) -> dict[str, Comparison]:
    """By data set. The same texts under a second name are no second data set."""
    distinct: dict[str, tuple[str, Comparison]] = {}
    for name, comparison in place.comparisons.items():
        if not math.isnan(comparison.area.chosen.delta):
            distinct.setdefault(comparison.contender.arm.dataset.fingerprint, (name, comparison))
    return dict(distinct.values())


def _deltas(comparisons: Iterable[Comparison]) -> Floats:
    return np.array([comparison.area.chosen.delta for comparison in comparisons])


def _verdict(
    place: Place,
    sample: dict[str, Comparison],
    difference: Difference,
    test: Test | None,
    p_holm: float,
) -> Verdict:
    if place.is_baseline:
        return "baseline"
    if math.isnan(p_holm):
        return "no verdict"
    bound = min(comparison.contest.protocol.negligible for comparison in sample.values())
    if -bound <= difference.low and difference.high <= bound:
        return "equivalent"
    # One great loss can outweigh many small wins, and then neither word is true.
    if not p_holm < ALPHA or difference.delta * np.median(_deltas(sample.values())) <= 0:
        return "no evidence"
    is_better = difference.delta > 0
    wins = [each if is_better else each.mirrored() for each in sample.values()]
    return _unless_copies(wins, test) or ("better" if is_better else "worse")


def _unless_copies(wins: Sequence[Comparison], test: Test | None) -> Verdict | None:
    """As on one data set, an augmenter that more rows alone would help must also beat copies."""
    if not any(win.may_owe_to_copies for win in wins):
        return None
    against_copies = []
    for win in wins:
        copies = win.contest.copies_for(win.contender)
        if copies is None or copies is win.contender or not copies.samples:
            return "no verdict"
        against_copies += compare(win.contest, [(win.contender, copies)])
    found = mean_difference(_deltas(against_copies), test)
    return None if found.p < ALPHA and found.delta > 0 else "no evidence"


def _labels(overalls: Sequence[Overall], verdict: Verdict) -> list[str]:
    return [each.place.label for each in overalls if each.verdict == verdict]
