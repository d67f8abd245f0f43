"""The thesis' networks in stock Keras, which the fast ones are timed against.

Every text is padded to 800 words, the embedding table has 60,000 rows, and `model.fit` trains a
newly built model with dense Adam.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, count
from typing import Any, Self

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import keras

layers = keras.layers

TABLE_ROWS = 60_000
LENGTH = 800
BATCH_SIZE = 32

_words = cache(alharness.text.content_words)  # The fast networks tokenise a text once too.


class _Literal:
    def __init__(self, steps: int = 96) -> None:
        self.steps = steps

    def features(self, embedded: Any) -> Any:
        raise NotImplementedError

    def build(self, n_classes: int) -> keras.Model:
        words = keras.Input((LENGTH,), dtype="int32")
        features = self.features(layers.Embedding(TABLE_ROWS, 300)(words))
        output = (
            layers.Dense(1, "sigmoid") if n_classes == 2 else layers.Dense(n_classes, "softmax")
        )
        return keras.Model(words, output(features))

    def fit(
        self,
        texts: Sequence[str],
        labels: alharness.Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
    ) -> Self:
        counts = Counter(chain.from_iterable(map(_words, texts)))
        frequent = (word for word, _ in counts.most_common(TABLE_ROWS - 1))
        self.vocabulary = dict(zip(frequent, count(1)))
        keras.utils.set_random_seed(int(rng.integers(2**31)))
        self.model = self.build(n_classes)
        loss = "binary_crossentropy" if n_classes == 2 else "sparse_categorical_crossentropy"
        self.model.compile("adam", loss)
        size = self.steps * BATCH_SIZE
        rows = np.concatenate([rng.permutation(len(texts)) for _ in range(0, size, len(texts))])
        x, y = self._pad(texts)[rows[:size]], np.asarray(labels)[rows[:size]]
        self.model.fit(x, y, batch_size=BATCH_SIZE, shuffle=False, verbose=0)
        return self

    def predict_proba(self, texts: Sequence[str]) -> alharness.Floats:
        output: alharness.Floats = self.model.predict(self._pad(texts), BATCH_SIZE, verbose=0)
        return np.hstack([1 - output, output]) if output.shape[1] == 1 else output

    def _pad(self, texts: Sequence[str]) -> Any:
        known = self.vocabulary
        rows = [[known[w] for w in _words(t) if w in known] for t in texts]
        return keras.utils.pad_sequences(rows, LENGTH, padding="post", truncating="post")


class LiteralCNN(_Literal):
    """The thesis' table 5.1, in stock Keras."""

    def features(self, embedded: Any) -> Any:
        x = _convolution(64, 3)(embedded)
        x = _convolution(32, 3)(x)
        x = layers.MaxPooling1D(3)(x)
        x = _convolution(16, 3)(x)
        x = _convolution(8, 2)(x)
        return layers.GlobalAveragePooling1D()(x)


class LiteralCoLSTM(_Literal):
    """The thesis' table 5.2, in stock Keras."""

    def features(self, embedded: Any) -> Any:
        means = [keras.ops.mean(_convolution(5, size)(embedded), axis=-1) for size in (3, 5, 7)]
        return layers.Dense(100, "relu")(layers.LSTM(100)(keras.ops.stack(means, axis=1)))


LITERAL = {"cnn": LiteralCNN, "colstm": LiteralCoLSTM}


def _convolution(filters: int, size: int) -> keras.layers.Conv1D:
    return layers.Conv1D(filters, size, padding="same", activation="relu")
