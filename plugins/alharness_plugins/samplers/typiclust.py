"""Typical clustering."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.clustering import cluster, members_of
from alharness_plugins.samplers.geometry import nearest, unit

_MOST_CLUSTERS = 500
_MINI_BATCHES_ABOVE = 50
_TOO_SMALL = 5
_MOST_COMPARED = 4096  # Comparing all pairs in a larger cluster would make the time quadratic.


class TypiClust:
    """Pick the most typical text of each large unlabelled cluster.

    Hacohen, Dekel and Weinshall 2022, "Active Learning on a Budget: Opposite Strategies Suit High
    and Low Budgets", algorithm 1, with the safeguards of their code.

    `space=vectors` needs no fit, and suits a small network, whose embeddings say little at first.
    """

    version = 1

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
        size, k = len(query.pool), min(len(query.labelled) + query.n, _MOST_CLUSTERS)
        parts = [getattr(part, self.space) for part in (query.pool, query.labelled) if len(part)]
        points = unit(np.vstack(parts))
        clusters, _ = cluster(points, k, query.rng, mini_batches=k > _MINI_BATCHES_ABOVE)
        # The fewest labels first, and then the largest.
        ranked = sorted(members_of(clusters), key=lambda c: (np.sum(c >= size), -len(c), c[0]))
        large = [members[members < size] for members in ranked if len(members) > _TOO_SMALL]
        small = [members[members < size] for members in ranked if len(members) <= _TOO_SMALL]
        # The small clusters serve only where the large ones run dry, and the authors' code fails.
        picks = (pick for group in (large, small) for pick in self._in_turn(group, points))
        return np.array(list(islice(picks, query.n)))

    def _in_turn(self, clusters: list[Integers], points: Floats) -> Iterator[int]:
        """Yield the most typical text of each cluster in turn, until all the clusters are empty."""
        while clusters := [members for members in clusters if len(members)]:
            for turn, members in enumerate(clusters):
                best = self._most_typical(points[members[:_MOST_COMPARED]])
                yield int(members[best])
                clusters[turn] = np.delete(members, best)

    def _most_typical(self, points: Floats) -> int:
        """Return the point with the least mean squared distance to its nearest neighbours."""
        k = min(self.neighbours, len(points) // 2)
        _, cosines = nearest(points, points, k + 1)
        typicality = cosines[:, 1:].sum(axis=1, dtype=float)
        return int(np.argmax(typicality >= typicality.max() - k * 1e-6))  # Ties, but for rounding.
