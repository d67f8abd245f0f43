"""Which texts each step trains on. A batch is a row of positions among the training texts."""

from collections.abc import Sequence

import numpy as np

from alharness import Floats, Integers

SORTED_TOGETHER = 4


def draw(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Draw `count` positions by their weights, in passes. Equal weights give plain shuffles."""
    size, ends = max(round(weights.sum()), 1), np.cumsum(weights)
    passes = []
    for _ in range(0, count, size):
        marks = (np.arange(size) + rng.random()) * (ends[-1] / size)
        passes.append(rng.permutation(np.searchsorted(ends[:-1], marks, side="right")))
    return np.concatenate(passes)[:count]


def by_length(batches: Integers, texts: Sequence[str], rng: np.random.Generator) -> Integers:
    """Regroup every few batches so that texts of like length meet, and need little padding."""
    lengths = np.array([len(text) for text in texts])
    dealt = []
    for start in range(0, len(batches), SORTED_TOGETHER):
        few = batches[start : start + SORTED_TOGETHER]
        in_order = few.ravel()[np.argsort(lengths[few.ravel()], kind="stable")]
        dealt.append(rng.permutation(in_order.reshape(few.shape)))
    return np.concatenate(dealt)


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
