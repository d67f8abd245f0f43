"""Which texts each step trains on. A batch is a row of positions among the training texts."""

from collections.abc import Sequence

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.networks.schedule import draw_pass, regroup_by_length

SORTED_TOGETHER = 4


def draw(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Draw `count` positions by their weights, in passes. Equal weights give plain shuffles."""
    size = max(round(weights.sum()), 1)
    passes = [draw_pass(weights, size, rng) for _ in range(0, count, size)]
    return np.concatenate(passes)[:count]


def by_length(batches: Integers, texts: Sequence[str], rng: np.random.Generator) -> Integers:
    """Regroup every few batches so that texts of like length meet, and need little padding."""
    lengths = np.array([len(text) for text in texts])
    return regroup_by_length(batches, lengths, SORTED_TOGETHER, rng)


def partners(
    drawn: Integers, labels: Integers, weights: Floats, rng: np.random.Generator
) -> Integers:
    """Draw for each text a random one of the same class, which may be itself."""
    found = np.empty_like(drawn)
    for label in np.unique(labels[drawn]):
        members, asking = np.flatnonzero(labels == label), labels[drawn] == label
        found[asking] = rng.choice(
            members, asking.sum(), p=weights[members] / weights[members].sum()
        )
    return found
