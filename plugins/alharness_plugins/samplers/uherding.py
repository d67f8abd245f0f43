"""Uncertainty herding."""

import math

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.coverage import CANDIDATES, ROUNDING, Candidates, cover, gaussian
from alharness_plugins.samplers.geometry import blocks
from alharness_plugins.samplers.uncertainty import log, margin

_TEMPERATURES = np.arange(10, 200) / 10  # The authors' range, which never sharpens a model.
_HELD_OUT = 0.3
_BINS = 15


class UHerding:
    """Pick the texts that best cover the uncertain part of the pool.

    Bae, Sutherland and Oliveira 2025, "Uncertainty Herding: One Active Learning Method for All
    Label Budgets". Without `sigma`, it is the smallest distance between two labelled texts.
    """

    version = 1

    def __init__(self, sigma: float | None = None, candidates: int = CANDIDATES) -> None:
        if sigma is not None and not 0 < sigma < math.inf:
            raise ValueError("sigma must be a finite number above 0")
        if candidates < 1:
            raise ValueError("candidates must be at least 1")
        self.sigma = sigma
        self.candidates = candidates

    def select(self, query: Query) -> Integers:
        candidates = Candidates.of(query, self.candidates)
        uncertainty = None
        if len(query.labelled):
            logits = log(candidates.examples.probabilities)
            uncertainty = 1 - margin(_softmax(logits / _temperature(query)))
        kernel = gaussian(self.sigma or _smallest_distance(candidates.labelled))
        picks = cover(query.n, candidates.points, candidates.labelled, kernel, uncertainty)
        return candidates.batch(picks, query)


def _smallest_distance(points: Floats) -> float:
    """Return the least distance between two unit points that differ, or 1 if none do."""
    closest = -np.inf
    for block in blocks(len(points), len(points)):
        cosines = points[block] @ points.T
        closest = cosines.max(where=cosines < 1 - ROUNDING, initial=closest)
    return math.sqrt(2 - 2 * closest) if closest > -np.inf else 1


def _temperature(query: Query) -> float:
    """Return the temperature that best calibrates a model on the latest labels, held out."""
    seen = len(query.labelled) - int(_HELD_OUT * len(query.labelled))
    if seen == len(query.labelled):
        return 1
    model = query.train(np.arange(seen))
    logits = log(np.asarray(model.predict_proba(query.labelled.texts[seen:])))
    is_right = logits.argmax(axis=1) == query.labels[seen:]

    def calibration_error(temperature: float) -> float:
        confidence = _softmax(logits / temperature).max(axis=1)
        bins = np.ceil(confidence * _BINS).astype(int)
        return float(abs(np.bincount(bins, is_right - confidence)).sum())

    return min(_TEMPERATURES.tolist(), key=calibration_error)


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
