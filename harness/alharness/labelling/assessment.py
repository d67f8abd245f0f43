"""Tells the user after a batch how good the model is, and whether more labels still pay.

For the latter, the model is compared with one that lacks the latest labels. So the advice does not
depend on the size of a batch, nor on how often the command was left.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from alharness.api import Integers
from alharness.labelling.estimate import Estimate
from alharness.labelling.joining import CLASSIFIER, Comparison
from alharness.labelling.new_texts import NewTexts
from alharness.labelling.session import Session, Snapshot
from alharness.labelling.trainer import Trainer
from alharness.loop.classifier import Classifier
from alharness.notices import counted
from alharness.readers.provenance import BOTH

LATEST_LABELS = 100
WATCHED_TEXTS = 3000
SETTLED = 0.97
FEWEST_CHECKS = 30


@dataclass(frozen=True)
class Assessment:
    """Measures the model that one snapshot of the answers gives."""

    trainer: Trainer
    snapshot: Snapshot

    def lines(self) -> Iterator[str]:
        if not self.snapshot.left:
            yield "Every text has a label, so there is nothing to estimate."
        elif not self.snapshot.can_train:
            yield "There is no model yet: it needs examples of two classes."
        else:
            yield from self._estimates()
            if advice := self.advice():
                yield str(advice)

    def estimate(self) -> Estimate:
        """Estimate how good the labels are that `--auto` would give to the texts that are left."""
        snapshot, examined = self.snapshot, list(chain(*self.snapshot.examined))
        probabilities = self.trainer.probabilities(snapshot, examined)
        if not self.comparison:
            return Estimate(snapshot, probabilities.argmax(axis=1))
        predictions = self.comparison.predictions(examined, probabilities)
        return Estimate(snapshot, np.array([each.label for each in predictions], int))

    @cached_property
    def comparison(self) -> Comparison | None:
        """Return the comparison with the assistant, if there is one."""
        answers = self.trainer.assistant
        return None if answers is None else Comparison(self.trainer, self.snapshot, answers)

    @property
    def new_texts(self) -> NewTexts:
        return NewTexts(self.snapshot, len(self.trainer.pool.classes))

    def classifier_lines(self) -> Iterator[str]:
        """Say how good the classifier is on new texts, without an assistant's answers for them."""
        predicted = self._predict(self.trainer.classifier(self.snapshot), self.snapshot.sealed)
        return self.new_texts.lines({CLASSIFIER: predicted})

    def advice(self) -> StoppingAdvice | None:
        """Compare the model with an earlier one.

        Return None if there is none, or no fair checks.
        """
        now, then = self.snapshot, without_the_latest(self.snapshot)
        checks = now.checks.answered
        if not (then.can_train and now.checks.are_representative):
            return None
        models = self.trainer.earlier_classifier(then), self.trainer.classifier(now)
        watched = range(min(WATCHED_TEXTS, len(self.trainer.pool.texts)))
        before, after = (self._predict(model, watched) for model in models)
        was_right, is_right = (self._predict(m, checks) == list(checks.values()) for m in models)
        return StoppingAdvice(
            labels=len(now.training) - len(then.training),
            agreement=agreement(before, after, sorted({*now.training.values(), *checks.values()})),
            checks=len(checks),
            turned_right=int((is_right & ~was_right).sum()),
            turned_wrong=int((was_right & ~is_right).sum()),
        )

    def _estimates(self) -> Iterator[str]:
        yield from self.estimate().lines(self.trainer.pool.classes)
        if not self.comparison:
            yield from self.classifier_lines()
            return
        yield from self.new_texts.lines(self.comparison.classes(self.snapshot.sealed))
        if (winner := self.comparison.winner) == BOTH:
            yield "--auto uses both, since neither of the others is clearly better."
        else:
            yield f"--auto uses the {winner}, which beats both in a paired test on those checks."

    def _predict(self, model: Classifier, positions: Iterable[int]) -> Integers:
        texts = [self.trainer.pool.texts[position] for position in positions]
        return model.predict_proba(texts).argmax(axis=1)


def quality_lines(session: Session, trainer: Trainer) -> list[str]:
    """Return the sentences on the model's measured quality, for an export's card."""
    return list(Assessment(trainer, session.snapshot()).classifier_lines())


def without_the_latest(snapshot: Snapshot) -> Snapshot:
    """Return the snapshot as it was before its latest labels, of which at most half are dropped."""
    kept = len(snapshot.training) - min(LATEST_LABELS, len(snapshot.training) // 2)
    return replace(snapshot, training=dict(islice(snapshot.training.items(), kept)), awaited=[])


def agreement(before: Integers, after: Integers, classes: list[int]) -> float:
    """Return the F1 of one model's predictions against the other's, as a mean over the classes.

    After Altschuler and Bloodgood 2019, "Stopping Active Learning Based on Predicted Change of F
    Measure for Text Classification". A class that neither predicts counts as 0, so that a model
    which is stuck on one class never looks settled.
    """
    size = max(classes) + 1
    both = np.bincount(after[before == after], minlength=size)[classes]
    either = np.bincount(np.append(before, after), minlength=size)[classes]
    return float(np.mean(2 * both / np.maximum(either, 1)))


@dataclass(frozen=True)
class StoppingAdvice:
    """Says whether to go on labelling, from how much the latest labels changed the model."""

    labels: int
    """How many of the latest labels it is about."""
    agreement: float
    checks: int
    turned_right: int
    """How many checks the model got wrong before those labels, and gets right now."""
    turned_wrong: int

    @property
    def checks_improve(self) -> bool:
        """Return whether the checks gained more than the standard error of that gain."""
        return self.turned_right - self.turned_wrong > math.sqrt(
            self.turned_right + self.turned_wrong
        )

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
            f"{counted(self.turned_right, 'check')} turned right and {self.turned_wrong} wrong."
        )
