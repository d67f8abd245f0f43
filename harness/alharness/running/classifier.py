"""A model plugin as the loop uses it: prepared, timed and checked."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from alharness.api import Floats, Integers
from alharness.registry.choice import Choice
from alharness.running.contract import checked_embeddings, checked_probabilities
from alharness.running.stopwatch import SET_UP, Stopwatch


@dataclass(frozen=True)
class Example:
    """A labelled text and its variants."""

    text: str
    label: int
    variants: Sequence[str] = ()


class Classifier:
    def __init__(
        self, choice: Choice, pool_texts: tuple[str, ...], n_classes: int, stopwatch: Stopwatch
    ) -> None:
        self._choice = choice
        self._n_classes = n_classes
        self._stopwatch = stopwatch
        with stopwatch.timing(SET_UP):
            self.model = choice.build()
            if hasattr(self.model, "prepare"):
                self.model.prepare(pool_texts)

    def train(self, examples: Sequence[Example], rng: np.random.Generator) -> Self:
        texts = [text for example in examples for text in (example.text, *example.variants)]
        sizes = np.array([1 + len(example.variants) for example in examples])
        labels: Integers = np.repeat([example.label for example in examples], sizes)
        takes_weights = "weights" in inspect.signature(self.model.fit).parameters
        extras = {"weights": np.repeat(1 / sizes, sizes)} if takes_weights else {}
        with self._stopwatch.timing("fit"):
            self.model.fit(texts, labels, n_classes=self._n_classes, rng=rng, **extras)
        return self

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        with self._stopwatch.timing("predict"):
            rows = self.model.predict_proba(list(texts))
        return checked_probabilities(self._choice, rows, texts=len(texts), classes=self._n_classes)

    def embed(self, texts: Sequence[str]) -> Floats:
        with self._stopwatch.timing("predict"):
            rows = self.model.embed(list(texts))
        return checked_embeddings(self._choice, rows, texts=len(texts))
