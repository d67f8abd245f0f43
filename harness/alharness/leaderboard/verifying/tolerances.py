"""How far an honest replay may part from its record. docs/tolerances.md has the measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from alharness.analysis.statistics import Noise
from alharness.api import Integers

GAP = 0.015
"""The most that any mean of scores may be off."""
BIAS = 0.0002
"""A larger mean gap must be within the noise of the gaps, at the level `CHANCE`."""
CHANCE = 1e-6
SMALLEST_GROUP = 5
"""Fewer rounds than this are only looked at one by one."""
OTHER_PICKS = 0.5
"""A batch that shares less with the recorded one is another batch."""
VOLATILE_BATCHES = 0.02
"""The share of an arm's batches, rounded up, that may be volatile."""
SWINGING_TEXTS = 10
"""How many test texts of the rarest class may change sides together."""


@dataclass(frozen=True)
class Tolerance:
    """The largest gaps between a record and its replay that still count as agreement."""

    is_network: bool = False
    aulc: float = 0.001
    mean: float = 0.002
    """For the mean over the seeds at any one budget."""
    best: float = 0.005
    """For the best seed's score and the seeds' standard deviation, at the last budget."""
    gap: float = GAP
    """For a single score."""
    sampled_gap: float = BIAS
    """A sample with a larger gap than this leads to a replay of the whole arm."""
    overlap: float = 0.8
    """The least share of an arm's picks that a replay must repeat. For one seed it is half that."""
    swing: float = 0
    """A score that is off by up to this much more is in doubt, but not shown to be wrong."""
    two_texts: float = 0
    """What two test texts are worth in accuracy."""

    @classmethod
    def of(cls, *, is_network: bool, test_labels: Integers) -> Self:
        """Return the limits for a model and test set.

        A network's are wider: it magnifies rounding.
        """
        two_texts = 2 / len(test_labels)
        if not is_network:
            return cls(gap=max(GAP, two_texts), two_texts=two_texts)
        # A rare class has a full part in F1, and a network can gain or lose all of it at once.
        sizes = np.unique(test_labels, return_counts=True)[1]
        swing = min(1, SWINGING_TEXTS / int(sizes.min())) / len(sizes)
        return cls(
            is_network=True,
            aulc=0.005,
            mean=0.01,
            best=0.02,
            gap=max(0.06, two_texts),
            sampled_gap=GAP,
            overlap=0.5,
            swing=swing,
            two_texts=two_texts,
        )


def scaled(gap: float, metric: str) -> float:
    """Put a gap on the scale of 0 to 1. MCC runs from -1 to 1, so its gaps count half."""
    return gap / 2 if metric == "mcc" else gap


def off(gap: float) -> str:
    """Say how a recorded figure lies to the replayed one."""
    return f"{abs(gap):.4f} {'above' if gap > 0 else 'below'} the replay's"


def is_biased(gaps: Sequence[float], swing: float) -> bool:
    """Tell whether the gaps lean one way, as edits do and rounding errors do not."""
    if len(gaps) < SMALLEST_GROUP:
        return False
    noise = Noise.of(np.array(gaps))
    reach = float(stdtrit(noise.freedom, 1 - CHANCE / 2)) * noise.error
    return abs(float(np.mean(gaps))) > min(max(BIAS, reach), GAP + swing / len(gaps))
