"""Scores predictions on a random sample of texts, with 95% intervals.

In `truth`, `NO_ANSWER` marks a text whose class is not known. People skip the hard texts, so it
counts as wrong at an interval's lower end, and as right at its upper end. In `predicted`, it marks
an abstention, which is a mistake.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from alharness.api import NO_ANSWER, Floats, Integers
from alharness.labelling.session import SMALL_SHARE

_TAIL = 0.025
_DRAWS = 2000


@dataclass(frozen=True)
class Share:
    """A figure from 0 to 1, with its 95% interval."""

    low: float
    high: float
    likely: float | None
    """The best estimate, or None where so many checks are open that only the interval is given."""

    def __str__(self) -> str:
        interval = f"{math.floor(self.low * 100)}% to {math.ceil(self.high * 100)}%"
        return interval if self.likely is None else f"{self.likely:.0%} ({interval})"


def accuracy(truth: Integers, predicted: Integers) -> Share:
    """Return the share of right predictions, with the Clopper-Pearson interval."""
    is_right = (truth == predicted)[truth != NO_ANSWER]
    low = _lowest_share(int(is_right.sum()), len(truth))
    high = 1 - _lowest_share(int((~is_right).sum()), len(truth))
    return _share(truth, low, high, is_right.mean())


def macro_f1(truth: Integers, predicted: Integers) -> Share:
    """Return the mean F1 of the classes in `truth`, with an interval from a Bayesian bootstrap.

    That weighs the texts at random. As in the Clopper-Pearson interval, each end allows for what
    the sample may happen to lack: a mistake in each class at the lower end, and a hit at the upper.
    """
    # Texts with the same two classes share one weight, so that a large file takes little memory.
    (true, said), sizes = np.unique([truth, predicted], axis=1, return_counts=True)
    is_open = true == NO_ANSWER
    classes = np.unique(true[~is_open])
    is_true, is_said = (np.equal.outer(each, classes) * 1.0 for each in (true, said))
    hits, mentions = is_true * is_said, is_true + is_said
    rng = np.random.default_rng(0)
    weights = rng.standard_gamma(sizes, (_DRAWS, len(sizes)))
    # The more classes there are, the less likely it is that the sample misleads on all of them.
    lacking = rng.gamma(min(1, 2 / math.sqrt(len(classes))), size=(_DRAWS, len(classes)))
    missed = weights @ is_open[:, None] / len(classes)
    found = weights[:, is_open] @ is_said[is_open]
    low = _mean_f1(weights @ hits, weights @ mentions + 2 * lacking + missed)
    high = _mean_f1(weights @ hits + lacking + found, weights @ mentions + 2 * lacking + found)
    likely = _mean_f1(sizes @ hits, sizes[~is_open] @ mentions[~is_open])
    ends = float(np.quantile(low, _TAIL)), float(np.quantile(high, 1 - _TAIL))
    return _share(truth, *ends, float(likely))


def _mean_f1(hits: Floats, mentions: Floats) -> Floats:
    """`mentions` counts how often each class was the true one, plus how often it was predicted."""
    mean: Floats = (2 * hits / mentions).mean(axis=-1)
    return mean


def _lowest_share(hits: int, n: int) -> float:
    return float(betaincinv(hits, n - hits + 1, _TAIL)) if hits else 0


def _share(truth: Integers, low: float, high: float, likely: float) -> Share:
    is_telling = (truth == NO_ANSWER).sum() <= SMALL_SHARE * (truth != NO_ANSWER).sum()
    return Share(
        float(min(low, likely)), float(max(high, likely)), float(likely) if is_telling else None
    )
