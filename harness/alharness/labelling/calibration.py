"""Makes a model's probabilities mean what they say, by the checks that it was not trained on."""

from dataclasses import dataclass

import numpy as np

from alharness.api import Floats, Integers
from alharness.labelling.session import Session
from alharness.labelling.trainer import Trainer

_POWERS = np.geomspace(1 / 4, 32, 85)


@dataclass(frozen=True)
class Calibration:
    """Sharpens or flattens probabilities, which is known as temperature scaling."""

    power: float

    def apply(self, probabilities: Floats) -> Floats:
        """Raise each row to the power, and make it add up to 1. Its likeliest class stays."""
        raised = (probabilities / probabilities.max(axis=1, keepdims=True)) ** self.power
        calibrated: Floats = raised / raised.sum(axis=1, keepdims=True)
        return calibrated


def calibration_for(session: Session, trainer: Trainer) -> Calibration:
    """Return the calibration of the model that the answers give."""
    snapshot = session.snapshot()
    checks = snapshot.checks.answered
    if not checks:
        return Calibration(1)
    texts = [trainer.pool.texts[position] for position in checks]
    return fitted(trainer.classifier(snapshot).predict_proba(texts), np.array([*checks.values()]))


def fitted(probabilities: Floats, labels: Integers) -> Calibration:
    """Return the calibration whose confidence best foretells which predictions are right."""
    is_right = probabilities.argmax(axis=1) == labels

    def loss(calibration: Calibration) -> float:
        errors = calibration.apply(probabilities).max(axis=1) - is_right
        return float((errors**2).sum() + 0.1 * np.log(calibration.power) ** 2)

    return min(map(Calibration, _POWERS.tolist()), key=loss)
