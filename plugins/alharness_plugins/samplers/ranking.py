"""Chooses positions in a pool: by their scores, or at random."""

import numpy as np
from numpy.typing import ArrayLike

from alharness import Floats, Integers


def smallest(scores: Floats, n: int) -> Integers:
    """Return the positions of the `n` smallest scores, in order. Ties go to the lower position."""
    cut = np.partition(scores, n - 1)[n - 1]
    candidates = np.flatnonzero(scores <= cut)
    return candidates[np.argsort(scores[candidates], kind="stable")[:n]]


def largest(scores: Floats, n: int) -> Integers:
    """Return the positions of the `n` largest scores, in order. Ties go to the lower position."""
    return smallest(-scores, n)


def sample_positions(limit: int, size: int, rng: np.random.Generator) -> Integers:
    """Return all of `size` positions or, if they are more than `limit`, a sorted sample."""
    return np.arange(size) if size <= limit else np.sort(rng.choice(size, limit, replace=False))


def fill_at_random(picks: ArrayLike, n: int, size: int, rng: np.random.Generator) -> Integers:
    """Return the picks, with random others among `size` positions until there are `n`."""
    chosen = np.asarray(picks, np.intp)
    if len(chosen) >= n:
        return chosen
    others = np.delete(np.arange(size), chosen)
    return np.concatenate([chosen, rng.choice(others, n - len(chosen), replace=False)])
