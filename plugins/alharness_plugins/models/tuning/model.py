"""What `finetune` and `setfit` share: each fit trains a fresh copy of a pretrained encoder."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.encoders.hugging_face import HuggingFace
from alharness_plugins.models.encoders.tensorflow_hub import is_handle
from alharness_plugins.models.exporting import Softmax, export_encoder
from alharness_plugins.models.sentence import Sentence
from alharness_plugins.models.weighting import balance, merge_copies

if TYPE_CHECKING:
    from torch import nn

    from alharness_plugins.models.encoders.transformer import Transformer

MIN_STEPS = 60
BASE_WIDTH = 768  # Of the encoders for which the papers give their rates.


@dataclass(eq=False)
class TunedModel(ABC):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    max_tokens: int = 128
    batch_size: int = 16
    rate: float | None = None
    steps: int | None = None
    epochs: int | None = None
    balanced: bool = True
    bfloat16: bool = True
    capture: bool = True
    revision: str | None = None
    prompt: str | None = None
    check_language: bool = True

    embeds_before_fit: ClassVar = True
    default_epochs: ClassVar[int]
    default_rate: ClassVar[float]

    def __post_init__(self) -> None:
        for name in ("batch_size", "steps", "epochs"):
            if (count := getattr(self, name)) is not None and count < 1:
                raise ValueError(f"{name} must be at least 1")
        if self.steps and self.epochs:
            raise ValueError("give steps or epochs, not both")
        if self.rate is not None and not 0 < self.rate < 1:
            raise ValueError("rate must be a number between 0 and 1")
        if is_handle(self.encoder):
            raise ValueError("an encoder from TensorFlow Hub cannot be fine-tuned")
        self._source = HuggingFace(self.encoder, self.revision, self.prompt, self.max_tokens)
        self._untuned = Sentence(
            self.encoder, max_tokens=self.max_tokens, revision=self.revision, prompt=self.prompt
        )
        self._tuned: Transformer | None = None
        self._embeddings: dict[str, Floats] = {}

    def weights_digest(self) -> str:
        return self._source.digest

    def fetch(self) -> None:
        self._source.fetch()

    def check_texts(self, texts: Sequence[str]) -> None:
        self._source.check(texts, language=self.check_language)

    def missing_gpu(self) -> str | None:
        return self._source.missing_gpu()

    def prepare(self, pool_texts: Sequence[str]) -> None:
        """Load the encoder now, so that a fit's seconds hold no import."""
        self._source.load()

    def fit(
        self,
        texts: Sequence[str],
        labels: Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> None:
        from alharness_plugins.models.encoders import hardware

        texts, labels, weights = merge_copies(texts, labels, weights)
        if not texts:
            raise ValueError("an encoder needs at least one text to train on")
        steps = self._steps_for(round(weights.sum()))
        if self.balanced:
            weights = balance(labels, weights)
        self.hardware = hardware.card()
        self.device = "gpu" if self.hardware else "cpu"
        self.precision = "bfloat16" if self.bfloat16 and hardware.has_bfloat16() else "float32"
        self._tuned, self._embeddings = None, {}  # Frees the last fit's weights first.
        with hardware.explaining_memory_errors(self.encoder):
            self._train(texts, labels, weights, n_classes, steps, rng)
        hardware.release_memory()

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return the embeddings at unit length. Before a fit, they are the pretrained ones."""
        if self._tuned is None:
            return self._untuned.embed(texts)
        # A sampler may ask for the pool's probabilities and its embeddings: encode it once.
        new = [text for text in dict.fromkeys(texts) if text not in self._embeddings]
        self._embeddings.update(zip(new, self._tuned.encode(new, pooled=True), strict=True))
        rows = np.array([self._embeddings[text] for text in texts], np.float32)
        return rows.reshape(len(texts), self._tuned.width)

    def use_full_precision(self) -> None:
        """Predict in float32 until the next fit, as an export does on any machine."""
        if self._tuned and self.precision != "float32":
            self._tuned.freeze_in_float32()
            self._embeddings = {}

    def export(self, folder: Path) -> str:
        export_encoder(folder, self._tuned or self._source.load(), self._softmax())
        return (
            "The folder holds no text. The vocabulary is the pretrained encoder's, whose licence "
            "still applies. The weights were tuned on the training texts, so a comparison with the "
            "pretrained ones shows which pieces of words those texts have, and may tell whether a "
            "given text was among them."
        )

    def __getstate__(self) -> dict[str, object]:
        """Keep the texts out of a pickle."""
        return vars(self) | {"_embeddings": {}}

    def _steps_for(self, labels_bought: int) -> int:
        epochs = self.epochs or self.default_epochs
        floor = 1 if self.epochs else MIN_STEPS
        return self.steps or max(math.ceil(epochs * labels_bought / self.batch_size), floor)

    def _tune(
        self,
        loss: nn.Module,
        texts: list[str],
        labels: Integers,
        batches: Integers,
        rng: np.random.Generator,
    ) -> None:
        from alharness_plugins.models.tuning.training import train

        encoder = self._tuned = self._source.load().copy(self.precision)
        # Wider layers need smaller steps.
        rate = self.rate or self.default_rate * BASE_WIDTH / encoder.config.hidden_size
        train(encoder, loss, texts, labels, batches, rate=rate, capture=self.capture, rng=rng)

    @abstractmethod
    def _train(
        self,
        texts: list[str],
        labels: Integers,
        weights: Floats,
        n_classes: int,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        """Tune the encoder, and fit whatever `predict_proba` needs on top of it."""

    @abstractmethod
    def _softmax(self) -> Softmax:
        """Return the classifier that turns an embedding into probabilities."""

    @abstractmethod
    def predict_proba(self, texts: Sequence[str]) -> Floats: ...
