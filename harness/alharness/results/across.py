"""The verdict across data sets: one test per arm, in which each data set counts once.

It is a t-test on the data sets' differences in AULC. docs/decisions.md gives the reasons.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alharness.notices import listed
from alharness.results.ranking import Place, Ranking
from alharness.results.standings import Comparison, Verdict, compare
from alharness.results.statistics import ALPHA, Difference, holm, paired

FEWEST_DATASETS = 3

RULE = (
    "Δ AULC is the mean over the data sets of an arm's difference from the baseline. p Holm comes "
    f"from a t-test in which each data set counts once, and takes at least {FEWEST_DATASETS}."
)

_MOST_NAMED = 6


@dataclass(frozen=True)
class Overall:
    """One arm against the baseline, in general."""

    place: Place
    datasets: list[str]
    """Those that the test counts."""
    difference: Difference
    p_holm: float
    verdict: Verdict


def across_datasets(ranking: Ranking) -> list[Overall]:
    """One for each of the ranking's places, in their order."""
    samples = [_sample(place) for place in ranking.places]
    differences = [_test(list(sample.values())) for sample in samples]
    corrected = holm(np.array([difference.p for difference in differences])).tolist()
    return [
        Overall(place, list(sample), difference, p, _verdict(place, sample, difference, p))
        for place, sample, difference, p in zip(
            ranking.places, samples, differences, corrected, strict=True
        )
    ]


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
    claims = {
        "better": f"better than {baseline} in general",
        "worse": f"worse than {baseline} in general",
        "equivalent": f"equivalent to {baseline} on average",
    }
    sentences = [
        f"{_named(labels, 'and')} {'are' if labels[1:] else 'is'} {claim}."
        for verdict, claim in claims.items()
        if (labels := _labels(overalls, verdict))
    ]
    if labels := _labels(overalls, "no evidence"):
        which = _named(labels, "or")
        sentences.append(f"There is no evidence that {which} differs from {baseline} in general.")
    return f"Verdict, across data sets: {' '.join(sentences) or 'none.'}"


def _sample(place: Place) -> dict[str, Comparison]:
    """By data set. The same texts under a second name are no second data set."""
    distinct: dict[str, tuple[str, Comparison]] = {}
    for name, comparison in place.comparisons.items():
        if not math.isnan(comparison.area.chosen.delta):
            distinct.setdefault(comparison.contender.arm.dataset.fingerprint, (name, comparison))
    return dict(distinct.values())


def _test(comparisons: Sequence[Comparison]) -> Difference:
    test = paired(np.array([comparison.area.chosen.delta for comparison in comparisons]))
    return test if len(comparisons) >= FEWEST_DATASETS else Difference(test.delta)


def _verdict(
    place: Place, sample: dict[str, Comparison], difference: Difference, p_holm: float
) -> Verdict:
    if place.is_baseline:
        return "baseline"
    if math.isnan(p_holm):
        return "no verdict"
    bound = min(comparison.contest.protocol.negligible for comparison in sample.values())
    if -bound <= difference.low and difference.high <= bound:
        return "equivalent"
    if not p_holm < ALPHA:
        return "no evidence"
    is_better = difference.delta > 0
    wins = [each if is_better else each.mirrored() for each in sample.values()]
    return _unless_copies(wins) or ("better" if is_better else "worse")


def _unless_copies(wins: Sequence[Comparison]) -> Verdict | None:
    """As on one data set, an augmenter that more rows alone would help must also beat copies."""
    if not any(win.may_owe_to_copies for win in wins):
        return None
    against_copies = []
    for win in wins:
        copies = win.contest.copies_for(win.contender)
        if copies is None or copies is win.contender or not copies.samples:
            return "no verdict"
        against_copies += compare(win.contest, [(win.contender, copies)])
    test = _test(against_copies)
    return None if test.p < ALPHA and test.delta > 0 else "no evidence"


def _labels(overalls: Sequence[Overall], verdict: Verdict) -> list[str]:
    return [each.place.label for each in overalls if each.verdict == verdict]


def _named(labels: Sequence[str], conjunction: str) -> str:
    if len(labels) > _MOST_NAMED:
        return f"{'any of ' * (conjunction == 'or')}{len(labels)} arms"
    return listed(labels, conjunction)
