"""What `cnn` and `colstm` have in common as plugins."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np

import alharness
from alharness_plugins.models.networks.recipe import KERAS_DEFAULTS, Recipe
from alharness_plugins.models.networks.schedule import Schedule
from alharness_plugins.models.networks.vocabulary import Vocabulary

if TYPE_CHECKING:
    from alharness_plugins.models.networks.training import Graph

_TOKENISERS = {"keep": alharness.text.words, "remove": alharness.text.content_words}


class WordModel:
    """A network over word embeddings, trained from scratch.

    With `epochs` it trains as a plain Keras script would: over every row, variants too, and with
    Keras' default initialisation and learning rate.
    """

    recipe: ClassVar[Recipe]

    def __init__(
        self,
        steps: int | None = None,
        epochs: int | None = None,
        max_tokens: int = 800,
        stop_words: Literal["keep", "remove"] = "keep",
    ) -> None:
        if max_tokens < 1:
            raise ValueError("max_tokens must be at least 1")
        if stop_words not in _TOKENISERS:
            raise ValueError("stop_words must be keep or remove")
        self.steps = steps
        self.epochs = epochs
        self.schedule = Schedule(steps, epochs, passes=4, min_steps=48)
        self.max_tokens = max_tokens
        self.stop_words = stop_words
        self.device = "cpu"

    def graph(self, n_classes: int) -> Graph:
        raise NotImplementedError

    def prepare(self, pool_texts: Sequence[str]) -> None:
        """Import Keras now, so that a fit's seconds hold no import."""
        import_module("alharness_plugins.models.networks.fitted")

    def fit(
        self,
        texts: Sequence[str],
        labels: alharness.Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: alharness.Floats | None = None,
    ) -> Self:
        from alharness_plugins.models.networks.fitted import Fit

        plan = self.schedule.plan(texts, labels, weights, rng)
        vocabulary = Vocabulary(plan.texts, _TOKENISERS[self.stop_words], self.max_tokens)
        recipe = self.recipe if self.epochs is None else KERAS_DEFAULTS
        self.fitted = Fit(self.graph(n_classes), vocabulary, recipe, rng)
        self.fitted.train(plan)
        self.device = self.fitted.trainer.device
        return self

    def predict_proba(self, texts: Sequence[str]) -> alharness.Floats:
        return np.concatenate([probabilities for probabilities, _ in self.fitted.predict(texts)])

    def embed(self, texts: Sequence[str]) -> alharness.Floats:
        """What the output layer reads."""
        return np.concatenate([features for _, features in self.fitted.predict(texts)])
