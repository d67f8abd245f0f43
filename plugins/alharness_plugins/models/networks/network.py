"""The base class of the networks that `training` can train, and their initial weights."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.shapes import Capacity

ops = keras.ops

Initialiser: TypeAlias = Callable[[keras.Variable, np.random.Generator], alharness.Floats]
Output: TypeAlias = Literal["probabilities", "features"]


class Network:
    """Keras layers that turn a batch into a vector per text, and the output layer on top.

    A subclass makes its layers with `add`, and then calls `add_output`. The layers hold no state:
    a fit's weights are one vector, which `using` lends to them.
    """

    arguments: tuple[Hashable, ...]
    """What `network_of` made it from."""

    def __init__(self) -> None:
        self.variables: list[keras.Variable] = []

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickle it by making it anew. Keras would part the layers from their `variables`."""
        return network_of, (type(self), *self.arguments)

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

    def batch(self, data: Inputs, rows: Tensor, capacity: Capacity) -> Inputs:
        """Gather these rows of `data` into a batch. With embeddings, it must include `words`."""
        raise NotImplementedError

    def features(self, batch: Inputs) -> Tensor:
        """Return what the output layer reads, with a row for each text.

        In training, the batch has its `step`. With embeddings, it has the projected `vectors`, and
        each word's row among them in `places`.
        """
        raise NotImplementedError

    def project(self, embeddings: Tensor) -> Tensor:
        """Do the work that depends on a word alone, which is needed once per distinct word."""
        return embeddings

    def logits(self, features: Tensor) -> Tensor:
        """Return a logit for each class. For two classes, sigmoid(z) is softmax(0, z)."""
        logits = self.output(features)
        return ops.pad(logits, [(0, 0), (1, 0)]) if self.n_classes == 2 else logits

    def initial(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        """Draw a variable's initial value, as Keras would."""
        if variable.name == "bias":
            return np.zeros(variable.shape)
        if variable.name == "recurrent_kernel":
            return orthogonal(variable.shape[0], variable.shape[1], rng)
        return glorot(variable.shape, rng)

    def drawn(self, initial: Initialiser, rng: np.random.Generator) -> alharness.Floats:
        """Draw all of a fit's initial weights, as one vector."""
        values = [initial(variable, rng).ravel() for variable in self.variables]
        return np.concatenate(values, dtype=np.float32)

    def split(self, weights: Tensor) -> list[Tensor]:
        """Cut a vector of weights into the value of each variable."""
        shapes = [variable.shape for variable in self.variables]
        parts = ops.split(weights, np.cumsum([math.prod(s) for s in shapes])[:-1].tolist())
        return [ops.reshape(part, shape) for part, shape in zip(parts, shapes, strict=True)]

    def using(self, weights: Tensor) -> keras.StatelessScope:
        """Return the context in which the layers compute with these weights."""
        values = list(zip(self.variables, self.split(weights), strict=True))
        return keras.StatelessScope(values, initialize_variables=False)


@lru_cache(maxsize=16)
def network_of(network: Callable[..., Network], *arguments: Hashable) -> Any:
    """Return `network(*arguments)`, made once in a process so that it is compiled only once."""
    made = network(*arguments)
    made.arguments = arguments
    return made


def glorot(shape: tuple[int, ...], rng: np.random.Generator) -> alharness.Floats:
    """Draw a kernel as Keras does by default (Glorot and Bengio 2010)."""
    *window, fan_in, fan_out = shape
    limit = math.sqrt(6 / (math.prod(window) * (fan_in + fan_out)))
    return rng.uniform(-limit, limit, shape)


def orthogonal(rows: int, columns: int, rng: np.random.Generator) -> alharness.Floats:
    """Draw a matrix whose rows or columns, whichever are fewer, are orthonormal."""
    q, r = np.linalg.qr(rng.normal(size=(max(rows, columns), min(rows, columns))))
    q *= np.sign(np.diag(r))
    return q if rows >= columns else q.T


def mirrored(matrix: alharness.Floats, *, axis: int) -> alharness.Floats:
    """Put a matrix beside its negative. As relu(x) - relu(-x) = x, such layers start linear."""
    return np.concatenate([matrix, -matrix], axis)


def centred(matrix: alharness.Floats, size: int) -> alharness.Floats:
    """Return a kernel with the matrix at its middle offset, and zeros for the neighbours."""
    kernel = np.zeros((size, *matrix.shape))
    kernel[(size - 1) // 2] = matrix
    return kernel
