"""scikit-learn's k-means, as the samplers use it."""

import warnings

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.samplers.ranking import at_most
from alharness_plugins.samplers.seeding import seeds_among

_STEPS = 100
_SAMPLE = 25_000  # Further points cost much, and tighten the clusters little.
_POINTS_PER_CLUSTER = 32
_MINI_BATCH = 5_000


def cluster(
    points: Floats, k: int, rng: np.random.Generator, *, mini_batches: bool = False
) -> tuple[Integers, Floats]:
    """Each point's cluster, and the centres. In a large set, those are fitted on a sample."""
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.exceptions import ConvergenceWarning

    sample = points[at_most(max(_POINTS_PER_CLUSTER * k, _SAMPLE), len(points), rng)]
    k = min(k, len(sample))
    settings = {
        "init": sample[seeds_among(sample, k, rng)],  # scikit-learn's seeding takes most of a fit.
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
    """The positions in each cluster that has any."""
    order = np.argsort(clusters, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)


def central_points(points: Floats, k: int, rng: np.random.Generator) -> list[int]:
    """From each of `k` clusters of unit points, the member nearest its centre, so none repeats."""
    clusters, centres = cluster(points, k, rng)
    # By cosine: a row of zeros is nearer to a wide cluster's centre than any real member is.
    return [
        int(members[np.einsum("ij,j->i", points[members], centres[clusters[members[0]]]).argmax()])
        for members in members_of(clusters)
    ]
