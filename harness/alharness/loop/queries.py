"""Shows a ledger to a sampler or an augmenter."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from alharness import cache, text
from alharness.api import Examples, Floats, Integers, Model, Query, Sampler
from alharness.loop.classifier import Classifier
from alharness.loop.contract import checked_picks
from alharness.loop.ledger import Ledger
from alharness.loop.randomness import seeded_like
from alharness.loop.stopwatch import SET_UP, Stopwatch


@dataclass(frozen=True)
class Showing:
    """Texts and arrays are copies, so a plugin that changes them harms nothing.

    The model is the run's own, since a copy of a network would cost too much.
    """

    ledger: Ledger
    stopwatch: Stopwatch
    fitted: Callable[[], Classifier]
    embedder: Callable[[], Classifier] | None
    """None where the model has no embeddings of its own to give."""
    train: Callable[[ArrayLike], Model]

    def ask(self, sampler: Sampler, culprit: object, n: int, rng: np.random.Generator) -> Integers:
        """The sampler's picks, as positions in the whole pool."""
        unlabelled = self.ledger.unlabelled
        query = self.query(min(n, len(unlabelled)), rng)
        with self.stopwatch.timing("select"), seeded_like(rng):
            picks = sampler.select(query)
        return unlabelled[checked_picks(culprit, picks, n=query.n, pool=len(unlabelled))]

    def query(self, n: int, rng: np.random.Generator) -> Query:
        ledger = self.ledger
        return Query(
            n=n,
            pool=self._examples(ledger.unlabelled),
            labelled=self._examples(np.array(list(ledger.labelled), int)),
            labels=np.array([example.label for example in ledger.labelled.values()], int),
            n_classes=len(ledger.pool.classes),
            round=ledger.rounds,
            rng=rng,
            train=self.train,
            classes=ledger.pool.classes,
            _model=lambda: self.fitted().model,
        )

    def _examples(self, positions: Integers) -> Examples:
        pool = self.ledger.pool
        texts = pool.texts_at(positions)

        def vectors() -> Floats:
            with self.stopwatch.timing(SET_UP):
                of_pool = cache.shared(("vectors", pool.texts), lambda: text.lsa(pool.texts))
            return np.asarray(of_pool)[positions]

        return Examples(
            pool.ids[positions],
            list(texts),
            probabilities=lambda: self.fitted().predict_proba(texts),
            vectors=vectors,
            embeddings=lambda: self.embedder().embed(texts) if self.embedder else vectors(),
            part=lambda chosen: self._examples(positions[chosen]),
        )
