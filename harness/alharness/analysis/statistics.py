"""Tests and summaries of scores. docs/statistics.md gives the reasons."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import nctdtrinc, ndtr, stdtr, stdtrit

from alharness.api import Floats

ALPHA = 0.05
POWER = 0.8
MOST_SEEDS = 10_000
_RESAMPLES = 2000
ROUNDING = 1e-9
"""Scores closer than this are equal."""


@dataclass(frozen=True)
class Noise:
    """How much the samples behind a difference vary: two for Welch's test, one for the paired."""

    variances: tuple[float, ...]
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, *samples: Floats) -> Self:
        return cls(tuple(float(s.var(ddof=1)) for s in samples), tuple(map(len, samples)))

    @property
    def error(self) -> float:
        """The standard error of the difference."""
        return math.sqrt(sum(v / n for v, n in zip(self.variances, self.sizes, strict=True)))

    @property
    def freedom(self) -> float:
        """The degrees of freedom by Welch and Satterthwaite, which are n − 1 for one sample."""
        terms = zip(self.variances, self.sizes, strict=True)
        spread = sum((v / n) ** 2 / (n - 1) for v, n in terms)
        return self.error**4 / spread if spread else 1

    def detectable(self, alpha: float) -> float:
        """Return the true difference that a test at this level finds with chance `POWER`."""
        critical = stdtrit(self.freedom, 1 - alpha / 2)
        return float(nctdtrinc(self.freedom, 1 - POWER, critical)) * self.error

    def seeds_to_detect(self, delta: float, alpha: float) -> float:
        """Return the fewest seeds per arm that detect `delta`, or inf past `MOST_SEEDS`."""

        def suffice(seeds: int) -> bool:
            return replace(self, sizes=(seeds,) * len(self.sizes)).detectable(alpha) < abs(delta)

        seeds = bisect_left(range(MOST_SEEDS + 1), True, lo=2, key=suffice)
        return seeds if seeds <= MOST_SEEDS else math.inf


@dataclass(frozen=True)
class Difference:
    """A difference of means with its 95% interval and two-sided p. NaN where there is none."""

    delta: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    noise: Noise | None = None

    def __neg__(self) -> "Difference":
        return replace(self, delta=0 - self.delta, low=-self.high, high=-self.low)

    def is_within(self, bound: float) -> bool:
        """Tell whether the whole interval lies no further than this from 0."""
        return -bound <= self.low and self.high <= bound


@dataclass(frozen=True)
class Summary:
    mean: float = math.nan
    max: float = math.nan
    std: float = math.nan


def summarise(scores: Floats) -> Summary:
    if not len(scores):
        return Summary()
    std = float(scores.std(ddof=1)) if len(scores) > 1 else math.nan
    return Summary(float(scores.mean()), float(scores.max()), std)


def welch(sample: Floats, other: Floats) -> Difference:
    """Test the difference between the means of two independent samples."""
    if not len(sample) or not len(other):
        return Difference()
    delta = float(sample.mean() - other.mean())
    if min(len(sample), len(other)) < 2:
        return Difference(delta)
    return _t_test(delta, Noise.of(sample, other))


def paired(differences: Floats) -> Difference:
    """Test whether the mean of the seeds' differences between two arms is 0."""
    if len(differences) < 2:
        return Difference(*differences.tolist())
    return _t_test(float(differences.mean()), Noise.of(differences))


def _t_test(delta: float, noise: Noise) -> Difference:
    delta = 0.0 if abs(delta) < ROUNDING else delta
    error, freedom = noise.error, noise.freedom
    if delta and error < ROUNDING:  # The seeds repeat one run, and one run is no sample.
        return Difference(delta)
    reach = float(stdtrit(freedom, 1 - ALPHA / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(delta) / max(error, ROUNDING)))
    return Difference(delta, delta - reach, delta + reach, p, noise)


def signed_rank_p(differences: Floats) -> float:
    """Return the exact two-sided p of Wilcoxon's test. Zeros are dropped, and ties share their
    ranks.

    SciPy's approximates where there are zeros or ties, and its versions differ in when.
    """
    steps = np.round(differences / ROUNDING)
    steps = steps[steps != 0]
    sizes = np.abs(steps)
    # Twice the mean rank, which is a whole number.
    ranks = np.array([2 * np.sum(sizes < size) + np.sum(sizes == size) + 1 for size in sizes], int)
    # The chance of each sum of positive ranks, if every sign is the toss of a coin.
    chances = np.ones(1)
    for rank in ranks.tolist():
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller_sum = min(ranks[steps > 0].sum(), ranks[steps < 0].sum())
    return min(2 * float(chances[: smaller_sum + 1].sum()), 1.0)


def mean_reach(samples: Floats) -> Floats:
    """Return half the width of the 95% interval for each column's mean."""
    size = len(samples)
    if size < 2:
        return np.zeros(samples.shape[1])
    reach: Floats = stdtrit(size - 1, 1 - ALPHA / 2) * samples.std(axis=0, ddof=1) / math.sqrt(size)
    return reach


def holm(p_values: Floats) -> Floats:
    """Apply Holm's step-down correction. A NaN does not count as a test, and stays NaN."""
    tests = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[tests] * np.arange(len(tests), 0, -1)
    corrected = np.full(len(p_values), np.nan)
    corrected[tests] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def with_holm(differences: Sequence[Difference]) -> list[Difference]:
    """Return the same differences, each with its p corrected for all of them."""
    corrected = holm(np.array([difference.p for difference in differences])).tolist()
    return [replace(each, p=p) for each, p in zip(differences, corrected, strict=True)]


def area_under(costs: Floats, curves: Floats) -> Floats:
    """Return each curve's trapezoid area divided by its width, which is its mean height."""
    if len(costs) == 1:
        return curves[:, 0]
    return np.asarray(np.trapezoid(curves, costs, axis=1) / (costs[-1] - costs[0]))


@dataclass(frozen=True)
class Saving:
    """The labels or dollars that an arm saves, with a 95% interval. NaN stands for none."""

    cost: float = math.nan
    low: float = math.nan
    high: float = math.nan


def saving(costs: Floats, mine: Floats, theirs: Floats, *, paired: bool) -> Saving:
    """Estimate how much sooner my mean curve reaches the score with which theirs ends.

    Both have a curve per seed, and the interval comes from resampling the seeds. A resample that
    never reaches the score has saved nothing.
    """
    [observed] = _sooner(
        costs, mine.mean(axis=0, keepdims=True), theirs.mean(axis=0, keepdims=True)
    )
    rng = np.random.default_rng(0)
    my_shares, their_shares = (_resampled(len(curves), rng) for curves in (mine, theirs))
    resampled = _sooner(costs, my_shares @ mine, (my_shares if paired else their_shares) @ theirs)
    # Plain percentiles are too narrow for few seeds, so they are widened as a t-interval is.
    seeds = min(len(mine), len(theirs))
    tail = ndtr(math.sqrt(seeds / (seeds - 1)) * stdtrit(seeds - 1, ALPHA / 2))
    low, high = np.quantile(np.nan_to_num(resampled), [tail, 1 - tail]).tolist()
    return Saving() if math.isnan(observed) else Saving(float(observed), low, high)


def cost_to_reach(costs: Floats, curves: Floats, targets: Floats) -> Floats:
    """Return the cost at which each curve first reaches its target, or NaN if it never does."""
    reached = curves >= targets[:, None] - ROUNDING
    rows, after = np.arange(len(curves)), reached.argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rise = np.maximum(curves[rows, after] - curves[rows, before], ROUNDING)
    share = ((targets - curves[rows, before]) / rise).clip(0, 1)
    found = costs[before] + share * (costs[after] - costs[before])
    return np.where(reached.any(axis=1), found, np.nan)


def _sooner(costs: Floats, mine: Floats, theirs: Floats) -> Floats:
    targets = theirs[:, -1]
    return cost_to_reach(costs, theirs, targets) - cost_to_reach(costs, mine, targets)


def _resampled(seeds: int, rng: np.random.Generator) -> Floats:
    """Draw the bootstrap's resamples, each as the share that every seed has in it."""
    return rng.multinomial(seeds, np.full(seeds, 1 / seeds), _RESAMPLES) / seeds
