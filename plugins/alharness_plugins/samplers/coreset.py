"""Core-set selection."""

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.geometry import relative_to, squared_lengths
from alharness_plugins.samplers.greedy import greedy


class Coreset:
    """Pick the texts farthest from everything labelled or picked.

    Sener and Savarese 2018, "Active Learning for Convolutional Neural Networks: A Core-Set
    Approach", algorithm 1 (k-centre greedy).
    """

    def select(self, query: Query) -> Integers:
        origin = query.labelled.embeddings[0]
        pool = relative_to(origin, query.pool.embeddings)
        labelled = relative_to(origin, query.labelled.embeddings)
        lengths = squared_lengths(pool)

        def squared_distance_to_nearest(x: Integers, centres: Floats) -> Floats:
            partial = -2 * centres @ pool[x].T
            partial += squared_lengths(centres)[:, None]
            distances: Floats = lengths[x] + partial.min(axis=0)
            return distances

        return np.array(
            greedy(
                query.n,
                squared_distance_to_nearest,
                rows=pool,
                members=labelled,
                magnitudes=lengths,
            )
        )
