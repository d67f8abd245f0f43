"""Scores a learner's models against labels that the learner does not have."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from alharness.api import Metric
from alharness.data.split import Split
from alharness.loop.classifier import Classifier
from alharness.loop.contract import checked_score
from alharness.loop.learner import Learner
from alharness.loop.metrics import positive_f1, standard_scores
from alharness.loop.randomness import seeded_like
from alharness.records import Evaluation

OPTIONAL_METRICS = ("f1_positive", "f1_remainder")


@dataclass(frozen=True)
class Scoring:
    restarts: int = 1
    optional: tuple[str, ...] = ()
    """Those of `OPTIONAL_METRICS` that the protocol names."""
    offered: Mapping[str, Metric] = field(default_factory=dict)
    """Those that it names and plugins offer."""

    @property
    def picks_by_remainder(self) -> bool:
        return "f1_remainder" in self.optional and self.restarts > 1


class Examiner:
    def __init__(self, learner: Learner, split: Split, scoring: Scoring) -> None:
        self._learner = learner
        self._split = split
        self._scoring = scoring
        self._remainder_f1: dict[tuple[int, int], float] = {}

    def evaluate(self) -> tuple[Evaluation, ...]:
        return tuple(map(self._evaluate, self._learner.classifiers(self._scoring.restarts)))

    def best_restart(self) -> Classifier:
        """The thesis lets the restart that does best on the unlabelled texts pick the batch."""
        return max(self._learner.classifiers(self._scoring.restarts), key=self._score_remainder)

    def _evaluate(self, classifier: Classifier) -> Evaluation:
        truth, scoring = self._split.test.labels, self._scoring
        probabilities = classifier.predict_proba(self._split.test.texts)
        predicted = probabilities.argmax(axis=1)
        scores = standard_scores(truth, predicted)
        if "f1_positive" in scoring.optional:
            scores["f1_positive"] = positive_f1(truth, predicted)
        if "f1_remainder" in scoring.optional:
            scores["f1_remainder"] = self._score_remainder(classifier)
        for name, metric in scoring.offered.items():
            with seeded_like(np.random.default_rng(0)):
                scores[name] = checked_score(name, metric(truth.copy(), probabilities.copy()))
        return Evaluation(scores=scores, collapsed=bool((predicted == predicted[0]).all()))

    def _score_remainder(self, classifier: Classifier) -> float:
        ledger, pool = self._learner.ledger, self._split.pool
        key = ledger.rounds, id(classifier)
        if key not in self._remainder_f1:
            rest = ledger.unlabelled
            predicted = classifier.predict_proba([pool.texts[i] for i in rest.tolist()]).argmax(1)
            self._remainder_f1[key] = standard_scores(pool.labels[rest], predicted)["f1"]
        return self._remainder_f1[key]
