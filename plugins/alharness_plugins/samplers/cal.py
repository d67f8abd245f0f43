"""Contrastive active learning."""

import numpy as np

from alharness import Integers, Query
from alharness_plugins.samplers.geometry import nearest, unit
from alharness_plugins.samplers.ranking import largest
from alharness_plugins.samplers.uncertainty import entropy, log


class Contrastive:
    """Pick texts predicted unlike their nearest labelled neighbours.

    Margatina et al. 2021, "Active Learning by Acquiring Contrastive Examples", algorithm 1.

    Embeddings are scaled to unit length, as in the authors' code.
    """

    version = 1

    def __init__(self, neighbours: int = 10) -> None:
        if neighbours < 1:
            raise ValueError("neighbours must be at least 1")
        self.neighbours = neighbours

    def select(self, query: Query) -> Integers:
        log_q, p = log(query.pool.probabilities), query.labelled.probabilities
        k = min(self.neighbours, len(query.labelled))
        neighbours, _ = nearest(unit(query.pool.embeddings), unit(query.labelled.embeddings), k)
        entropies = entropy(p)
        divergence = np.zeros(len(query.pool))
        for neighbour in np.sort(neighbours).T:  # KL(p ‖ q) = −Σ p log q − H(p)
            cross_entropy = -np.einsum("ij,ij->i", p.take(neighbour, axis=0), log_q)
            divergence += cross_entropy - entropies[neighbour]
        return largest(divergence / k, query.n)
