"""The word embeddings of one fit, of which a step reads and updates only its batch's rows."""

from __future__ import annotations

import math

import numpy as np

import alharness
from alharness_plugins.models.networks.vocabulary import PADDING

WIDTH = 300
DECAY = 0.999


class Embedding:
    """A table that lives outside the graph, so that one graph serves every vocabulary."""

    def __init__(self, size: int, scale: float, rng: np.random.Generator) -> None:
        self.table = rng.random((size, WIDTH), np.float32)
        self.table -= 0.5
        self.table *= 2 * scale
        self.table[PADDING] = 0
        self._squares = np.zeros(size, np.float32)
        self._steps = 0

    def update(self, words: alharness.Integers, gradient: alharness.Floats, rate: float) -> None:
        """Adam with one second moment for a whole row, and no momentum: other rows stay put."""
        self._steps += 1
        self._squares *= DECAY
        self._squares[words] += (1 - DECAY) / WIDTH * np.vecdot(gradient, gradient)
        unbiased = rate * math.sqrt(1 - DECAY**self._steps)
        sizes = unbiased / (np.sqrt(self._squares[words]) + 1e-12)
        self.table[words] -= sizes[:, None] * gradient
        self.table[PADDING] = 0
