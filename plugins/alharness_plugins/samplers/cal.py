"""Contrastive active learning."""

import numpy as np

from alharness import Integers, Query
from alharness_plugins.samplers.geometry import nearest
from alharness_plugins.samplers.ranking import largest
from alharness_plugins.samplers.uncertainty import entropy, log


class Contrastive:
    """Pick texts predicted unlike their nearest labelled neighbours.

    Margatina et al. 2021, "Active Learning by Acquiring Contrastive Examples", algorithm 1.
    """

    def __init__(self, neighbours: int = 10) -> None:
        if neighbours < 1:
            raise ValueError("neighbours must be at least 1")
        self.neighbours = neighbours

    def select(self, query: Query) -> Integers:
        k = min(self.neighbours, len(query.labelled))
        neighbours = nearest(query.pool.embeddings, query.labelled.embeddings, k)
        p, log_q = query.labelled.probabilities, log(query.pool.probabilities)
        entropies = entropy(p)
        divergence = np.zeros(len(query.pool))
        for neighbour in neighbours.T:  # KL(p ‖ q) = −Σ p log q − H(p)
            cross_entropy = -np.einsum("ij,ij->i", p.take(neighbour, axis=0), log_q)
            divergence += cross_entropy - entropies[neighbour]
        return largest(divergence / k, query.n)
