"""k-means++ seeding (Arthur and Vassilvitskii 2007) and k-means."""

from collections.abc import Callable

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.samplers.geometry import blocks, nearest, relative_to, squared_lengths

_PROPOSALS = 16
_ROUNDING = 1e-6
_POINTS_PER_CLUSTER = 32
_MIN_SAMPLE = 25_000
_STEPS = 10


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


def kmeans(points: Floats, k: int, rng: np.random.Generator) -> Integers:
    """Each point's cluster. In a large set, the centres are fitted on a random sample."""
    size = min(max(_POINTS_PER_CLUSTER * k, _MIN_SAMPLE), len(points))
    sample = relative_to(points[0], points[rng.choice(len(points), size, replace=False)])
    seeds = kmeans_plus_plus(
        k,
        lambda some, picks: sample[picks] @ sample[some].T,
        lengths=squared_lengths(sample),
        first=0,
        rng=rng,
    )
    centres = sample[seeds]
    for _ in range(_STEPS):
        before, centres = centres, _means(sample, nearest(sample, centres)[:, 0], centres)
        if np.array_equal(before, centres):
            break
    return nearest(points, centres + points[0])[:, 0]


def _means(points: Floats, clusters: Integers, centres: Floats) -> Floats:
    """The mean of each cluster. An empty one keeps its centre."""
    from scipy.sparse import csr_array

    sizes = np.bincount(clusters, minlength=len(centres))[:, None].astype(np.float32)
    membership = csr_array(
        (np.ones(len(points), np.float32), (clusters, np.arange(len(points)))),
        shape=(len(centres), len(points)),
    )
    means: Floats = np.divide(membership @ points, sizes, out=centres.copy(), where=sizes > 0)
    return means
