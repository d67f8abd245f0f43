"""How far an honest replay may part from its record. docs/verifying.md has the measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from alharness.api import Integers
from alharness.results.statistics import Noise

GAP = 0.015
"""The most that any mean of scores may be off."""
BIAS = 0.0002
"""A larger mean gap must be within the noise of the gaps, at the level `CHANCE`."""
CHANCE = 1e-6
SMALLEST_GROUP = 5
"""Fewer rounds than this are only looked at one by one."""
OTHER_PICKS = 0.5
"""A batch that shares less with the recorded one is another batch."""
SWINGING_TEXTS = 10
"""How many test texts of the rarest class may change sides together."""


@dataclass(frozen=True)
class Tolerance:
    gap: float = GAP
    """For a single score."""
    overlap: float = 0.8
    """The least share of an arm's picks that a replay must repeat. For one seed it is half that."""
    swing: float = 0
    """A score that is off by up to this much more is in doubt, but not shown to be wrong."""

    @classmethod
    def of(cls, *, is_network: bool, test_labels: Integers) -> Self:
        """Training a network can blow a rounding error up, and with it change a whole batch."""
        two_texts = 2 / len(test_labels)
        if not is_network:
            return cls(max(GAP, two_texts))
        # A rare class has a full part in F1, and a network can gain or lose all of it at once.
        sizes = np.unique(test_labels, return_counts=True)[1]
        swing = min(1, SWINGING_TEXTS / int(sizes.min())) / len(sizes)
        return cls(max(0.06, two_texts), overlap=0.5, swing=swing)


def is_biased(gaps: Sequence[float], swing: float) -> bool:
    """Rounding errs in both directions, and whoever improves a record in one."""
    if len(gaps) < SMALLEST_GROUP:
        return False
    noise = Noise.of(np.array(gaps))
    reach = float(stdtrit(noise.freedom, 1 - CHANCE / 2)) * noise.error
    return abs(float(np.mean(gaps))) > min(max(BIAS, reach), GAP + swing / len(gaps))
