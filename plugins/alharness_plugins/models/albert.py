"""A small CNN on the output of a frozen ALBERT."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import cast

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.encoders.frozen import FrozenEncoder
from alharness_plugins.models.networks.schedule import BATCH_SIZE, Schedule

RATE = 0.001


class Albert:
    """Three convolutions on a frozen, pretrained ALBERT.

    Aarts (2025), chapter 5, on the encoder of Lan et al. (2020). Token vectors are read from the
    store a batch at a time, so memory does not grow with the number of texts.
    """

    def __init__(
        self,
        encoder: str = "albert/albert-base-v2",
        preprocessor: str | None = None,
        max_tokens: int = 128,
        steps: int | None = None,
        epochs: int | None = None,
    ) -> None:
        if max_tokens < 3:
            raise ValueError("max_tokens must be at least 3")
        self.encoder = encoder
        self.preprocessor = preprocessor
        self.max_tokens = max_tokens
        self.steps = steps
        self.epochs = epochs
        self.schedule = Schedule(steps, epochs, passes=6, min_steps=60)
        self.device = "cpu"
        self._encode = FrozenEncoder(encoder, preprocessor, max_tokens=max_tokens, pooled=False)

    def fetch(self) -> None:
        self._encode.fetch()

    def prepare(self, pool_texts: Sequence[str]) -> None:
        """Import Keras now, so that a fit's seconds hold no import."""
        import_module("alharness_plugins.models.albert_head")

    def fit(
        self,
        texts: Sequence[str],
        labels: Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> None:
        from alharness_plugins.models.albert_head import AlbertHead
        from alharness_plugins.models.networks.training import Trainer, graph_of

        plan = self.schedule.plan(texts, labels, weights, rng)
        # Token vectors share a large offset, which would switch whole layers off in a few steps.
        sample = self._encode([plan.texts[row] for row in plan.batches[:4].ravel()])
        tokens = np.concatenate(sample, dtype=np.float32)
        self._centre = tokens.sum(axis=0) / max(len(tokens), 1)
        graph = graph_of(AlbertHead, self.max_tokens, len(self._centre), n_classes)
        self.head, self.trainer = cast(AlbertHead, graph.network), Trainer(graph, rng)
        for step, rows in enumerate(plan.batches):
            inputs = self.head.inputs(self._encode([plan.texts[row] for row in rows]), self._centre)
            self.trainer.step(inputs, plan.labels[rows], RATE * (1 - step / len(plan.batches)))
        self.device = self.trainer.device

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        return np.concatenate([probabilities for probabilities, _ in self._predict(texts)])

    def embed(self, texts: Sequence[str]) -> Floats:
        """What the output layer reads."""
        return np.concatenate([features for _, features in self._predict(texts)])

    def _predict(self, texts: Sequence[str]) -> Iterator[tuple[Floats, Floats]]:
        for start in range(0, max(len(texts), 1), BATCH_SIZE):
            batch = texts[start : start + BATCH_SIZE]
            probabilities, features = self.trainer.predict(
                self.head.inputs(self._encode(batch), self._centre)
            )
            yield probabilities[: len(batch)], features[: len(batch)]
