"""Least-confidence sampling."""

from alharness import Integers, Query
from alharness_plugins.samplers.ranking import smallest


class LeastConfidence:
    """Pick the texts whose likeliest class is least likely.

    Lewis and Gale 1994, "A Sequential Algorithm for Training Text Classifiers".
    """

    version = 1

    def select(self, query: Query) -> Integers:
        return smallest(query.pool.probabilities.max(axis=1), query.n)
