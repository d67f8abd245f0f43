"""Margin sampling."""

from alharness import Integers, Query
from alharness_plugins.samplers.ranking import smallest
from alharness_plugins.samplers.uncertainty import margin


class Margin:
    """Pick the texts whose two likeliest classes are closest.

    Scheffer, Decomain and Wrobel 2001, "Active Hidden Markov Models for Information Extraction".
    """

    version = 1

    def select(self, query: Query) -> Integers:
        return smallest(margin(query.pool.probabilities), query.n)
