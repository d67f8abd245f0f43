"""Power sampling on the margin."""

import math

from alharness import Integers, Query
from alharness_plugins.samplers.ranking import largest
from alharness_plugins.samplers.uncertainty import log, margin


class PowerMargin:
    """Draw texts at random, favouring those with a small margin.

    Kirsch et al. 2023, "Stochastic Batch Acquisition: A Simple Baseline for Deep Active Learning".
    """

    version = 1

    def __init__(self, beta: float = 1.0) -> None:
        if not 0 <= beta < math.inf:
            raise ValueError("beta must be a finite number, at least 0")
        self.beta = beta

    def select(self, query: Query) -> Integers:
        score = 1 - margin(query.pool.probabilities)  # A power needs a score that is not negative.
        # The top n after Gumbel noise are n draws without replacement, in proportion to score^β.
        noise = query.rng.gumbel(size=len(score))
        return largest(self.beta * log(score) + noise, query.n)
