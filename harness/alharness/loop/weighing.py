"""How much an assistant's labels count, by what the labeller's answers show of their quality.

docs/assistants.md explains the rule, and says how its constants were chosen.
"""

from collections.abc import Callable, Sequence

import numpy as np

from alharness.api import NO_ANSWER, Floats, Integers
from alharness.loop.classifier import Classifier, TrainingSet

_ENOUGH_EVIDENCE = np.log(100)
"""An assistant counts once skill explains its answers a hundred times as well as luck does."""

_SKILLS = np.linspace(0.1, 0.9, 9)
"""An assistant's skill is the share of texts whose class it knows. It guesses the others."""

_PRIOR_TEXTS = 10
"""For each answer that it can give, an assistant's overall skill counts as this many labels."""

_SMOOTHING = 0.5
"""Shared out among a model's probabilities, so that a class without a label is not ruled out."""

_SHARPENING = 2
"""A power for those probabilities, since a model with few labels is less sure than it could be."""

_LEAST_BELIEF = 0.05
"""Beyond a text's two likeliest classes, a class needs this probability to be trained on."""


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
) -> TrainingSet:
    """What the round's model is trained on: `bought` itself where the assistant is left out.

    `texts` and `suggestions` are those of the whole pool. The labeller gave `labels` to the
    positions `picked`, in that order, and none to `open_positions`.
    """
    is_answered = suggestions[picked] != NO_ANSWER
    labels, answers = labels[is_answered], suggestions[picked[is_answered]]
    open_positions = open_positions[suggestions[open_positions] != NO_ANSWER]
    evidence = _evidence_so_far(labels, answers, n_classes)
    if not len(open_positions) or evidence.max(initial=0) < _ENOUGH_EVIDENCE:
        return bought

    open_texts = [texts[position] for position in open_positions.tolist()]
    open_answers = suggestions[open_positions]
    probabilities = train(bought).predict_proba(open_texts)
    # The assistant stays if the evidence still holds, or if it agrees with the model on the rest of
    # the pool. A sampler that seeks out its mistakes lowers only the first, and mere luck both.
    agreement = _evidence_in_all(probabilities.argmax(axis=1), open_answers, n_classes)
    if max(evidence[-1], agreement) < _ENOUGH_EVIDENCE:
        return bought

    # Picks after the peak are so hard that they would misjudge the assistant on the other texts.
    typical = slice(evidence.argmax() + 1)
    counts = _class_counts_by_answer(labels[typical], answers[typical], n_classes)
    beliefs = counts[open_answers] * _leanings(probabilities)
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    rows, classes = _likely(beliefs)
    return TrainingSet(
        [*bought.texts, *(open_texts[row] for row in rows.tolist())],
        np.concatenate([bought.labels, classes]),
        np.concatenate([bought.weights, beliefs[rows, classes]]),
    )


def _evidence_so_far(labels: Integers, answers: Integers, n_classes: int) -> Floats:
    """The evidence after each label."""
    given = answers[:, None] == np.arange(n_classes)
    right = given & (labels == answers)[:, None]
    return _evidence(given.cumsum(axis=0), right.cumsum(axis=0))


def _evidence_in_all(labels: Integers, answers: Integers, n_classes: int) -> float:
    given = np.bincount(answers, minlength=n_classes)
    right = np.bincount(answers[labels == answers], minlength=n_classes)
    return float(_evidence(given, right))


def _evidence(given: Integers, right: Integers) -> Floats:
    """The logarithm of how much likelier the answers are with some skill than with none.

    The last axis counts, for each class, how often it was the answer and how often rightly.
    A guess follows the assistant's own habits, so a constant answer is no evidence at all.
    """
    total = given.sum(axis=-1, keepdims=True)
    habits = np.maximum(given, 1) / total
    wrong = (given - right).sum(axis=-1)
    by_skill = [
        (right * np.log(1 - skill + skill / habits)).sum(axis=-1) + wrong * np.log(1 - skill)
        for skill in _SKILLS
    ]
    evidence: Floats = np.logaddexp.reduce(by_skill) - np.log(len(_SKILLS))
    return evidence


def _class_counts_by_answer(labels: Integers, answers: Integers, n_classes: int) -> Floats:
    """For each answer, a row of how often the labeller chose each class, with a prior."""
    counts = np.zeros((n_classes, n_classes))
    np.add.at(counts, (answers, labels), 1)
    by_luck = counts.sum(axis=0) @ counts.sum(axis=1) / len(labels)
    # Cohen's kappa, with one more mistake so that no class is ever impossible.
    skill = max(np.trace(counts) - by_luck, 0) / (len(labels) + 1 - by_luck)
    shares = (counts.sum(axis=0) + 1) / (len(labels) + n_classes)
    return counts + _PRIOR_TEXTS * (skill * np.eye(n_classes) + (1 - skill) * shares)


def _leanings(probabilities: Floats) -> Floats:
    """How much more the model favours each class for a text than for the average text.

    Dividing by the mean takes out how common each class is, which the counts hold already.
    """
    smoothed = probabilities + _SMOOTHING / probabilities.shape[1]
    leanings: Floats = (smoothed / smoothed.mean(axis=0)) ** _SHARPENING
    return leanings


def _likely(beliefs: Floats) -> tuple[Integers, Integers]:
    """The row and class of each belief that is worth training on."""
    is_kept = beliefs >= _LEAST_BELIEF
    np.put_along_axis(is_kept, np.argpartition(beliefs, -2, axis=1)[:, -2:], True, axis=1)
    rows, classes = np.nonzero(is_kept)
    return rows, classes
