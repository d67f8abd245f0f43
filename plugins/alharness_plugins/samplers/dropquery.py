"""Querying by dropout."""

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.clustering import central_points
from alharness_plugins.samplers.geometry import blocks, unit
from alharness_plugins.samplers.ranking import fill_at_random, sample_positions
from alharness_plugins.samplers.uncertainty import log

_PASSES = 3
_CANDIDATES_PER_PICK = 25
_TEXTS_PER_DIMENSION = 10
_FAINT = 1e-3  # A direction in which embeddings hardly vary says nothing about the model.


class DropQuery:
    """Pick varied texts whose predicted class does not survive dropout.

    Gupte et al. 2024, "Revisiting Active Learning in the Era of Vision Foundation Models".

    The passes, the thresholds and the scaling of kept values are those of the authors' code.
    scikit-activeml makes five passes, and does not scale.
    """

    version = 1

    def __init__(self, dropout: float = 0.75) -> None:
        if not 0 < dropout < 1:
            raise ValueError("dropout must be above 0 and below 1")
        self.dropout = dropout

    def select(self, query: Query) -> Integers:
        candidates = np.arange(len(query.pool))
        if len(query.labelled):
            changes = self._changes(query)
            candidates = np.flatnonzero(changes >= 2)
            if len(candidates) < _CANDIDATES_PER_PICK * query.n:
                candidates = np.flatnonzero(changes >= 1)
        if len(candidates) > query.n:
            points = unit(query.pool.embeddings[candidates])
            candidates = candidates[central_points(points, query.n, query.rng)]
        return fill_at_random(candidates, query.n, len(query.pool), query.rng)

    def _changes(self, query: Query) -> Integers:
        """Count for each text the passes with dropout that change its predicted class."""
        embeddings = np.asarray(query.pool.embeddings, np.float32)
        slopes, intercepts = _linear_head(embeddings, query.pool.probabilities, query.rng)
        changes = np.zeros(len(embeddings), int)
        for block in blocks(*embeddings.shape):
            rows = embeddings[block]
            kept = query.rng.random((_PASSES, *rows.shape), np.float32) >= self.dropout
            usual = (rows @ slopes + intercepts).argmax(axis=-1)
            dropped = ((rows * kept) @ slopes / (1 - self.dropout) + intercepts).argmax(axis=-1)
            changes[block] = (dropped != usual).sum(axis=0)
        return changes


def _linear_head(
    embeddings: Floats, probabilities: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Estimate the layer from embeddings to logits, which a model does not hand out.

    Least squares finds it exactly where the model ends in one, and else the closest to it.
    """
    sample = sample_positions(_TEXTS_PER_DIMENSION * embeddings.shape[1], len(embeddings), rng)
    rows, logits = embeddings[sample].astype(float), log(probabilities[sample].astype(float))
    logits -= logits.mean(axis=1, keepdims=True)
    centre, mean = rows.mean(axis=0), logits.mean(axis=0)
    slopes = np.linalg.lstsq(rows - centre, logits - mean, rcond=_FAINT)[0]
    return slopes.astype(np.float32), (mean - centre @ slopes).astype(np.float32)
