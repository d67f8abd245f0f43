"""Makes a model's probabilities mean what they say, by texts that it was not trained on."""

from dataclasses import dataclass

import numpy as np

from alharness.api import Floats, Integers
from alharness.labelling.estimate import FEWEST_CHECKS
from alharness.labelling.session import Snapshot
from alharness.labelling.trainer import Trainer

POWERS = np.geomspace(1 / 4, 32, 57)
_SLIPS = 0.001
"""Added to the probability of an answer, so that one slip of a person cannot decide a fit."""


@dataclass(frozen=True)
class Calibration:
    """Sharpens or flattens probabilities, which is known as temperature scaling."""

    power: float

    def apply(self, probabilities: Floats) -> Floats:
        """Raise each row to the power, and make it add up to 1. Its likeliest class stays."""
        raised = (probabilities / probabilities.max(axis=1, keepdims=True)) ** self.power
        calibrated: Floats = raised / raised.sum(axis=1, keepdims=True)
        return calibrated

    @property
    def penalty(self) -> float:
        """Return the loss that keeps a fit to few texts near the power 1, which changes nothing."""
        return float(np.log(self.power) ** 2 / 2)


def calibration_at(snapshot: Snapshot, trainer: Trainer) -> Calibration:
    """Return the calibration under which the answers that were not trained on are likeliest."""
    unseen = trainer.unseen(snapshot)
    if len(unseen) < FEWEST_CHECKS:
        return Calibration(1)
    probabilities = trainer.probabilities(snapshot, unseen)
    labels = np.array(list(unseen.values()))
    return min(
        map(Calibration, POWERS.tolist()),
        key=lambda each: surprise(each.apply(probabilities), labels).sum() + each.penalty,
    )


def surprise(probabilities: Floats, labels: Integers) -> Floats:
    """Return the log loss of each row."""
    losses: Floats = -np.log(probabilities[np.arange(len(labels)), labels] + _SLIPS)
    return losses
