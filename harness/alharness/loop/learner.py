"""The learner chooses texts, augments those that get a label, and trains the model.

It knows only its ledger: never the pool's labels or the test set, so no plugin can reach them.
`bench` answers it from a data set, and `label` from a person.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from alharness.api import NO_ANSWER, Extra, Integers, Model, Sampler
from alharness.loop.augmenting import CheckedAugmenter, Placebo
from alharness.loop.classifier import Classifier, TrainingSet
from alharness.loop.ledger import Example, Ledger
from alharness.loop.queries import QueryMaker, pick_start
from alharness.loop.randomness import Stream, random_stream, seeded_like
from alharness.loop.stopwatch import Stopwatch
from alharness.loop.weighing import weighed
from alharness.registry.choice import Choice
from alharness.roles import Role

LOOP_VERSION = 2
"""Part of every run's identity. Raise it when a change to the core can change picks or scores."""

Plugins = Mapping[Role, Choice]
"""The plugins of one arm. An optional role that has its default is left out."""

_WITHOUT_EXTRA = -1
"""In the place of a restart's number: the model that is trained without any extra examples."""


@dataclass
class _RoundCache:
    """What has been worked out since the latest purchase, and holds until the next."""

    n_purchases: int
    examples: Sequence[Example] | None = None
    rows: TrainingSet | None = None
    extra: Extra | None = None
    trained: set[int] = field(default_factory=set)


class Learner:
    """A model is trained only when something asks for it, and then once for each round.

    A position is an index into the ledger's pool.
    """

    def __init__(
        self, plugins: Plugins, ledger: Ledger, seed: int, *, is_placebo: bool = False
    ) -> None:
        self.ledger = ledger
        self.stopwatch = Stopwatch()
        with seeded_like(random_stream(seed, Stream.CONSTRUCTOR)):
            self.sampler = plugins["sampler"].build()
            augmenter = CheckedAugmenter(plugins["augmenter"], self.stopwatch)
            self._untrained_model = plugins["model"].build()
        self.choose_examples: Callable[[], Sequence[Example]] = ledger.examples.copy
        """Returns the examples to train on. A policy may narrow them."""
        self._augmenter = Placebo(augmenter) if is_placebo else augmenter
        self._plugins = plugins
        self._seed = seed
        self._classifiers: dict[int, Classifier] = {}
        """By restart. A protocol may train several models in a round, from other random numbers."""
        self._cache = _RoundCache(0)

    def propose(
        self,
        n: int,
        *,
        sampler: Sampler | None = None,
        model_for_sampler: Callable[[], Classifier] | None = None,
    ) -> Integers:
        """Choose the next batch: the starting set first, and then the sampler's picks.

        A policy may give a `sampler` of its own. The sampler gets the current model, unless
        `model_for_sampler` returns another.
        """
        if not self.ledger.labelled:
            return self.start(n)
        name = f"sampler {type(sampler).__name__}" if sampler else str(self._plugins["sampler"])
        queries = self._queries(model_for_sampler or self.classifier)
        return queries.ask(sampler or self.sampler, name, n, self._rng(Stream.SAMPLER))

    def start(self, n: int) -> Integers:
        """Choose the starting set, for which there is no trained model yet."""
        if "first" not in self._plugins:
            return self.draw(n)
        can_embed = getattr(self._untrained_model, "embeds_before_fit", False)
        embedder = partial(self._classifier_for, 0) if can_embed else None
        rng = self._rng(Stream.START)
        return pick_start(self._plugins["first"], n, self.ledger, rng, self.stopwatch, embedder)

    def draw(self, n: int) -> Integers:
        """Choose random texts, which for one seed are the same in every arm."""
        return random_stream(self._seed, Stream.START).permutation(self.ledger.unlabelled)[:n]

    def accept_picks(self, positions: Integers, labels: Integers, cost: float = 0) -> None:
        """End a round with the labeller's answers for these texts of the pool.

        A text on which it abstained is paid for, and is not offered again.
        """
        has_label = labels != NO_ANSWER
        labelled = positions[has_label]
        examples = self._augmented(self.ledger.pool.texts_at(labelled), labels[has_label])
        self.ledger.enter(examples, cost, labelled)
        self.ledger.withhold(positions)

    def accept_generated(self, texts: Sequence[str], labels: Integers, cost: float) -> None:
        """End a round with examples that were not picked from the pool."""
        self.ledger.enter(self._augmented(texts, labels), cost)

    def classifier(self) -> Classifier:
        """The model, trained on all that has been bought, and on what the augmenter adds."""
        return self.classifiers(1)[0]

    def classifiers(self, restarts: int) -> list[Classifier]:
        """That many models, each trained as in `classifier` but from other random numbers."""
        if stale := [restart for restart in range(restarts) if restart not in self._round.trained]:
            rows = self.rows_before_extra.sharing_with(self.extra)
            rngs = [self._rng(Stream.MODEL, restart) for restart in stale]
            Classifier.train_all(list(map(self._classifier_for, stale)), rows, rngs)
            self._round.trained.update(stale)
        return [self._classifiers[restart] for restart in range(restarts)]

    def new_classifier(self) -> Classifier:
        """An untrained model that is the caller's own."""
        return Classifier(self._plugins["model"], self.ledger.pool, self.stopwatch, self._seed)

    @property
    def training_examples(self) -> Sequence[Example]:
        """The bought examples that this round's model is trained on."""
        cache = self._round
        if cache.examples is None:
            cache.examples = self.choose_examples()
        return cache.examples

    @property
    def rows_before_extra(self) -> TrainingSet:
        """The rows of those examples and, as far as they help, of the assistant's labels."""
        cache = self._round
        if cache.rows is None:
            cache.rows = self._with_assistant(TrainingSet.of(self.training_examples))
        return cache.rows

    @property
    def assisted(self) -> int:
        """How many texts of those rows only the assistant has labelled."""
        if self.ledger.pool.suggestions is None:
            return 0
        bought = TrainingSet.of(self.training_examples)
        return len(set(self.rows_before_extra.texts).difference(bought.texts))

    @property
    def expander(self) -> object | None:
        """The augmenter's plugin, if it has `expand`."""
        plugin = self._augmenter.plugin
        return plugin if hasattr(plugin, "expand") else None

    @property
    def extra(self) -> Extra:
        """The examples that the augmenter's `expand` adds to this round's fit."""
        cache = self._round
        if cache.extra is None:
            cache.extra = (
                self._expand() if self.expander and self.ledger.examples else Extra((), (), 0)
            )
        return cache.extra

    @property
    def _round(self) -> _RoundCache:
        if self._cache.n_purchases != len(self.ledger.purchases):
            self._cache = _RoundCache(len(self.ledger.purchases))
        return self._cache

    def _augmented(self, texts: Sequence[str], labels: Integers) -> list[Example]:
        """Each text is augmented once, here, when it gets its label."""
        if not texts:
            return []
        variants = self._augmenter.augment(texts, labels, self._rng(Stream.AUGMENTER))
        return list(map(Example, texts, labels.tolist(), variants))

    def _with_assistant(self, bought: TrainingSet) -> TrainingSet:
        pool, labelled = self.ledger.pool, self.ledger.labelled
        if pool.suggestions is None or not labelled:
            return bought
        picked, rng = np.array(list(labelled)), self._rng(Stream.WEIGHING)
        with self.stopwatch.timing("fit"):
            return weighed(
                bought,
                picked=picked,
                labels=np.array([example.label for example in labelled.values()]),
                open_positions=np.delete(np.arange(len(pool.texts)), picked),
                texts=pool.texts,
                suggestions=pool.suggestions,
                n_classes=len(pool.classes),
                train=lambda rows: self.new_classifier().train(rows, rng.spawn(1)[0]),
            )

    def _expand(self) -> Extra:
        query = self._queries(self._classifier_without_extra).query(0, self._rng(Stream.EXPANDER))
        return self._augmenter.expand(query)

    def _classifier_without_extra(self) -> Classifier:
        classifier = self._classifier_for(_WITHOUT_EXTRA)
        if _WITHOUT_EXTRA not in self._round.trained:
            classifier.train(self.rows_before_extra, self._rng(Stream.MODEL))
            self._round.trained.add(_WITHOUT_EXTRA)
        return classifier

    def _classifier_for(self, restart: int) -> Classifier:
        if restart not in self._classifiers:
            self._classifiers[restart] = self.new_classifier()
        return self._classifiers[restart]

    def _queries(self, trained: Callable[[], Classifier]) -> QueryMaker:
        embedder = trained if hasattr(self._untrained_model, "embed") else None
        train = partial(self._train_for_sampler, self._rng(Stream.COMMITTEE))
        return QueryMaker(self.ledger, self.stopwatch, trained, embedder, train)

    def _train_for_sampler(self, rng: np.random.Generator, chosen: ArrayLike) -> Model:
        """Serve a query's `train`, with which a sampler builds a committee of models."""
        labelled = list(self.ledger.labelled.values())
        rows = TrainingSet.of([labelled[i] for i in np.arange(len(labelled))[np.asarray(chosen)]])
        model: Model = self.new_classifier().train(rows, rng.spawn(1)[0]).model
        return model

    def _rng(self, stream: Stream, index: int = 0) -> np.random.Generator:
        return random_stream(self._seed, stream, self.ledger.rounds, index)
