"""k-means clustering, and k-means++ seeding (Arthur and Vassilvitskii 2007)."""

import warnings
from collections.abc import Callable

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.samplers.geometry import blocks, squared_lengths
from alharness_plugins.samplers.ranking import sample_positions

_STEPS = 100
_SAMPLE = 25_000  # Further points cost much, and tighten the clusters little.
_POINTS_PER_CLUSTER = 32
_MINI_BATCH = 5_000
_PROPOSALS = 16
_ROUNDING = 1e-6


def cluster(
    points: Floats, k: int, rng: np.random.Generator, *, mini_batches: bool = False
) -> tuple[Integers, Floats]:
    """Return each point's cluster, and the centres. A large set is fitted on a sample."""
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.exceptions import ConvergenceWarning

    sample = points[sample_positions(max(_POINTS_PER_CLUSTER * k, _SAMPLE), len(points), rng)]
    k = min(k, len(sample))
    settings = {
        "init": sample[kmeans_seeds(sample, k, rng)],  # scikit-learn's seeding takes most of a fit.
        "n_init": 1,
        "max_iter": _STEPS,
        "random_state": int(rng.integers(2**32)),
    }
    if mini_batches:
        model = MiniBatchKMeans(k, batch_size=_MINI_BATCH, compute_labels=False, **settings)
    else:
        model = KMeans(k, **settings)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Copies leave clusters empty.
        model.fit(sample)
    return model.predict(points), model.cluster_centers_


def members_of(clusters: Integers) -> list[Integers]:
    """Return the positions of the points in each cluster that is not empty."""
    order = np.argsort(clusters, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)


def central_points(points: Floats, k: int, rng: np.random.Generator) -> list[int]:
    """Cluster unit points into `k` groups, and return each one's member nearest its centre."""
    clusters, centres = cluster(points, k, rng)
    # By cosine: a row of zeros is nearer to a wide cluster's centre than any real member is.
    return [
        int(members[np.einsum("ij,j->i", points[members], centres[clusters[members[0]]]).argmax()])
        for members in members_of(clusters)
    ]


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


def kmeans_seeds(points: Floats, n: int, rng: np.random.Generator) -> Integers:
    """Return the positions of `n` points, drawn by k-means++ from a random first one."""
    return kmeans_plus_plus(
        n,
        lambda some, picks: points[picks] @ points[some].T,
        lengths=squared_lengths(points),
        first=int(rng.integers(len(points))),
        rng=rng,
    )
