"""A policy plugin as the loop uses it: it orders what to buy, and may say what to train on."""

from dataclasses import dataclass

import numpy as np

from alharness.api import Generate, History, Label
from alharness.loop.classifier import TrainingSet
from alharness.loop.contract import checked_order, checked_training_set
from alharness.loop.learner import Learner
from alharness.loop.ledger import Example
from alharness.loop.randomness import Stream, random_stream, seeded_like
from alharness.loop.scoring import positive_f1
from alharness.loop.spending import Spending
from alharness.registry.choice import Choice


@dataclass(frozen=True)
class WholePool(Label):
    """An order for every label of the pool. Its receipt lists nothing, which keeps it small."""


class Ceiling:
    """The policy that buys all labels at once, to show the most that any arm could gain."""

    def next(self, history: History) -> WholePool:
        return WholePool(history.batch)


class CheckedPolicy:
    """Calls the plugin seeded, with the run's history, and checks what it returns."""

    def __init__(self, choice: Choice, spending: Spending, learner: Learner, seed: int) -> None:
        with seeded_like(random_stream(seed, Stream.CONSTRUCTOR)):
            self.plugin = choice.build()
        self._choice = choice
        self._spending = spending
        self._ledger = learner.ledger
        self._new_classifier = learner.new_classifier
        self._seed = seed
        self._estimates: dict[tuple[int, int], float] = {}

    def next_order(self) -> Label | Generate:
        with seeded_like(random_stream(self._seed, Stream.POLICY, self._ledger.rounds)):
            return checked_order(self._choice, self.plugin.next(self._history()))

    def training_examples(self) -> list[Example]:
        """The examples that the plugin wants trained on, which by default are all."""
        chosen = self._ledger.examples
        if chosen and hasattr(self.plugin, "training_set"):
            rng = random_stream(self._seed, Stream.TRAINING_SET)
            with seeded_like(rng):
                returned = self.plugin.training_set(self._history(), rng)
            positions = checked_training_set(self._choice, returned, examples=len(chosen))
            chosen = [chosen[position] for position in positions]
        # A text that was assumed to be negative gives way to its true label.
        picked = {example.text: example for example in self._ledger.labelled.values()}
        return [example for example in chosen if picked.get(example.text, example) is example]

    def _history(self) -> History:
        spending, purchases = self._spending, self._ledger.purchases
        return History(
            purchases=tuple(purchases),
            batch=spending.batch if purchases else spending.start or spending.batch,
            label_price=spending.label_price,
            generate_price=spending.generate_price,
            cross_validate=self._cross_validate,
        )

    def _cross_validate(self, purchases: int, folds: int) -> float:
        """Serve a history's `cross_validate`, with folds that have the classes in proportion."""
        if (purchases, folds) not in self._estimates:
            bought = sum(len(purchase.labels) for purchase in self._ledger.purchases[:purchases])
            examples = self._ledger.examples[:bought]
            labels = np.array([example.label for example in examples])
            rng = random_stream(self._seed, Stream.FOLDS, purchases)
            fold_of = np.argsort(np.lexsort((rng.random(len(labels)), labels))) % folds
            predicted = np.empty_like(labels)
            for fold in np.unique(fold_of):
                held_out = fold_of == fold
                rest = [e for e, out in zip(examples, held_out, strict=True) if not out]
                classifier = self._new_classifier().train(TrainingSet.of(rest), rng)
                texts = [examples[i].text for i in np.flatnonzero(held_out)]
                predicted[held_out] = classifier.predict_proba(texts).argmax(axis=1)
            self._estimates[purchases, folds] = positive_f1(labels, predicted)
        return self._estimates[purchases, folds]
