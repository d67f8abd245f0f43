"""Entropy sampling."""

from alharness import Integers, Query
from alharness_plugins.samplers.ranking import largest
from alharness_plugins.samplers.uncertainty import entropy


class Entropy:
    """Pick the texts whose prediction has the largest entropy.

    Settles 2009, "Active Learning Literature Survey", section 3.1.

    Daudpota et al. 2023 print the formula without its sign, but their worked numbers have it.
    """

    version = 1

    def select(self, query: Query) -> Integers:
        return largest(entropy(query.pool.probabilities), query.n)
