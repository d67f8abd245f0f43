"""Whether more labels still pay, going by what the latest ones did.

The model is compared with one that lacks them, so the advice does not depend on the size of a
batch, nor on how often the command was left.
"""

import math
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from alharness.api import Integers
from alharness.labelling.snapshot import Snapshot
from alharness.notices import counted

LATEST_LABELS = 100
WATCHED_TEXTS = 3000
SETTLED = 0.97
FEWEST_CHECKS = 30


def without_the_latest(snapshot: Snapshot) -> Snapshot:
    kept = len(snapshot.training) - min(LATEST_LABELS, len(snapshot.training) // 2)
    return replace(snapshot, training=dict(islice(snapshot.training.items(), kept)), awaited=[])


def agreement(before: Integers, after: Integers, classes: list[int]) -> float:
    """The F1 of one model's predictions against the other's, as a mean over the classes.

    After Altschuler and Bloodgood 2019, "Stopping Active Learning Based on Predicted Change of F
    Measure for Text Classification". A class that neither predicts counts as 0, so that a model
    which is stuck on one class never looks settled.
    """
    size = max(classes) + 1
    both = np.bincount(after[before == after], minlength=size)[classes]
    either = np.bincount(np.append(before, after), minlength=size)[classes]
    return float(np.mean(2 * both / np.maximum(either, 1)))


@dataclass(frozen=True)
class Advice:
    labels: int
    """How many of the latest labels it is about."""
    agreement: float
    checks: int
    mended: int
    """The checks that those labels put right."""
    spoilt: int

    @property
    def checks_improve(self) -> bool:
        """By more than the standard error."""
        return self.mended - self.spoilt > math.sqrt(self.mended + self.spoilt)

    @property
    def may_stop(self) -> bool:
        is_settled = self.agreement >= SETTLED and self.checks >= FEWEST_CHECKS
        return is_settled and not self.checks_improve

    def __str__(self) -> str:
        if self.may_stop:
            verdict = "More labels pay little now"
        elif self.agreement >= SETTLED and not self.checks_improve:
            verdict = f"Go on, since {self.checks} checks are too few to stop on"
        else:
            verdict = "More labels still pay"
        return (
            f"{verdict}. Before and after the last {self.labels}, predictions agree by "
            f"{math.floor(self.agreement * 100)}% (settled is {SETTLED:.0%}); "
            f"{counted(self.mended, 'check')} turned right and {self.spoilt} wrong."
        )
