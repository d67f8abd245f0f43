"""How a network is trained: on which rows, for how long, from which start and at which rates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import alharness
from alharness_plugins.models.weighting import merge_copies

BATCH_SIZE = 32


@dataclass(frozen=True)
class Rates:
    """The learning rates of a network's layers and of its word embeddings."""

    layers: float
    embeddings: float = 0
    decay: bool = False
    """Whether both fall to zero in a straight line over the fit."""


@dataclass(frozen=True)
class Recipe:
    """The initial weights and learning rates of a network that learns its own word embeddings.

    The embeddings start small and learn much faster than the layers: at first, there is little to
    learn but what each word means.
    """

    rates: Rates
    embedding_scale: float = 0.005
    """Embeddings start uniform within this distance of zero."""
    bag_of_words: bool = True
    """Whether the layers start as a sum over words, or as Keras would draw them."""


KERAS_DEFAULTS = Recipe(Rates(0.001, 0.001), embedding_scale=0.05, bag_of_words=False)


@dataclass(frozen=True)
class TrainingPlan:
    """The distinct rows that a fit trains on, and each step's batch as positions among them."""

    texts: tuple[str, ...]
    labels: alharness.Integers
    batches: alharness.Integers


@dataclass(frozen=True)
class Schedule:
    """The length of training: `steps` batches, `epochs` over all rows, or by the labels bought."""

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
    ) -> TrainingPlan:
        """Draw every batch of a fit."""
        return self.plans(texts, labels, weights, [rng])[0]

    def plans(
        self,
        texts: Sequence[str],
        labels: alharness.Integers,
        weights: alharness.Floats | None,
        rngs: Sequence[np.random.Generator],
    ) -> list[TrainingPlan]:
        """Draw every batch of a fit for each generator."""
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
            passes = [draw_pass(weights, size, rng) for _ in range(0, steps * BATCH_SIZE, size)]
            # A row that is never drawn is left out, so that no untrained word counts as known.
            rows = np.concatenate(passes)[: steps * BATCH_SIZE].reshape(steps, BATCH_SIZE)
            drawn, batches = np.unique(rows, return_inverse=True)
            plans.append(TrainingPlan(tuple(texts[row] for row in drawn), labels[drawn], batches))
        return plans


def draw_pass(weights: alharness.Floats, size: int, rng: np.random.Generator) -> alharness.Integers:
    """Draw `size` rows by their weights, by systematic sampling. Equal weights give a shuffle."""
    ends = np.cumsum(weights)
    marks = (np.arange(size) + rng.random()) * (ends[-1] / size)
    return rng.permutation(np.searchsorted(ends[:-1], marks, side="right"))


def regroup_by_length(
    batches: alharness.Integers, lengths: alharness.Integers, group: int, rng: np.random.Generator
) -> alharness.Integers:
    """Sort the rows of each `group` batches by length, so that a batch needs little padding."""
    regrouped = []
    for start in range(0, len(batches), group):
        rows = batches[start : start + group].ravel()
        rows = rows[np.argsort(lengths[rows], kind="stable")]
        regrouped.append(rng.permutation(rows.reshape(-1, batches.shape[1])))
    return np.concatenate(regrouped)
