"""From a score per text to a batch."""

import numpy as np

from alharness import Floats, Integers


def smallest(scores: Floats, n: int) -> Integers:
    """The positions of the `n` smallest scores, in order. Ties go to the lower position."""
    cut = np.partition(scores, n - 1)[n - 1]
    contenders = np.flatnonzero(scores <= cut)
    return contenders[np.argsort(scores[contenders], kind="stable")[:n]]


def largest(scores: Floats, n: int) -> Integers:
    """The positions of the `n` largest scores, in order. Ties go to the lower position."""
    return smallest(-scores, n)
