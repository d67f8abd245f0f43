"""The k-means cold start."""

from alharness import Integers, Query
from alharness_plugins.samplers.clustering import central_points
from alharness_plugins.samplers.geometry import unit
from alharness_plugins.samplers.ranking import fill_at_random


class KMeans:
    """Pick the central text of each of as many clusters as the batch has texts.

    As in Gupte et al. 2024, "Revisiting Active Learning in the Era of Vision Foundation Models".
    """

    version = 1

    def select(self, query: Query) -> Integers:
        picks = central_points(unit(query.pool.embeddings), query.n, query.rng)
        return fill_at_random(picks, query.n, len(query.pool), query.rng)
