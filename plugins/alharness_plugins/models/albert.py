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

    The thesis took ALBERT-large, on which the layers have its numbers of parameters. The default is
    the base model, which costs far less. Activation and training are this project's choices.
    """

    version = 2

    def __init__(
        self,
        encoder: str = "albert/albert-base-v2",
        preprocessor: str | None = None,
        max_tokens: int = 128,
        steps: int | None = None,
        epochs: int | None = None,
        revision: str | None = None,
        check_language: bool = True,
    ) -> None:
        super().__init__()
        if max_tokens < 3:
            raise ValueError("max_tokens must be at least 3")
        self.encoder = encoder
        self.preprocessor = preprocessor
        self.max_tokens = max_tokens
        self.steps = steps
        self.epochs = epochs
        self.revision = revision
        self.check_language = check_language
        self.schedule = Schedule(steps, epochs, passes=6, min_steps=60)
        self.ignores_weights = epochs is not None
        self._encode = FrozenEncoder(
            encoder, preprocessor, max_tokens=max_tokens, pooled=False, revision=revision
        )

    def weights_digest(self) -> str:
        return self._encode.weights_digest()

    def fetch(self) -> None:
        self._encode.fetch()

    def check_texts(self, texts: Sequence[str]) -> None:
        self._encode.check(texts, language=self.check_language)

    def missing_gpu(self) -> str | None:
        return super().missing_gpu() or self._encode.missing_gpu()

    @property
    def device(self) -> str:
        """Return `gpu` if either the head or the encoder ran on one."""
        return "gpu" if self.hardware else "cpu"

    @property
    def hardware(self) -> str | None:
        if not hasattr(self, "fitted"):  # Asking the encoder would import PyTorch.
            return None
        head, encoder = super().hardware, self._encode.hardware
        if bool(head) == bool(encoder):
            return head
        return f"head on {head or 'cpu'}, encoder on {encoder or 'cpu'}"

    @property
    def precision(self) -> str:
        head, encoder = super().precision, self._encode.precision
        return head if encoder == head else f"head in {head}, encoder in {encoder}"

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
