"""Random sampling."""

from alharness import Integers, Query


class Random:
    """Pick uniformly at random: the baseline."""

    version = 1

    def select(self, query: Query) -> Integers:
        return query.rng.choice(len(query.pool), query.n, replace=False)
