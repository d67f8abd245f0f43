"""Typical clustering."""

from itertools import chain, islice, zip_longest
from typing import Literal

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.geometry import nearest, squared_lengths
from alharness_plugins.samplers.kmeans import kmeans

_MAX_CLUSTER = 4096  # Comparing all pairs in a larger cluster would make the time quadratic.


class TypiClust:
    """Pick the most typical text of each large unlabelled cluster.

    Hacohen, Dekel and Weinshall 2022, "Active Learning on a Budget: Opposite Strategies Suit High
    and Low Budgets", algorithm 1.
    """

    def __init__(
        self, neighbours: int = 20, space: Literal["embeddings", "vectors"] = "embeddings"
    ) -> None:
        if neighbours < 1:
            raise ValueError("neighbours must be at least 1")
        if space not in ("embeddings", "vectors"):
            raise ValueError("space must be 'embeddings' or 'vectors'")
        self.neighbours = neighbours
        self.space = space

    def select(self, query: Query) -> Integers:
        size, k = len(query.pool), len(query.labelled) + query.n
        points = np.vstack([getattr(query.pool, self.space), getattr(query.labelled, self.space)])
        clusters = kmeans(points, k, query.rng)

        def most_typical_first(cluster: int) -> list[int]:
            members = np.flatnonzero(clusters == cluster)[: max(_MAX_CLUSTER, query.n)]
            ranked = members[np.argsort(self._isolation(points[members]), kind="stable")]
            return [position for position in ranked.tolist() if position < size]

        # Clusters without a label come first, the largest of them first.
        ids, firsts, unlabelled = np.unique(clusters[:size], return_index=True, return_counts=True)
        labels = np.bincount(clusters[size:], minlength=k)[ids]
        chosen = ids[np.lexsort((firsts, -unlabelled, labels))][: query.n]
        # One text from each; further turns are taken only if copies left too few clusters.
        turns = chain.from_iterable(zip_longest(*map(most_typical_first, chosen)))
        return np.array(list(islice((pick for pick in turns if pick is not None), query.n)))

    def _isolation(self, points: Floats) -> Floats:
        """Each point's summed distance to its nearest others, the inverse of its typicality."""
        points = points.astype(np.result_type(points, np.float32), copy=False)
        neighbours = nearest(points, points, min(self.neighbours + 1, len(points)))
        distances = np.sqrt([squared_lengths(points - points[others]) for others in neighbours.T])
        total: Floats = distances.sum(axis=0, dtype=np.float64)
        return total
