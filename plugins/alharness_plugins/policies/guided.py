"""Guided learning (Attenberg and Provost 2010)."""

import numpy as np

from alharness import Generate, History, Label
from alharness_plugins.policies.rare import Balanced

FOLDS = 5
FEWEST_ESTIMATES = 6
ESTIMATES_IN_SLOPE = 4


class Guided(Balanced):
    """Only have positives written."""

    version = 1

    def next(self, history: History) -> Generate:
        return self.generate(history)


class GuidedHybrid(Balanced):
    """Have positives written until learning levels off, then label.

    `slope` is in cross-validated F1 per dollar, since dollars are the learning curve's axis.
    """

    version = 1

    def __init__(self, slope: float = 5e-5, negatives: int = 3) -> None:
        super().__init__(negatives)
        self.slope = slope

    def next(self, history: History) -> Label | Generate:
        has_switched = any(not purchase.generated for purchase in history.purchases)
        if has_switched or self._has_levelled_off(history):
            return Label(history.batch)
        return self.generate(history)

    def _has_levelled_off(self, history: History) -> bool:
        batches = len(history.purchases)
        if batches < FEWEST_ESTIMATES:
            return False
        spent = np.cumsum([purchase.cost for purchase in history.purchases])
        latest = range(batches - ESTIMATES_IN_SLOPE + 1, batches + 1)
        f1 = [history.cross_validate(purchases, FOLDS) for purchases in latest]
        return bool(np.polyfit(spent[-ESTIMATES_IN_SLOPE:], f1, 1)[0] < self.slope)
