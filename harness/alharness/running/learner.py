"""The one loop's state: it proposes a batch, accepts its labels, and trains when asked to.

A learner never holds the pool's labels or the test set, so no plugin can reach them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from alharness import cache, text
from alharness.api import Examples, Floats, Integers, Model, Query, Sampler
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
    GENERATED = 5
    ASSUMED = 6
    TRAINING_SET = 7
    FOLDS = 8


def random_stream(seed: int, stream: Stream, round: int = 0, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, stream, round, index])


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
        self.rounds = 0
        self.labelled: dict[int, Example] = {}
        """By position, in the order of labelling."""
        self._training_set: Sequence[Example] | None = None
        self._strategy = strategy
        self._augmenter = strategy.augmenter.build()
        self._ids = ids
        self._texts = texts
        self._n_classes = n_classes
        self._seed = seed
        self._is_open = np.ones(len(texts), bool)
        self._classifiers: dict[int, Classifier] = {}
        self._up_to_date: set[int] = set()

    @property
    def unlabelled(self) -> Integers:
        return np.flatnonzero(self._is_open)

    @property
    def training_set(self) -> Sequence[Example]:
        return list(self.labelled.values()) if self._training_set is None else self._training_set

    def draw(self, n: int) -> Integers:
        """Random texts, which for one seed are the same in every arm."""
        return random_stream(self._seed, Stream.START).permutation(self.unlabelled)[:n]

    def propose(
        self,
        n: int,
        *,
        sampler: Sampler | None = None,
        guide: Callable[[], Classifier] | None = None,
    ) -> Integers:
        """The next batch: random at first, then the sampler's, informed by `guide`'s model."""
        if not self.labelled:
            return self.draw(n)
        unlabelled = self.unlabelled
        n = min(n, len(unlabelled))
        query = Query(
            n=n,
            pool=self._view(unlabelled, guide or self.classifier),
            labelled=self._view(np.array(list(self.labelled)), guide or self.classifier),
            labels=np.array([example.label for example in self.labelled.values()]),
            n_classes=self._n_classes,
            round=self.rounds,
            rng=self._rng(Stream.SAMPLER),
            train=partial(self._train_member, self._rng(Stream.COMMITTEE)),
        )
        with self.stopwatch.timing("select"):
            picks = (sampler or self.sampler).select(query)
        culprit = f"sampler {type(sampler).__name__}" if sampler else self._strategy.sampler
        return unlabelled[checked_picks(culprit, picks, n=n, pool=len(unlabelled))]

    def accept(self, positions: Integers, labels: Integers) -> list[Example]:
        """End a round with labels for these pool texts."""
        batch = self.accept_texts([self._texts[position] for position in positions], labels)
        self.labelled.update(zip(positions.tolist(), batch, strict=True))
        self.withdraw(positions)
        return batch

    def accept_texts(self, texts: Sequence[str], labels: Integers) -> list[Example]:
        """End a round with examples that `train_on` may use. Each is augmented once, here."""
        rng = self._rng(Stream.AUGMENTER)
        with self.stopwatch.timing("augment"):
            returned = self._augmenter.augment(list(texts), labels.copy(), rng)
        variants = checked_variants(self._strategy.augmenter, returned, texts=len(texts))
        self._up_to_date.clear()
        self.rounds += 1
        return list(map(Example, texts, labels.tolist(), variants))

    def withdraw(self, positions: Integers) -> None:
        """Never propose these texts."""
        self._is_open[positions] = False

    def train_on(self, examples: Sequence[Example]) -> None:
        """Use these examples in place of all that is labelled."""
        self._training_set = examples
        self._up_to_date.clear()

    def classifier(self, restart: int = 0) -> Classifier:
        """The model, trained on the training set as it stands."""
        if restart not in self._classifiers:
            self._classifiers[restart] = self.new_classifier()
        if restart not in self._up_to_date:
            self._classifiers[restart].train(self.training_set, self._rng(Stream.MODEL, restart))
            self._up_to_date.add(restart)
        return self._classifiers[restart]

    def new_classifier(self) -> Classifier:
        return Classifier(self._strategy.model, self._texts, self._n_classes, self.stopwatch)

    def _rng(self, stream: Stream, index: int = 0) -> np.random.Generator:
        return random_stream(self._seed, stream, self.rounds, index)

    def _train_member(self, rng: np.random.Generator, positions: ArrayLike) -> Model:
        labelled = list(self.labelled.values())
        examples = [labelled[i] for i in np.arange(len(labelled))[np.asarray(positions)]]
        model: Model = self.new_classifier().train(examples, rng.spawn(1)[0]).model
        return model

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
