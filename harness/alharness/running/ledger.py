"""What a run has bought, and the policy that decides what it buys next and trains on."""

import numpy as np

from alharness.api import Generate, History, Label, Purchase
from alharness.registry.choice import Choice
from alharness.running.classifier import Example
from alharness.running.contract import checked_order, checked_training_set
from alharness.running.learner import Learner, Stream, random_stream
from alharness.running.schedule import Schedule, money
from alharness.running.scoring import positive_f1


class Ledger:
    def __init__(self, policy: Choice, schedule: Schedule, learner: Learner, seed: int) -> None:
        self.policy = policy.build()
        self.spent = 0.0
        self._choice = policy
        self._schedule = schedule
        self._learner = learner
        self._seed = seed
        self._purchases: list[Purchase] = []
        self._examples: list[Example] = []
        self._estimates: dict[tuple[int, int], float] = {}

    def next_order(self) -> Label | Generate:
        with self._learner.stopwatch.timing("select"):
            return checked_order(self._choice, self.policy.next(self._history()))

    def enter(self, batch: list[Example], cost: float, *, generated: bool) -> None:
        labels = np.array([example.label for example in batch])
        labels.flags.writeable = False
        self._purchases.append(Purchase(generated, labels, money(cost)))
        self._examples += batch
        self.spent = money(self.spent + cost)
        chosen = self._examples
        if hasattr(self.policy, "training_set"):
            rng = random_stream(self._seed, Stream.TRAINING_SET)
            returned = self.policy.training_set(self._history(), rng)
            positions = checked_training_set(self._choice, returned, examples=len(chosen))
            chosen = [chosen[position] for position in positions]
        # A text that was assumed to be negative gives way to its true label.
        checked = {example.text: example for example in self._learner.labelled.values()}
        self._learner.train_on([e for e in chosen if checked.get(e.text, e) is e])

    def _history(self) -> History:
        schedule = self._schedule
        return History(
            purchases=tuple(self._purchases),
            batch=schedule.batch if self._purchases else schedule.start or schedule.batch,
            label_price=schedule.label_price,
            generate_price=schedule.generate_price,
            cross_validate=self._cross_validate,
        )

    def _cross_validate(self, purchases: int, folds: int) -> float:
        if (purchases, folds) not in self._estimates:
            examples = self._examples[: sum(len(p.labels) for p in self._purchases[:purchases])]
            labels = np.array([example.label for example in examples])
            rng = random_stream(self._seed, Stream.FOLDS, purchases)
            fold_of = np.argsort(np.lexsort((rng.random(len(labels)), labels))) % folds
            predicted = np.empty_like(labels)
            for fold in np.unique(fold_of):
                held_out = fold_of == fold
                rest = [e for e, out in zip(examples, held_out, strict=True) if not out]
                classifier = self._learner.new_classifier().train(rest, rng)
                texts = [examples[i].text for i in np.flatnonzero(held_out)]
                predicted[held_out] = classifier.predict_proba(texts).argmax(axis=1)
            self._estimates[purchases, folds] = positive_f1(labels, predicted)
        return self._estimates[purchases, folds]
