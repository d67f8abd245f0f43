"""A model plugin as the loop uses it: prepared, seeded, timed and checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from alharness.api import Extra, Floats, Integers
from alharness.loop.contract import checked_embeddings, checked_probabilities
from alharness.loop.ledger import Example, Pool
from alharness.loop.randomness import Stream, random_stream, seeded_like
from alharness.loop.stopwatch import SET_UP, Stopwatch
from alharness.registry.choice import Choice
from alharness.registry.identity import takes_weights


@dataclass(frozen=True)
class TrainingSet:
    """What a model is fitted on. The weights sum to the labels bought, an assistant's too."""

    texts: Sequence[str]
    labels: Integers
    weights: Floats

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        """A row for each example and each of its variants, which weigh 1 together."""
        texts = [text for example in examples for text in (example.text, *example.variants)]
        sizes = np.array([1 + len(example.variants) for example in examples], int)
        labels = np.array([example.label for example in examples], int).repeat(sizes)
        return cls(texts, labels, np.repeat(1 / sizes, sizes))

    def sharing_with(self, extra: Extra) -> "TrainingSet":
        """These rows with the extra examples, which take their share of the same total weight.

        An extra example that is a row already only adds to that row's weight.
        """
        if not len(extra.texts) or not extra.share or not self.texts:
            return self
        rows = list(zip(self.texts, self.labels.tolist(), strict=True))
        weights = (self.weights * (1 - extra.share)).tolist()
        places = {row: place for place, row in reversed(list(enumerate(rows)))}
        given = np.asarray(extra.weights)
        shares = given / given.sum() * extra.share
        added = zip(extra.texts, np.asarray(extra.labels).tolist(), strict=True)
        for row, weight in zip(added, (shares * self.weights.sum()).tolist(), strict=True):
            if row in places:
                weights[places[row]] += weight
            elif weight > 0:
                places[row] = len(rows)
                rows.append(row)
                weights.append(weight)
        texts, labels = zip(*rows, strict=True)
        return TrainingSet(texts, np.array(labels), np.round(weights, 12))


class Classifier:
    """One object of a model plugin, which may be trained again and again."""

    def __init__(self, choice: Choice, pool: Pool, stopwatch: Stopwatch, seed: int = 0) -> None:
        self._choice = choice
        self._n_classes = len(pool.classes)
        self._stopwatch = stopwatch
        self._has_no_rows = False
        self._rng = random_stream(seed, Stream.CONSTRUCTOR)
        with stopwatch.timing(SET_UP), seeded_like(self._rng):
            self.model = choice.build()
            if hasattr(self.model, "prepare"):
                self.model.prepare(pool.texts)

    def train(self, rows: TrainingSet, rng: np.random.Generator) -> Self:
        self._rng = rng
        self._has_no_rows = not rows.texts
        if self._has_no_rows:  # A labeller may have abstained on every text so far.
            return self
        weights = {"weights": rows.weights.copy()} if takes_weights(self.model) else {}
        with self._stopwatch.timing("fit"), seeded_like(rng):
            self.model.fit(
                list(rows.texts), rows.labels.copy(), n_classes=self._n_classes, rng=rng, **weights
            )
        return self

    @classmethod
    def train_all(
        cls, classifiers: Sequence[Self], rows: TrainingSet, rngs: Sequence[np.random.Generator]
    ) -> None:
        """Train each on the same rows, and all in one call if the model has `fit_together`."""
        first = classifiers[0]
        if len(classifiers) < 2 or not rows.texts or not hasattr(first.model, "fit_together"):
            for classifier, rng in zip(classifiers, rngs, strict=True):
                classifier.train(rows, rng)
            return
        for classifier in classifiers:
            classifier._has_no_rows = False
        with first._stopwatch.timing("fit"), seeded_like(rngs[0]):
            first.model.fit_together(
                [classifier.model for classifier in classifiers],
                list(rows.texts),
                rows.labels.copy(),
                n_classes=first._n_classes,
                rngs=list(rngs),
                weights=rows.weights.copy(),
            )

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        # `expand` meets an empty pool, which scikit-learn would refuse.
        if self._has_no_rows or not len(texts):
            return np.full((len(texts), self._n_classes), 1 / self._n_classes)
        with self._stopwatch.timing("predict"), seeded_like(self._rng):
            rows = self.model.predict_proba(list(texts))
        return checked_probabilities(self._choice, rows, texts=len(texts), classes=self._n_classes)

    def embed(self, texts: Sequence[str]) -> Floats:
        with self._stopwatch.timing("predict"), seeded_like(self._rng):
            rows = self.model.embed(list(texts))
        return checked_embeddings(self._choice, rows, texts=len(texts))
