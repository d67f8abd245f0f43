"""k-means++ seeding (Arthur and Vassilvitskii 2007)."""

from collections.abc import Callable

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.samplers.geometry import blocks, squared_lengths

_PROPOSALS = 16
_ROUNDING = 1e-6


def kmeans_plus_plus(
    n: int,
    products: Callable[[Integers | slice, Integers], Floats],
    *,
    lengths: Floats,
    first: int,
    rng: np.random.Generator,
) -> Integers:
    """After `first`, draw each point in proportion to D², its squared distance to the nearest pick.

    Points are known only by their squared `lengths` and by `products(points, picks)`, which has a
    row per pick. A point is proposed by an old D², which can only be too large, and accepted with
    probability true D² / old D². That is the same distribution, without a pass for every pick.
    """

    def d2(points: Integers | slice, picks: Integers) -> Floats:
        # Shrunk a little, so that a copy of a pick is at 0 whatever the rounding.
        both = (lengths[picks, None] + lengths[points]) * (1 - _ROUNDING)
        distances: Floats = (both - 2 * products(points, picks)).min(axis=0)
        return np.maximum(distances, 0)

    picks = np.full(n, first)
    free = np.arange(len(lengths)) != first
    old = np.full(len(lengths), np.inf)
    count, counted = 1, 0
    while count < n:
        for block in blocks(len(old), count - counted):
            fresh = d2(block, picks[counted:count]) if count > counted else np.inf
            old[block] = np.minimum(old[block], fresh) * free[block]
        counted = count
        cumulative = np.cumsum(old)
        if cumulative[-1] == 0:  # Only copies of picks are left.
            picks[count:] = np.flatnonzero(free)[: n - count]
            break
        while count < n:
            proposed = cumulative.searchsorted(rng.random(_PROPOSALS) * cumulative[-1], "right")
            true = d2(proposed, picks[:count]) * free[proposed]
            accepted = proposed[rng.random(_PROPOSALS) * old[proposed] < true]
            if len(accepted) == 0:  # The old values have become too loose.
                old[proposed] = true
                break
            picks[count] = accepted[0]
            free[accepted[0]] = False
            count += 1
    return picks


def seeds_among(points: Floats, n: int, rng: np.random.Generator) -> Integers:
    """The positions of `n` points, by k-means++ from a random one."""
    return kmeans_plus_plus(
        n,
        lambda some, picks: points[picks] @ points[some].T,
        lengths=squared_lengths(points),
        first=int(rng.integers(len(points))),
        rng=rng,
    )
