"""A small CNN on the output of a frozen ALBERT."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.encoders.frozen import FrozenEncoder
from alharness_plugins.models.networks.plugin import KerasModel
from alharness_plugins.models.networks.schedule import Schedule


class Albert(KerasModel):
    """Three convolutions on a frozen, pretrained ALBERT.

    Aarts (2025), chapter 5, on the encoder of Lan et al. (2020). Token vectors are read from the
    store in bounded amounts, so memory does not grow with the number of texts.
    """

    version = 2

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
        self.ignores_weights = epochs is not None
        self._encode = FrozenEncoder(encoder, preprocessor, max_tokens=max_tokens, pooled=False)

    def fetch(self) -> None:
        self._encode.fetch()

    @property
    def device(self) -> str:
        """`gpu` if the head or the encoder ran there."""
        return "gpu" if "gpu" in (super().device, self._encoder_device) else "cpu"

    @property
    def hardware(self) -> str | None:
        if super().device == self._encoder_device:
            return super().hardware
        return f"head on {super().hardware or 'cpu'}, encoder on {self._encoder_device}"

    @property
    def precision(self) -> str:
        head, encoder = super().precision, getattr(self._encode, "precision", "float32")
        return head if encoder == head else f"head in {head}, encoder in {encoder}"

    @property
    def _encoder_device(self) -> str:
        return getattr(self._encode, "device", "cpu")

    def fit(
        self,
        texts: Sequence[str],
        labels: Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> Self:
        from alharness_plugins.models.albert_head import fit

        plan = self.schedule.plan(texts, labels, weights, rng)
        self.fitted = fit(self._encode, self.max_tokens, plan, n_classes, rng)
        return self
