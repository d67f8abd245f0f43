"""One fit of the network: its weights, and its own copy of the Word2Vec vectors."""

from collections.abc import Sequence

import numpy as np

import alharness
from alharness_plugins.models.mda.batching import by_length, pad
from alharness_plugins.models.mda.lexicon import UNKNOWN, Lexicon
from alharness_plugins.models.networks.backend import Inputs, backend
from alharness_plugins.models.networks.schedule import Plan
from alharness_plugins.models.networks.training import Graph, Trainer

RATE = 0.004
EMBEDDING_RATE = 0.1
PREDICTION_BATCH = 64


class Fit:
    def __init__(self, graph: Graph, lexicon: Lexicon, rng: np.random.Generator) -> None:
        self.lexicon = lexicon
        self.trainer = Trainer(graph, rng)
        self.embeddings = lexicon.vectors.copy()
        self._squares = np.zeros(len(self.embeddings), np.float32)

    def train(self, plan: Plan, dropout: float, rng: np.random.Generator) -> None:
        encoded = [self.lexicon.encode(text) for text in plan.texts]
        batches = by_length(plan.batches, np.array([len(text) for text in encoded]), rng)
        for step, rows in enumerate(batches):
            decay = 1 - step / len(batches)
            inputs, used = self._inputs([encoded[row] for row in rows], len(rows))
            shape = (*inputs["tokens"].shape, self.embeddings.shape[1])
            inputs["dropout"] = (rng.random(shape, np.float32) >= dropout) / np.float32(1 - dropout)
            gradients = self.trainer.step(inputs, plan.labels[rows], decay * RATE)
            self._tune(used, gradients["embeddings"][: len(used)], decay * EMBEDDING_RATE)

    def predict(self, texts: Sequence[str]) -> tuple[alharness.Floats, alharness.Floats]:
        """The texts' probabilities and features."""
        # No texts still need a batch, to give the results their width.
        encoded = [self.lexicon.encode(text) for text in (texts if len(texts) else [""])]
        order = np.argsort([len(text) for text in encoded], kind="stable")
        results = []
        for start in range(0, len(encoded), PREDICTION_BATCH):
            batch = [encoded[row] for row in order[start : start + PREDICTION_BATCH]]
            inputs, _ = self._inputs(batch, PREDICTION_BATCH)
            results.append(self.trainer.predict(inputs))
        places = np.argsort(order)[: len(texts)]
        probabilities, features = map(np.concatenate, zip(*results, strict=True))
        return probabilities[places], features[places]

    def _inputs(
        self, texts: Sequence[alharness.Integers], size: int
    ) -> tuple[Inputs, alharness.Integers]:
        """A batch with only the embeddings that it uses, so one graph serves every lexicon."""
        tokens, lengths = pad(texts, backend.room_for(max(map(len, texts))), size)
        used, places = np.unique(tokens, return_inverse=True)
        rows = np.pad(used, (0, backend.room_for(len(used)) - len(used)))
        embeddings = self.embeddings[rows]
        return {
            "tokens": places.astype(np.int32),
            "lengths": lengths,
            "embeddings": embeddings,
        }, used

    def _tune(self, used: alharness.Integers, gradient: alharness.Floats, rate: float) -> None:
        """AdaGrad with one accumulator a row, which touches only the rows that a batch used."""
        self._squares[used] += np.mean(gradient**2, axis=1)
        sizes = rate / (np.sqrt(self._squares[used]) + 1e-12)
        self.embeddings[used] -= sizes[:, None] * gradient
        self.embeddings[UNKNOWN] = 0
