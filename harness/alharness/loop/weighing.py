"""How much an assistant's labels count, by what people's labels show of their quality."""

from collections.abc import Callable, Sequence

import numpy as np

from alharness.api import Floats, Integers
from alharness.loop.classifier import Classifier, TrainingSet

_EVIDENCE = 3.5
_PRIOR_TEXTS = 3
_LEAST_WEIGHT = 0.05


def weighed(
    bought: TrainingSet,
    *,
    picked: Integers,
    labels: Integers,
    open_positions: Integers,
    texts: Sequence[str],
    suggestions: Integers,
    n_classes: int,
    train: Callable[[TrainingSet], Classifier],
    rng: np.random.Generator,
) -> TrainingSet:
    """What the round's model is trained on: `bought` itself where the assistant is left out."""
    is_answered = suggestions[picked] >= 0
    counts = np.zeros((n_classes, n_classes))
    np.add.at(counts, (labels[is_answered], suggestions[picked][is_answered]), 1)
    answered = open_positions[suggestions[open_positions] >= 0]
    if not len(answered) or not _beats_chance(counts):
        return bought
    others = [texts[position] for position in answered.tolist()]
    likelihoods = _confusions(counts).T[suggestions[answered]]
    beliefs = (train(bought).predict_proba(others) + 0.1 / n_classes) * likelihoods
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    rows, classes = np.nonzero(beliefs > _LEAST_WEIGHT)
    return TrainingSet(
        [*bought.texts, *(others[row] for row in rows.tolist())],
        np.concatenate([bought.labels, classes]),
        np.concatenate([bought.weights, beliefs[rows, classes]]),
    )


def _beats_chance(counts: Floats) -> bool:
    chance = counts.sum(axis=0) @ counts.sum(axis=1) / max(counts.sum(), 1)
    return bool(np.trace(counts) > chance + _EVIDENCE * np.sqrt(chance))


def _confusions(counts: Floats) -> Floats:
    accuracy = (np.trace(counts) + 1) / (counts.sum() + 2)
    prior = np.where(np.eye(len(counts)), accuracy, (1 - accuracy) / (len(counts) - 1))
    table: Floats = counts + _PRIOR_TEXTS * prior
    table /= table.sum(axis=1, keepdims=True)
    return table
