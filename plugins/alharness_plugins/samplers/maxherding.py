"""Maximum herding."""

import math

from alharness import Integers, Query
from alharness_plugins.samplers.coverage import CANDIDATES, Candidates, cover, gaussian


class MaxHerding:
    """Pick the texts that bring the rest of the pool closest to a labelled one.

    Bae, Noh and Sutherland 2024, "Generalized Coverage for More Robust Low-Budget Active Learning".
    """

    version = 1

    def __init__(self, sigma: float = 1.0, candidates: int = CANDIDATES) -> None:
        if not 0 < sigma < math.inf:
            raise ValueError("sigma must be a finite number above 0")
        if candidates < 1:
            raise ValueError("candidates must be at least 1")
        self.sigma = sigma
        self.candidates = candidates

    def select(self, query: Query) -> Integers:
        candidates = Candidates.of(query, self.candidates)
        picks = cover(query.n, candidates.points, candidates.labelled, gaussian(self.sigma))
        return candidates.batch(picks, query)
