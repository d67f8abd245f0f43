"""Which rows a network trains on, in what order and for how long."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import alharness
from alharness_plugins.models.weighting import merge_copies

BATCH_SIZE = 32


@dataclass(frozen=True)
class Plan:
    """The distinct rows that a fit trains on, and each step's batch as positions among them."""

    texts: tuple[str, ...]
    labels: alharness.Integers
    batches: alharness.Integers


@dataclass(frozen=True)
class Schedule:
    """Training lasts `steps` batches, or `epochs` over every row, or as the labels bought ask."""

    steps: int | None = None
    epochs: int | None = None
    passes: float = 6
    """Without `steps` or `epochs`, the rows drawn for each label bought."""
    min_steps: int = 60

    def __post_init__(self) -> None:
        if self.steps is not None and self.epochs is not None:
            raise ValueError("give steps or epochs, not both")
        if self.steps is not None and self.steps < 1:
            raise ValueError("steps must be at least 1")
        if self.epochs is not None and self.epochs < 1:
            raise ValueError("epochs must be at least 1")

    def plan(
        self,
        texts: Sequence[str],
        labels: alharness.Integers,
        weights: alharness.Floats | None,
        rng: np.random.Generator,
    ) -> Plan:
        """Draw every batch of a fit."""
        return self.plans(texts, labels, weights, [rng])[0]

    def plans(
        self,
        texts: Sequence[str],
        labels: alharness.Integers,
        weights: alharness.Floats | None,
        rngs: Sequence[np.random.Generator],
    ) -> list[Plan]:
        """A plan for each generator."""
        texts, labels, weights = merge_copies(texts, labels, None if self.epochs else weights)
        if not weights.any():
            raise ValueError("a network needs at least one text to train on")
        size = max(round(weights.sum()), 1)
        if self.epochs is not None:
            steps = self.epochs * math.ceil(size / BATCH_SIZE)
        else:
            steps = self.steps or max(self.min_steps, math.ceil(self.passes * size / BATCH_SIZE))
            # The score is macro-F1, and a sampler may buy few texts of a class.
            totals = np.bincount(labels, weights)
            weights = weights / np.where(totals, totals, 1)[labels]  # Classes weigh the same.
        plans = []
        for rng in rngs:
            passes = [_one_pass(weights, size, rng) for _ in range(0, steps * BATCH_SIZE, size)]
            # A row that is never drawn is left out, so that no untrained word counts as known.
            rows = np.concatenate(passes)[: steps * BATCH_SIZE].reshape(steps, BATCH_SIZE)
            drawn, batches = np.unique(rows, return_inverse=True)
            plans.append(Plan(tuple(texts[row] for row in drawn), labels[drawn], batches))
        return plans


def _one_pass(weights: alharness.Floats, size: int, rng: np.random.Generator) -> alharness.Integers:
    """`size` rows in proportion to their weights, by systematic sampling: equal weights shuffle."""
    ends = np.cumsum(weights)
    marks = (np.arange(size) + rng.random()) * (ends[-1] / size)
    return rng.permutation(np.searchsorted(ends[:-1], marks, side="right"))
