"""Self-training on the predictions that a text's neighbours share."""

import hashlib

import numpy as np

from alharness import Extra, Floats, Integers, Query
from alharness_plugins.samplers.geometry import nearest, unit
from alharness_plugins.samplers.ranking import sample_positions

_MOST_COMPARED = 20_000  # Finding neighbours compares all pairs.
_latest: dict[tuple[bytes, int], Integers] = {}


class SelfTraining:
    """Add pool texts under their predicted class, where most of their neighbours agree.

    After Schröder and Heyer 2024, "Self-Training for Sample-Efficient Active Learning for Text
    Classification with Pre-Trained Language Models".

    At most `n` texts take `share` of the weight, and each of their classes an equal part of it.

    Otherwise a class that is predicted too often would grow further. The paper's bar on probability
    is left out, because with many classes hardly a text passes it. `n` bounds the time of a fit.
    """

    version = 1

    def __init__(self, share: float = 0.5, neighbours: int = 15, n: int = 3000) -> None:
        if not 0 < share < 1:
            raise ValueError("share must be above 0 and below 1")
        if neighbours < 1:
            raise ValueError("neighbours must be at least 1")
        if n < 1:
            raise ValueError("n must be at least 1")
        self.share = share
        self.neighbours = neighbours
        self.n = n

    def expand(self, query: Query) -> Extra:
        # The same texts in the same order in every round, so that their neighbours can be kept.
        ids = np.sort(np.concatenate([query.pool.ids, query.labelled.ids]))
        ids = ids[sample_positions(_MOST_COMPARED, len(ids), np.random.default_rng(0))]
        pool = query.pool.take(np.flatnonzero(np.isin(query.pool.ids, ids)))
        if not len(pool):
            return Extra([], [], 0)
        known = np.isin(query.labelled.ids, ids)
        order = np.argsort(np.concatenate([pool.ids, query.labelled.ids[known]]))
        points = unit(np.vstack([pool.embeddings, query.labelled.embeddings[known]])[order])
        classes = np.concatenate([pool.probabilities.argmax(axis=1), query.labels[known]])[order]

        k = min(self.neighbours, len(points))
        votes = (classes[_neighbours(points, k)] == classes[:, None]).sum(axis=1)
        is_in_pool, has_words = order < len(pool), points.any(axis=1)
        agreed = np.flatnonzero((votes > k / 2) & is_in_pool & has_words)
        kept = agreed[_evenly(self.n, classes[agreed], query.rng)]
        labels = classes[kept]
        texts = [pool.texts[position] for position in order[kept].tolist()]
        return Extra(texts, labels, self.share, 1 / np.bincount(labels)[labels])


def _neighbours(points: Floats, k: int) -> Integers:
    """Return each point's `k` nearest, itself included. They are kept until the points move."""
    key = hashlib.sha256(points.data).digest(), k
    if (found := _latest.get(key)) is None:
        _latest.clear()
        found = _latest[key] = nearest(points, points, k)[0]
    return found


def _evenly(n: int, labels: Integers, rng: np.random.Generator) -> Integers:
    """Return at most `n` positions, drawn from the classes in turn."""
    shuffled = rng.permutation(len(labels))
    turns = np.empty(len(labels), int)
    for label in np.unique(labels):
        own = labels[shuffled] == label
        turns[own] = np.arange(own.sum())
    return np.sort(shuffled[np.argsort(turns, kind="stable")[:n]])
