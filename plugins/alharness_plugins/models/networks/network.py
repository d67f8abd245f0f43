"""What a network must say about itself to be trained by the compiled loops."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.initial import glorot, orthogonal
from alharness_plugins.models.networks.shapes import Rooms

ops = keras.ops

Initialiser: TypeAlias = Callable[[keras.Variable, np.random.Generator], alharness.Floats]
Output: TypeAlias = Literal["probabilities", "features"]


class Network:
    """Keras layers that turn a batch into a vector per text, and the output layer on top.

    A subclass makes its layers with `add`, and then calls `add_output`. The layers hold no state:
    a fit's weights are one vector, which `using` lends to them.
    """

    def __init__(self) -> None:
        self.variables: list[keras.Variable] = []

    def add(self, layer: keras.Layer, *input_shape: int | None) -> keras.Layer:
        """Build a layer for one text's `input_shape`, and train its weights with the others."""
        with keras.StatelessScope(initialize_variables=False):  # Each fit draws its own.
            layer.build((None, *input_shape))
        self.variables += layer.trainable_variables
        return layer

    def add_convolution(self, channels: int, filters: int, size: int) -> keras.layers.Conv1D:
        layer = keras.layers.Conv1D(filters, size, padding="same", activation="relu")
        return self.add(layer, None, channels)

    def add_output(self, width: int, n_classes: int) -> None:
        """One sigmoid unit for two classes, or else a softmax."""
        self.n_features, self.n_classes = width, n_classes
        units = 1 if n_classes == 2 else n_classes
        self.output = self.add(keras.layers.Dense(units), width)

    def batch(self, data: Inputs, rows: Tensor, rooms: Rooms) -> Inputs:
        """These texts, out of the `data` on the device. With embeddings, it includes `words`."""
        raise NotImplementedError

    def features(self, batch: Inputs) -> Tensor:
        """What the output layer reads: a row per text.

        In training, the batch has its `step`. With embeddings, it has the projected `vectors`, and
        each word's row among them in `places`.
        """
        raise NotImplementedError

    def project(self, embeddings: Tensor) -> Tensor:
        """The work that depends on a word alone, which is done once for each distinct word."""
        return embeddings

    def logits(self, features: Tensor) -> Tensor:
        """A column per class. A sigmoid of z is the softmax of (0, z)."""
        logits = self.output(features)
        return ops.pad(logits, [(0, 0), (1, 0)]) if self.n_classes == 2 else logits

    def initial(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        """A variable's first value, as Keras would draw it."""
        if variable.name == "bias":
            return np.zeros(variable.shape)
        if variable.name == "recurrent_kernel":
            return orthogonal(variable.shape[0], variable.shape[1], rng)
        return glorot(variable.shape, rng)

    def drawn(self, initial: Initialiser, rng: np.random.Generator) -> alharness.Floats:
        """A fit's first weights, as one vector."""
        values = [initial(variable, rng).ravel() for variable in self.variables]
        return np.concatenate(values, dtype=np.float32)

    def split(self, weights: Tensor) -> list[Tensor]:
        """The value of each variable."""
        shapes = [variable.shape for variable in self.variables]
        parts = ops.split(weights, np.cumsum([math.prod(s) for s in shapes])[:-1].tolist())
        return [ops.reshape(part, shape) for part, shape in zip(parts, shapes, strict=True)]

    def using(self, weights: Tensor) -> keras.StatelessScope:
        values = list(zip(self.variables, self.split(weights), strict=True))
        return keras.StatelessScope(values, initialize_variables=False)


@lru_cache(maxsize=16)
def network_of(network: Callable[..., Network], *arguments: Hashable) -> Any:
    """The one `network(*arguments)` that a process keeps, and with it its compiled loops."""
    return network(*arguments)
