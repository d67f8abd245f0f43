"""Chooses, augments and trains, from a ledger alone.

A learner never holds the pool's labels or the test set, so no plugin can reach them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from alharness.api import Extra, Integers, Model, Sampler
from alharness.loop.augmenting import CheckedAugmenter, Placebo
from alharness.loop.classifier import Classifier, Rows
from alharness.loop.ledger import Example, Ledger
from alharness.loop.queries import Showing
from alharness.loop.randomness import Stream, random_stream, seeded_like
from alharness.loop.start import pick_start
from alharness.loop.stopwatch import Stopwatch
from alharness.records import Receipt
from alharness.registry.choice import Choice

LOOP_VERSION = 2
"""Part of every run's identity. Raise it when a change to the core can change picks or scores."""


@dataclass(frozen=True)
class Strategy:
    sampler: Choice
    augmenter: Choice
    model: Choice
    first: Choice | None = None
    """Picks the starting set, which is random without it."""
    copies: bool = False
    """Whether the augmenter's placebo stands in for it."""


@dataclass
class _Derived:
    """What has been worked out since the latest purchase."""

    purchases: int
    training_set: Sequence[Example] | None = None
    extra: Extra | None = None
    fitted: set[int | None] = field(default_factory=set)


class Learner:
    """Positions are indices into the ledger's pool."""

    def __init__(
        self,
        strategy: Strategy,
        ledger: Ledger,
        seed: int,
        training_set: Callable[[], Sequence[Example]] | None = None,
    ) -> None:
        self.ledger = ledger
        self.stopwatch = Stopwatch()
        with seeded_like(random_stream(seed, Stream.CONSTRUCTOR)):
            self.sampler = strategy.sampler.build()
            augmenter = CheckedAugmenter(strategy.augmenter, self.stopwatch)
            self._unfitted = strategy.model.build()
        self._augmenter = Placebo(augmenter) if strategy.copies else augmenter
        self._strategy = strategy
        self._seed = seed
        self._choose_training_set = training_set or (lambda: list(ledger.examples))
        self._classifiers: dict[int | None, Classifier] = {}
        """By restart. Under None is the one that `expand` is shown."""
        self._kept = _Derived(0)

    @property
    def expander(self) -> object | None:
        plugin = self._augmenter.plugin
        return plugin if hasattr(plugin, "expand") else None

    def draw(self, n: int) -> Integers:
        """Random texts, which for one seed are the same in every arm."""
        return random_stream(self._seed, Stream.START).permutation(self.ledger.unlabelled)[:n]

    def start(self, n: int) -> Integers:
        """Texts that are chosen without a model."""
        first = self._strategy.first
        if first is None:
            return self.draw(n)

        can_embed = getattr(self._unfitted, "embeds_before_fit", False)
        embedder = partial(self._classifier_for, 0) if can_embed else None
        return pick_start(first, n, self.ledger, self._rng(Stream.START), self.stopwatch, embedder)

    def propose(
        self,
        n: int,
        *,
        sampler: Sampler | None = None,
        guide: Callable[[], Classifier] | None = None,
    ) -> Integers:
        """The next batch: the starting set, and then the sampler's, informed by `guide`'s model."""
        if not self.ledger.labelled:
            return self.start(n)
        culprit = f"sampler {type(sampler).__name__}" if sampler else self._strategy.sampler
        showing = self._showing(guide or self.classifier)
        return showing.ask(sampler or self.sampler, culprit, n, self._rng(Stream.SAMPLER))

    def accept(
        self, receipt: Receipt, texts: Sequence[str], labels: Integers, cost: float = 0
    ) -> list[Example]:
        """End a round with these labelled texts. Each is augmented once, here."""
        variants = self._augmenter.augment(texts, labels, self._rng(Stream.AUGMENTER))
        examples = list(map(Example, texts, labels.tolist(), variants))
        self.ledger.enter(receipt, examples, cost)
        return examples

    @property
    def training_set(self) -> Sequence[Example]:
        derived = self._derived
        if derived.training_set is None:
            derived.training_set = self._choose_training_set()
        return derived.training_set

    @property
    def extra(self) -> Extra:
        """What the augmenter adds to this round's fit."""
        derived = self._derived
        if derived.extra is None:
            derived.extra = self._expand() if self.expander else Extra((), (), 0)
        return derived.extra

    def classifier(self) -> Classifier:
        """The model, trained on all that there is."""
        return self.classifiers(1)[0]

    def classifiers(self, restarts: int) -> list[Classifier]:
        if stale := [restart for restart in range(restarts) if restart not in self._derived.fitted]:
            rows = Rows.of(self.training_set).sharing_with(self.extra)
            rngs = [self._rng(Stream.MODEL, restart) for restart in stale]
            Classifier.train_all(list(map(self._classifier_for, stale)), rows, rngs)
            self._derived.fitted.update(stale)
        return [self._classifiers[restart] for restart in range(restarts)]

    def new_classifier(self) -> Classifier:
        return Classifier(self._strategy.model, self.ledger.pool, self.stopwatch, self._seed)

    @property
    def _derived(self) -> _Derived:
        if self._kept.purchases != len(self.ledger.purchases):
            self._kept = _Derived(len(self.ledger.purchases))
        return self._kept

    def _rng(self, stream: Stream, index: int = 0) -> np.random.Generator:
        return random_stream(self._seed, stream, self.ledger.rounds, index)

    def _classifier_for(self, restart: int | None) -> Classifier:
        if restart not in self._classifiers:
            self._classifiers[restart] = self.new_classifier()
        return self._classifiers[restart]

    def _without_extra(self) -> Classifier:
        if None not in self._derived.fitted:
            self._classifier_for(None).train(Rows.of(self.training_set), self._rng(Stream.MODEL))
            self._derived.fitted.add(None)
        return self._classifiers[None]

    def _expand(self) -> Extra:
        query = self._showing(self._without_extra).query(0, self._rng(Stream.EXPANDER))
        return self._augmenter.expand(query)

    def _showing(self, fitted: Callable[[], Classifier]) -> Showing:
        embedder = fitted if hasattr(self._unfitted, "embed") else None
        train = partial(self._train_member, self._rng(Stream.COMMITTEE))
        return Showing(self.ledger, self.stopwatch, fitted, embedder, train)

    def _train_member(self, rng: np.random.Generator, positions: ArrayLike) -> Model:
        labelled = list(self.ledger.labelled.values())
        examples = [labelled[i] for i in np.arange(len(labelled))[np.asarray(positions)]]
        model: Model = self.new_classifier().train(Rows.of(examples), rng.spawn(1)[0]).model
        return model
