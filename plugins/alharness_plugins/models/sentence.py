"""A linear classifier on pretrained sentence embeddings."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.encoders.frozen import FrozenEncoder
from alharness_plugins.models.exporting import export_encoder
from alharness_plugins.models.linear import fit_linear, fit_soft
from alharness_plugins.models.weighting import balance, by_text, has_soft_labels, merge_copies

KEPT_TEXTS = 300_000


class Sentence:
    """Frozen sentence embeddings and logistic regression.

    Reimers and Gurevych 2019, "Sentence-BERT". `c` and `balanced` are as for `logreg`.
    The default `c` serves 3 classes and 150 alike; with thousands of labels, 30 is a little better.
    """

    version = 2
    embeds_before_fit = True

    def __init__(
        self,
        encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
        preprocessor: str | None = None,
        max_tokens: int | None = None,
        c: float = 3.0,
        balanced: bool = True,
        revision: str | None = None,
        prompt: str | None = None,
        check_language: bool = True,
    ) -> None:
        if max_tokens is not None and max_tokens < 3:
            raise ValueError("max_tokens must be at least 3")
        if not 0 < c < np.inf:
            raise ValueError("c must be a number above 0")
        self.encoder = encoder
        self.preprocessor = preprocessor
        self.max_tokens = max_tokens
        self.c = c
        self.balanced = balanced
        self.revision = revision
        self.prompt = prompt
        self.check_language = check_language
        self._encode = FrozenEncoder(
            encoder,
            preprocessor,
            max_tokens=max_tokens,
            pooled=True,
            revision=revision,
            prompt=prompt,
        )

    def weights_digest(self) -> str:
        return self._encode.weights_digest()

    def fetch(self) -> None:
        self._encode.fetch()

    def check_texts(self, texts: Sequence[str]) -> None:
        self._encode.check(texts, language=self.check_language)

    def missing_gpu(self) -> str | None:
        return self._encode.missing_gpu()

    def fit(
        self,
        texts: Sequence[str],
        labels: Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> None:
        texts, labels, weights = merge_copies(texts, labels, weights)
        if self.balanced:
            weights = balance(labels, weights)
        if has_soft_labels(texts):
            texts, table = by_text(texts, labels, weights, n_classes)
            self._linear = fit_soft(self.embed(texts), table, c=self.c)
        else:
            rows = self.embed(texts)
            self._linear = fit_linear(rows, labels, weights, n_classes=n_classes, c=self.c)
        self.device, self.precision = self._encode.device, self._encode.precision
        self.hardware = self._encode.hardware

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        return self._linear.predict_proba(self.embed(texts))

    def export(self, folder: Path) -> str:
        export_encoder(folder, self._encode.exportable(), self._linear.as_softmax())
        return (
            "The folder holds no text, and no word of the file. The encoder and its vocabulary are "
            "the pretrained ones, under their own licence. Each class's weights are a weighted sum "
            "of the training texts' embeddings, which hints at what a class's texts are about."
        )

    def embed(self, texts: Sequence[str]) -> Floats:
        if len(texts) == 0:
            return np.zeros((0, len(self._encode([""])[0])), np.float32)
        kept = _kept_vectors(self._encode.identity)
        if len(kept) > KEPT_TEXTS:
            kept.clear()
        if new := [text for text in texts if text not in kept]:
            kept.update(zip(new, self._encode(new), strict=True))
        return np.array([kept[text] for text in texts], np.float32)


@lru_cache(maxsize=1)
def _kept_vectors(identity: bytes) -> dict[str, Floats]:
    """Every round of every run asks for the same texts, and memory is faster than the store."""
    return {}
