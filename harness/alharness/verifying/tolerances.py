"""How far an honest replay may part from its record. docs/verifying.md has the measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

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


@dataclass(frozen=True)
class Tolerance:
    gap: float = GAP
    """For a single score."""
    overlap: float = 0.8
    """The least share of an arm's picks that a replay must repeat. For one seed it is half that."""

    @classmethod
    def of(cls, *, is_network: bool, test_texts: int) -> Self:
        """Training a network can blow a rounding error up, and with it change a whole batch."""
        usual = cls(gap=0.06, overlap=0.5) if is_network else cls()
        return cls(max(usual.gap, 2 / test_texts), usual.overlap)


def is_biased(gaps: Sequence[float]) -> bool:
    """Rounding errs in both directions, and whoever improves a record in one."""
    if len(gaps) < SMALLEST_GROUP:
        return False
    noise = Noise.of(np.array(gaps))
    reach = float(stdtrit(noise.freedom, 1 - CHANCE / 2)) * noise.error
    return abs(float(np.mean(gaps))) > min(max(BIAS, reach), GAP)
