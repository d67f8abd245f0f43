"""Scores a learner's models against labels that the learner does not have."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from alharness.api import NO_ANSWER, Floats, Integers, Metric
from alharness.data.split import POSITIVE, Split
from alharness.loop.classifier import Classifier
from alharness.loop.contract import checked_score
from alharness.loop.learner import Learner
from alharness.loop.randomness import seeded_like
from alharness.records import Evaluation

OPTIONAL_METRICS = ("f1_positive", "f1_remainder")


@dataclass(frozen=True)
class Scoring:
    """What a protocol wants scored."""

    restarts: int = 1
    """How many models are trained for each score."""
    optional: tuple[str, ...] = ()
    """Those of `OPTIONAL_METRICS` that the protocol names."""
    offered: Mapping[str, Metric] = field(default_factory=dict)
    """The metrics that it names and that plugins offer."""
    own_files: frozenset[str] = frozenset()
    """The source files of those, if they are under development."""

    @property
    def sampler_gets_best_restart(self) -> bool:
        """Whether the restart that does best on the unlabelled texts guides the sampler."""
        return "f1_remainder" in self.optional and self.restarts > 1


class Scorer:
    """Scores each round's models on the test set."""

    def __init__(self, learner: Learner, split: Split, scoring: Scoring) -> None:
        self._learner = learner
        self._split = split
        self._scoring = scoring
        self._remainder_f1: dict[tuple[int, int], float] = {}

    def evaluate(self) -> tuple[Evaluation, ...]:
        """Have the learner train a model for each restart, and score them all."""
        return tuple(map(self._evaluate, self._learner.classifiers(self._scoring.restarts)))

    def score_answers(self, answers: Integers) -> dict[str, float]:
        """Score a labeller's answers for the test set, where an abstention is never right."""
        classes = len(self._split.classes)
        abstains = answers == NO_ANSWER
        wrong = (self._split.test.labels + 1) % classes
        probabilities = np.eye(classes)[np.where(abstains, wrong, answers)]
        return self._test_scores(np.where(abstains, classes, answers), probabilities)

    def best_restart(self) -> Classifier:
        """The model that does best on the texts without a label, as the protocol `thesis` has it.

        This is the one place where labels that were not bought have a say in the picks.
        """
        return max(self._learner.classifiers(self._scoring.restarts), key=self._score_remainder)

    def _evaluate(self, classifier: Classifier) -> Evaluation:
        probabilities = classifier.predict_proba(self._split.test.texts)
        predicted = probabilities.argmax(axis=1)
        scores = self._test_scores(predicted, probabilities)
        if "f1_remainder" in self._scoring.optional:
            scores["f1_remainder"] = self._score_remainder(classifier)
        return Evaluation(scores=scores, collapsed=bool((predicted == predicted[0]).all()))

    def _test_scores(self, predicted: Integers, probabilities: Floats) -> dict[str, float]:
        truth = self._split.test.labels
        scores = standard_scores(truth, predicted)
        if "f1_positive" in self._scoring.optional:
            scores["f1_positive"] = positive_f1(truth, predicted)
        for name, metric in self._scoring.offered.items():
            with seeded_like(np.random.default_rng(0)):
                scores[name] = checked_score(name, metric(truth.copy(), probabilities.copy()))
        return scores

    def _score_remainder(self, classifier: Classifier) -> float:
        ledger, pool = self._learner.ledger, self._split.pool
        key = ledger.rounds, id(classifier)
        if key not in self._remainder_f1:
            rest = ledger.unlabelled
            predicted = classifier.predict_proba([pool.texts[i] for i in rest.tolist()]).argmax(1)
            self._remainder_f1[key] = standard_scores(pool.labels[rest], predicted)["f1"]
        return self._remainder_f1[key]


def standard_scores(truth: Integers, predicted: Integers) -> dict[str, float]:
    """Compute F1, accuracy and Matthews' correlation.

    Three calls of scikit-learn would take as long as a round of `logreg`.
    F1 is the mean over the classes in `truth`, so that all arms are averaged over the same ones.
    """
    size = max(truth.max(), predicted.max()) + 1
    actual, claimed = np.bincount(truth, minlength=size), np.bincount(predicted, minlength=size)
    hits = np.bincount(truth[truth == predicted], minlength=size)
    present, texts, right = actual > 0, len(truth), int(hits.sum())
    spread = math.sqrt((texts**2 - int(claimed @ claimed)) * (texts**2 - int(actual @ actual)))
    return {
        "f1": float(np.mean(2 * hits[present] / (actual + claimed)[present])),
        "accuracy": right / texts,
        "mcc": (right * texts - int(actual @ claimed)) / spread if spread else 0.0,
    }


def positive_f1(truth: Integers, predicted: Integers) -> float:
    """Compute the F1 of the class that stands against the rest."""
    actual, claimed = truth == POSITIVE, predicted == POSITIVE
    return float(2 * np.sum(actual & claimed) / max(actual.sum() + claimed.sum(), 1))
