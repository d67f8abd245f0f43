"""Joins the classifier's prediction with an assistant's answer, and compares the three."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from alharness.api import NO_ANSWER, Floats, Integers
from alharness.labelling.calibration import POWERS, Calibration, calibration_at, surprise
from alharness.labelling.session import Snapshot
from alharness.labelling.trainer import Trainer
from alharness.readers.provenance import ASSISTANT, BOTH

CLASSIFIER = "classifier"

_FACTORS = np.geomspace(1, 4096, 25)
_SMOOTHING = 0.01
"""Shared out among the classes, so that the assistant can name one that the classifier lacks."""
_SIGNIFICANCE = 0.025
"""For each of the two that could beat both."""


@dataclass(frozen=True)
class Join:
    """Calibrates the classifier, and makes the assistant's class `factor` times as likely."""

    calibration: Calibration
    factor: float

    def apply(self, probabilities: Floats, answers: Integers) -> Floats:
        n_classes = probabilities.shape[1]
        joined = self.calibration.apply(probabilities + _SMOOTHING / n_classes)
        joined[np.equal.outer(answers, np.arange(n_classes))] *= self.factor
        normalised: Floats = joined / joined.sum(axis=1, keepdims=True)
        return normalised

    @property
    def penalty(self) -> float:
        """Return the loss that keeps a fit to few texts from trusting the assistant blindly."""
        return self.calibration.penalty + float(np.log(self.factor) ** 2 / 32)


class Prediction(NamedTuple):
    """A text's class, the probability that it is right, and which of the three gave it."""

    label: int
    confidence: float
    source: str


class Comparison:
    """The assistant, the classifier and both, at one snapshot. Texts are known by position."""

    def __init__(self, trainer: Trainer, snapshot: Snapshot, answers: Integers) -> None:
        """`answers` has the assistant's class for each text of the file, or `NO_ANSWER`."""
        self._trainer, self._snapshot, self._answers = trainer, snapshot, answers
        unseen = trainer.unseen(snapshot)
        positions, labels = list(unseen), np.array(list(unseen.values()), int)
        rows = trainer.probabilities(snapshot, positions), answers[positions]
        joins = [Join(Calibration(p), f) for p, f in product(POWERS[::2].tolist(), _FACTORS)]
        losses = np.array([surprise(join.apply(*rows), labels) for join in joins])
        totals = losses.sum(axis=1) + [join.penalty for join in joins]
        self.join: Join = joins[totals.argmin()]
        without_each = (totals[:, None] - losses).argmin(axis=0)
        self._join_without = {at: joins[i] for at, i in zip(positions, without_each, strict=True)}
        """For each check, the join that the others give. Its own answer would flatter it."""
        self.winner = self._winner()
        """Both, unless another is right on significantly more of the sealed checks."""

    def classes(self, positions: Iterable[int]) -> dict[str, Integers]:
        """Return the class that each of the three gives to each of these texts."""
        at = list(positions)
        probabilities = self._trainer.probabilities(self._snapshot, at)
        return {
            ASSISTANT: self._answers[at],
            CLASSIFIER: probabilities.argmax(axis=1),
            BOTH: self._joined(at, probabilities).argmax(axis=1),
        }

    def predictions(self, at: list[int], probabilities: Floats) -> Iterator[Prediction]:
        """Yield the winner's predictions, or the classifier's where the assistant abstained.

        `probabilities` are the classifier's for those texts, before calibration.
        """
        if self.winner == CLASSIFIER:
            rows = calibration_at(self._snapshot, self._trainer).apply(probabilities)
        else:
            rows = self._joined(at, probabilities)
        for row, answer in zip(rows, self._answers[at].tolist(), strict=True):
            source = CLASSIFIER if answer == NO_ANSWER else self.winner
            label = answer if source == ASSISTANT else int(row.argmax())
            yield Prediction(label, float(row[label]), source)

    def _joined(self, positions: list[int], probabilities: Floats) -> Floats:
        answers = self._answers[positions]
        joined = self.join.apply(probabilities, answers)
        for row, position in enumerate(positions):
            if join := self._join_without.get(position):
                joined[[row]] = join.apply(probabilities[[row]], answers[[row]])
        return joined

    def _winner(self) -> str:
        checks = {at: label for at, label in self._snapshot.sealed.items() if label != NO_ANSWER}
        truth = list(checks.values())
        is_right = {name: classes == truth for name, classes in self.classes(checks).items()}
        p_values = {}
        for rival in (ASSISTANT, CLASSIFIER):  # McNemar's exact test, on one side.
            differs = is_right[rival] != is_right[BOTH]
            p_values[rival] = bdtr(is_right[BOTH][differs].sum(), differs.sum(), 0.5)
        best = min(p_values, key=p_values.__getitem__)
        return best if p_values[best] < _SIGNIFICANCE else BOTH
