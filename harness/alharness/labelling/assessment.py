"""What the user is told after a batch: how good the model is, and whether to go on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from alharness.api import Integers
from alharness.labelling.estimate import Estimate
from alharness.labelling.snapshot import Snapshot
from alharness.labelling.stopping import WATCHED_TEXTS, Advice, agreement, without_the_latest
from alharness.labelling.trainer import Trainer
from alharness.loop.classifier import Classifier


@dataclass(frozen=True)
class Assessment:
    trainer: Trainer
    snapshot: Snapshot

    def lines(self) -> Iterator[str]:
        if not self.snapshot.left:
            yield "Every text has a label, so there is nothing to estimate."
        elif not self.snapshot.can_train:
            yield "There is no model yet: it needs examples of two classes."
        else:
            yield from self.estimate().lines(self.trainer.pool.classes)
            if advice := self.advice():
                yield str(advice)

    def estimate(self) -> Estimate:
        snapshot = self.snapshot
        model = self.trainer.classifier(snapshot)
        return Estimate(snapshot, self._predict(model, chain(*snapshot.examined)))

    def advice(self) -> Advice | None:
        """None while there is nothing to compare with, or the answers miss a part of the file."""
        now, then = self.snapshot, without_the_latest(self.snapshot)
        checks = now.checks.answered
        if not (then.can_train and now.checks.stand_for_the_rest):
            return None
        models = self.trainer.earlier_classifier(then), self.trainer.classifier(now)
        watched = range(min(WATCHED_TEXTS, len(self.trainer.pool.texts)))
        before, after = (self._predict(model, watched) for model in models)
        was_right, is_right = (self._predict(m, checks) == list(checks.values()) for m in models)
        return Advice(
            labels=len(now.training) - len(then.training),
            agreement=agreement(before, after, sorted({*now.training.values(), *checks.values()})),
            checks=len(checks),
            mended=int((is_right & ~was_right).sum()),
            spoilt=int((was_right & ~is_right).sum()),
        )

    def _predict(self, model: Classifier, positions: Iterable[int]) -> Integers:
        texts = [self.trainer.pool.texts[position] for position in positions]
        return model.predict_proba(texts).argmax(axis=1) if texts else np.zeros(0, int)
