"""The one loop's state: it proposes a batch, accepts its labels, and trains when asked to.

A learner never holds the pool's labels or the test set, so no sampler can reach them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from alharness import cache, text
from alharness.api import Examples, Floats, Integers, Model, Query
from alharness.registry.choice import Choice
from alharness.running.classifier import Classifier, Example
from alharness.running.contract import checked_picks, checked_variants
from alharness.running.stopwatch import SET_UP, Stopwatch

LOOP_VERSION = 1
"""Part of every run's identity. Raise it when a change to the core can change picks or scores."""


class Stream(IntEnum):
    START = 0
    SAMPLER = 1
    AUGMENTER = 2
    MODEL = 3
    COMMITTEE = 4


@dataclass(frozen=True)
class Strategy:
    sampler: Choice
    augmenter: Choice
    model: Choice


class Learner:
    """Its whole state follows from the seed and the batches accepted so far.

    Positions are indices into `texts`, the whole pool.
    """

    def __init__(
        self, strategy: Strategy, ids: Integers, texts: tuple[str, ...], n_classes: int, seed: int
    ) -> None:
        self.stopwatch = Stopwatch()
        self.sampler = strategy.sampler.build()
        self.examples: list[Example] = []
        self.rounds = 0
        self._strategy = strategy
        self._augmenter = strategy.augmenter.build()
        self._ids = ids
        self._texts = texts
        self._n_classes = n_classes
        self._seed = seed
        self._labelled: Integers = np.empty(0, np.intp)
        self._is_open = np.ones(len(texts), bool)
        self._classifiers: dict[int, Classifier] = {}
        self._up_to_date: set[int] = set()

    @property
    def unlabelled(self) -> Integers:
        return np.flatnonzero(self._is_open)

    def propose(self, n: int, guide: Callable[[], Classifier] | None = None) -> Integers:
        """The next batch: random at first, then the sampler's, informed by `guide`'s model."""
        unlabelled = self.unlabelled
        n = min(n, len(unlabelled))
        if not self.examples:
            return self._rng(Stream.START).permutation(unlabelled)[:n]
        query = Query(
            n=n,
            pool=self._view(unlabelled, guide or self.classifier),
            labelled=self._view(self._labelled, guide or self.classifier),
            labels=np.array([example.label for example in self.examples]),
            n_classes=self._n_classes,
            round=self.rounds,
            rng=self._rng(Stream.SAMPLER),
            train=self._committee_trainer(),
        )
        with self.stopwatch.timing("select"):
            picks = self.sampler.select(query)
        return unlabelled[checked_picks(self._strategy.sampler, picks, n=n, pool=len(unlabelled))]

    def accept(self, positions: Integers, labels: Integers) -> list[Example]:
        """End a round with these labels. Each text is augmented once, here."""
        texts = [self._texts[position] for position in positions]
        rng = self._rng(Stream.AUGMENTER)
        with self.stopwatch.timing("augment"):
            returned = self._augmenter.augment(list(texts), labels.copy(), rng)
        variants = checked_variants(self._strategy.augmenter, returned, texts=len(texts))
        batch = list(map(Example, texts, labels.tolist(), variants))
        self.examples += batch
        self._labelled = np.concatenate([self._labelled, positions])
        self._is_open[positions] = False
        self._up_to_date.clear()
        self.rounds += 1
        return batch

    def classifier(self, restart: int = 0) -> Classifier:
        """The model, trained on all that is labelled."""
        if restart not in self._classifiers:
            self._classifiers[restart] = self._new_classifier()
        if restart not in self._up_to_date:
            self._classifiers[restart].train(self.examples, self._rng(Stream.MODEL, restart))
            self._up_to_date.add(restart)
        return self._classifiers[restart]

    def _new_classifier(self) -> Classifier:
        return Classifier(self._strategy.model, self._texts, self._n_classes, self.stopwatch)

    def _rng(self, stream: Stream, index: int = 0) -> np.random.Generator:
        return np.random.default_rng([self._seed, stream, self.rounds, index])

    def _committee_trainer(self) -> Callable[[ArrayLike], Model]:
        rng = self._rng(Stream.COMMITTEE)

        def train(positions: ArrayLike) -> Model:
            chosen = np.arange(len(self.examples))[np.asarray(positions)]
            member = self._new_classifier()
            model: Model = member.train([self.examples[i] for i in chosen], rng.spawn(1)[0]).model
            return model

        return train

    def _view(self, positions: Integers, guide: Callable[[], Classifier]) -> Examples:
        """Everything in it is a copy, so a plugin that changes it harms nothing."""
        texts = [self._texts[position] for position in positions.tolist()]

        def vectors() -> Floats:
            with self.stopwatch.timing(SET_UP):
                of_pool = cache.shared(("vectors", self._texts), lambda: text.lsa(self._texts))
            return np.asarray(of_pool)[positions]

        def embeddings() -> Floats:
            has_own = hasattr(self._strategy.model.build(), "embed")
            return guide().embed(texts) if has_own else vectors()

        return Examples(
            self._ids[positions],
            list(texts),
            probabilities=lambda: guide().predict_proba(texts),
            vectors=vectors,
            embeddings=embeddings,
        )
