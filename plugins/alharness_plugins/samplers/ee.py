"""Exploration-exploitation."""

import math
from typing import Literal

import numpy as np

import alharness
from alharness import Floats, Integers, Query
from alharness_plugins.samplers.geometry import squared_lengths
from alharness_plugins.samplers.greedy import greedy
from alharness_plugins.samplers.uncertainty import entropy


class ExplorationExploitation:
    """Pick uncertain, varied texts, then texts unlike any labelled.

    Aarts 2025, "Combining Active Learning and Data Augmentation to Reduce Labelled Training Data
    for Sentiment Analysis", section 3.2.5.1, after Yin et al. 2017.

    The thesis subtracts the similarity unweighted, and its example splits the batch evenly, which
    gives the defaults. It refits its vectors on the labelled texts, as `lsa=labelled` does; those
    of the pool need no labels and cover all its words.
    """

    version = 1

    def __init__(
        self, alpha: float = 1.0, explore: float = 0.5, lsa: Literal["pool", "labelled"] = "pool"
    ) -> None:
        if not 0 <= alpha < math.inf:
            raise ValueError("alpha must be a finite number, at least 0")
        if not 0 <= explore <= 1:
            raise ValueError("explore is a share of the batch, so it must be from 0 to 1")
        if lsa not in ("pool", "labelled"):
            raise ValueError("lsa must be 'pool' or 'labelled'")
        self.alpha = alpha
        self.explore = explore
        self.lsa = lsa

    def select(self, query: Query) -> Integers:
        pool, labelled = self._vectors(query)
        n_explore = math.floor(round(query.n * self.explore, 9))  # 100 × 0.29 is 28.999…
        batch: list[int] = []
        if n_explore < query.n:
            # From 0 to 1, so that alpha means the same for any number of classes.
            uncertainty = entropy(query.pool.probabilities) / math.log(max(query.n_classes, 2))
            batch += exploit(query.n - n_explore, pool, uncertainty, self.alpha)
        if n_explore > 0:
            batch += explore(n_explore, pool, labelled, batch)
        return np.array(batch)

    def _vectors(self, query: Query) -> tuple[Floats, Floats]:
        if self.lsa == "pool":
            return query.pool.vectors, query.labelled.vectors
        texts = query.pool.texts + query.labelled.texts
        vectors = alharness.text.lsa(texts, fit_on=query.labelled.texts)
        return vectors[: len(query.pool)], vectors[len(query.pool) :]


def exploit(n: int, pool: Floats, uncertainty: Floats, alpha: float) -> list[int]:
    """Take the largest E(x), then repeatedly the largest E(x) − α · Sim(x, S)."""

    def information(x: Integers, batch: Floats) -> Floats:
        return uncertainty[x] - alpha * similarity(pool[x], batch)

    first = [int(uncertainty.argmax())]
    return first + greedy(n - 1, information, rows=pool, members=pool[first], taken=first)


def explore(n: int, pool: Floats, labelled: Floats, batch: list[int]) -> list[int]:
    """Repeatedly take the smallest Sim(x, L ∪ S)."""
    # A text without words is similar to nothing, yet teaches nothing: it ranks below any cosine.
    wordless = squared_lengths(pool) == 0

    def novelty(x: Integers, known: Floats) -> Floats:
        return np.where(wordless[x], -2, -similarity(pool[x], known))

    return greedy(n, novelty, rows=pool, members=np.vstack([labelled, pool[batch]]), taken=batch)


def similarity(vectors: Floats, members: Floats) -> Floats:
    """Return Sim(x, A), each unit vector's largest cosine with a member of A."""
    cosines: Floats = (members @ vectors.T).max(axis=0)
    return cosines
