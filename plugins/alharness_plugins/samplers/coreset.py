"""Core-set selection."""

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.geometry import relative_to, squared_lengths
from alharness_plugins.samplers.greedy import greedy


class Coreset:
    """Pick the texts farthest from everything labelled or picked.

    Sener and Savarese 2018, "Active Learning for Convolutional Neural Networks: A Core-Set
    Approach", algorithm 1 (k-centre greedy).

    The paper's further refinement is left out, since it needs an integer-programming solver.
    """

    version = 1

    def select(self, query: Query) -> Integers:
        first = [] if len(query.labelled) else [int(query.rng.integers(len(query.pool)))]
        known = query.pool.embeddings[first] if first else query.labelled.embeddings
        pool, members = relative_to(known[0], query.pool.embeddings), relative_to(known[0], known)
        lengths = squared_lengths(pool)

        def squared_distance_to_nearest(x: Integers, centres: Floats) -> Floats:
            partial = -2 * centres @ pool[x].T
            partial += squared_lengths(centres)[:, None]
            distances: Floats = lengths[x] + partial.min(axis=0)
            return distances

        rest = greedy(
            query.n - len(first),
            squared_distance_to_nearest,
            rows=pool,
            members=members,
            taken=first,
            magnitudes=lengths,
        )
        return np.array(first + rest)
