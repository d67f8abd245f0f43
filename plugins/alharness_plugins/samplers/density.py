"""Information density."""

import math

import numpy as np

from alharness import Integers, Query
from alharness_plugins.samplers.ranking import largest
from alharness_plugins.samplers.uncertainty import entropy


class InformationDensity:
    """Pick uncertain texts that resemble the rest of the pool.

    Settles and Craven 2008, "An Analysis of Active Learning Strategies for Sequence Labeling
    Tasks".
    """

    version = 1

    def __init__(self, beta: float = 1.0) -> None:
        if not 0 <= beta < math.inf:
            raise ValueError("beta must be a finite number, at least 0")
        self.beta = beta

    def select(self, query: Query) -> Integers:
        vectors = query.pool.vectors
        # A unit vector's mean cosine with the pool is its product with the pool's mean.
        cosine = np.einsum("ij,j->i", vectors, vectors.mean(axis=0, dtype=np.float64))
        density = np.maximum(cosine, 0)  # The power of a negative cosine may be undefined.
        return largest(entropy(query.pool.probabilities) * density**self.beta, query.n)
