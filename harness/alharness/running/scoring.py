"""Scores a learner's models against labels that the learner does not have."""

from collections.abc import Sequence

import numpy as np

from alharness.api import Integers
from alharness.data.split import POSITIVE, Split
from alharness.records import Evaluation
from alharness.running.classifier import Classifier
from alharness.running.learner import Learner
from alharness.running.schedule import Schedule


def macro_f1(truth: Integers, predicted: Integers) -> float:
    """The mean F1 of the classes in `truth`, so that all arms are averaged over the same ones."""
    size = max(truth.max(), predicted.max()) + 1
    actual, claimed = np.bincount(truth, minlength=size), np.bincount(predicted, minlength=size)
    hits = np.bincount(truth[truth == predicted], minlength=size)
    present = actual > 0
    return float(np.mean(2 * hits[present] / (actual + claimed)[present]))


def positive_f1(truth: Integers, predicted: Integers) -> float:
    actual, claimed = truth == POSITIVE, predicted == POSITIVE
    return float(2 * np.sum(actual & claimed) / max(actual.sum() + claimed.sum(), 1))


class Examiner:
    def __init__(self, learner: Learner, split: Split, schedule: Schedule) -> None:
        self._learner = learner
        self._split = split
        self._schedule = schedule
        self._remainder_f1: dict[tuple[int, int], float] = {}

    def evaluate(self) -> tuple[Evaluation, ...]:
        return tuple(map(self._evaluate, range(self._schedule.restarts)))

    @property
    def picks_by_remainder(self) -> bool:
        return "f1_remainder" in self._schedule.metrics and self._schedule.restarts > 1

    def best_restart(self) -> Classifier:
        """The thesis lets the restart that does best on the unlabelled texts pick the batch."""
        restarts = range(self._schedule.restarts)
        return self._learner.classifier(max(restarts, key=self._score_remainder))

    def _evaluate(self, restart: int) -> Evaluation:
        truth = self._split.test.labels
        predicted = self._predict(restart, self._split.test.texts)
        scores = {"f1": macro_f1(truth, predicted), "accuracy": float(np.mean(truth == predicted))}
        if "f1_positive" in self._schedule.metrics:
            scores["f1_positive"] = positive_f1(truth, predicted)
        if "f1_remainder" in self._schedule.metrics:
            scores["f1_remainder"] = self._score_remainder(restart)
        return Evaluation(scores=scores, collapsed=bool((predicted == predicted[0]).all()))

    def _predict(self, restart: int, texts: Sequence[str]) -> Integers:
        predicted: Integers = self._learner.classifier(restart).predict_proba(texts).argmax(axis=1)
        return predicted

    def _score_remainder(self, restart: int) -> float:
        key = self._learner.rounds, restart
        if key not in self._remainder_f1:
            pool, rest = self._split.pool, self._learner.unlabelled
            predicted = self._predict(restart, [pool.texts[i] for i in rest.tolist()])
            self._remainder_f1[key] = macro_f1(pool.labels[rest], predicted)
        return self._remainder_f1[key]
