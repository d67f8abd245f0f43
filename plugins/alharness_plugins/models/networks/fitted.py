"""One fit of a network over words: its vocabulary, embeddings and other weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import cast

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend
from alharness_plugins.models.networks.embedding import Embedding
from alharness_plugins.models.networks.graphs import WordNetwork
from alharness_plugins.models.networks.packing import chunks, pack
from alharness_plugins.models.networks.recipe import Recipe
from alharness_plugins.models.networks.schedule import Plan
from alharness_plugins.models.networks.training import Graph, Trainer
from alharness_plugins.models.networks.vocabulary import Vocabulary


class Fit:
    """The weights that one call of `fit` trains, and the predictions that they make."""

    def __init__(
        self, graph: Graph, vocabulary: Vocabulary, recipe: Recipe, rng: np.random.Generator
    ) -> None:
        network = cast(WordNetwork, graph.network)
        initial = network.bag_of_words if recipe.bag_of_words else network.initial
        self.vocabulary = vocabulary
        self.recipe = recipe
        self.trainer = Trainer(graph, rng, initial)
        self.embedding = Embedding(vocabulary.size, recipe.embedding_scale, rng)

    def train(self, plan: Plan) -> None:
        texts = self.vocabulary.encode(plan.texts)
        for step, rows in enumerate(plan.batches):
            pace = 1 - step / len(plan.batches) if self.recipe.decay else 1
            self._step([texts[row] for row in rows], plan.labels[rows], pace)

    def _step(
        self, texts: Sequence[alharness.Integers], labels: alharness.Integers, pace: float
    ) -> None:
        """Train on one batch. The graph sees only the embeddings of the batch's distinct words."""
        inputs: Inputs = pack(texts, backend.room_for)
        # Padding is in every batch and sorts first, so it keeps its number.
        words, places = np.unique(inputs["words"], return_inverse=True)
        inputs |= {"words": places.astype(np.int32), "embeddings": self._rows(words)}
        gradient = self.trainer.step(inputs, labels, pace * self.recipe.rate)["embeddings"]
        self.embedding.update(words, gradient[: len(words)], pace * self.recipe.embedding_rate)

    def predict(self, texts: Sequence[str]) -> Iterator[tuple[alharness.Floats, alharness.Floats]]:
        """The probabilities and features of the texts, a chunk at a time."""
        everything = {"embeddings": self._rows(np.arange(self.vocabulary.size))}
        projected = _projection(self.trainer.graph)(self.trainer.weights, everything)
        # With no texts, one empty text gives the arrays their width.
        for chunk in chunks(self.vocabulary.encode(texts if len(texts) else [""])):
            inputs = pack(chunk, backend.room_for) | {"projected": projected}
            probabilities, features = self.trainer.predict(inputs)
            size = min(len(chunk), len(texts))
            yield probabilities[:size], features[:size]

    def _rows(self, words: alharness.Integers) -> alharness.Floats:
        padded = np.pad(words, (0, backend.room_for(len(words)) - len(words)))
        return self.embedding.table.take(padded, axis=0)


@lru_cache(maxsize=16)
def _projection(graph: Graph) -> Callable[[Tensor, Inputs], Tensor]:
    return graph.compile(cast(WordNetwork, graph.network).project)
