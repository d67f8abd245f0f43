"""Builds the queries that samplers and augmenters answer, from a ledger."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from alharness import cache, text
from alharness.api import Examples, Floats, Integers, Model, Query, Sampler
from alharness.errors import ContractError
from alharness.loop.classifier import Classifier
from alharness.loop.contract import checked_picks
from alharness.loop.ledger import Ledger
from alharness.loop.randomness import seeded_like
from alharness.loop.stopwatch import SET_UP, Stopwatch
from alharness.registry.choice import Choice


class NoModelError(ContractError):
    """A sampler asked for a trained model before there were any labels."""


@dataclass(frozen=True)
class QueryMaker:
    """A query's texts and arrays are copies, so a plugin that changes them harms nothing.

    Its model is the run's own, since a copy of a network would cost too much.
    """

    ledger: Ledger
    stopwatch: Stopwatch
    trained: Callable[[], Classifier]
    """Returns the current model. It is called only if the plugin reads something of it."""
    embedder: Callable[[], Classifier] | None
    """Returns the model that gives embeddings. None where the model has none of its own."""
    train: Callable[[ArrayLike], Model]

    def ask(self, sampler: Sampler, name: str, n: int, rng: np.random.Generator) -> Integers:
        """Return the sampler's picks, as positions in the whole pool. Errors call it by `name`."""
        unlabelled = self.ledger.unlabelled
        query = self.query(min(n, len(unlabelled)), rng)
        with self.stopwatch.timing("select"), seeded_like(rng):
            picks = sampler.select(query)
        return unlabelled[checked_picks(name, picks, n=query.n, pool=len(unlabelled))]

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
            _model=lambda: self.trained().model,
        )

    def _examples(self, positions: Integers) -> Examples:
        pool = self.ledger.pool
        texts = partial(pool.texts_at, positions)

        def vectors() -> Floats:
            with self.stopwatch.timing(SET_UP):
                of_pool = cache.shared(("vectors", pool.texts), lambda: text.lsa(pool.texts))
            return np.asarray(of_pool)[positions]

        return Examples(
            pool.ids[positions],
            texts,
            probabilities=lambda: self.trained().predict_proba(texts()),
            vectors=vectors,
            embeddings=lambda: self.embedder().embed(texts()) if self.embedder else vectors(),
            suggestions=None if pool.suggestions is None else pool.suggestions[positions],
            part=lambda chosen: self._examples(positions[chosen]),
        )


def pick_start(
    first: Choice,
    n: int,
    ledger: Ledger,
    rng: np.random.Generator,
    stopwatch: Stopwatch,
    embedder: Callable[[], Classifier] | None = None,
) -> Integers:
    """Have a sampler pick the starting set. Raises `NoModelError` if it needs a trained model."""

    def refuse(*_: object) -> NoReturn:
        raise NoModelError(
            f"The {first} cannot pick the starting set: it needs a trained model, and there is "
            "none before the first labels."
        )

    with seeded_like(rng):
        sampler = first.build()
    queries = QueryMaker(ledger, stopwatch, refuse, embedder, refuse)
    return queries.ask(sampler, f"first {first}", n, rng)
