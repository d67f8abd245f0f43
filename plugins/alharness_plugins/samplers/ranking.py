"""From a score per text to a batch."""

import numpy as np
from numpy.typing import ArrayLike

from alharness import Floats, Integers


def smallest(scores: Floats, n: int) -> Integers:
    """The positions of the `n` smallest scores, in order. Ties go to the lower position."""
    cut = np.partition(scores, n - 1)[n - 1]
    contenders = np.flatnonzero(scores <= cut)
    return contenders[np.argsort(scores[contenders], kind="stable")[:n]]


def largest(scores: Floats, n: int) -> Integers:
    """The positions of the `n` largest scores, in order. Ties go to the lower position."""
    return smallest(-scores, n)


def at_most(limit: int, size: int, rng: np.random.Generator) -> Integers:
    """All of `size` positions, or a random `limit` of them, in order."""
    return np.arange(size) if size <= limit else np.sort(rng.choice(size, limit, replace=False))


def filled(picks: ArrayLike, n: int, size: int, rng: np.random.Generator) -> Integers:
    """The picks, and random others among `size` positions until there are `n`."""
    chosen = np.asarray(picks, np.intp)
    if len(chosen) >= n:
        return chosen
    others = np.delete(np.arange(size), chosen)
    return np.concatenate([chosen, rng.choice(others, n - len(chosen), replace=False)])
