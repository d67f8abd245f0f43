"""Train any network many times on one compiled graph.

A graph is a pure function of the weights, and a `Trainer` holds the weights of one fit. So a fit
builds and traces nothing, and fitted models cannot disturb each other.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend, keras
from alharness_plugins.models.networks.initial import glorot, orthogonal

ops = keras.ops

Initialiser: TypeAlias = Callable[[keras.Variable, np.random.Generator], alharness.Floats]

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # Keras' defaults for Adam.


class Network:
    """Keras layers that turn a batch into a vector per text, and the output layer on top.

    A subclass makes its layers with `add`, and then calls `add_output`.
    """

    learnt_inputs: tuple[str, ...] = ()
    """The inputs whose gradient a training step hands back."""

    def __init__(self) -> None:
        self.variables: list[keras.Variable] = []

    def add(self, layer: keras.Layer, *input_shape: int | None) -> keras.Layer:
        """Build a layer for one text's `input_shape`, and train its weights with the others."""
        layer.build((None, *input_shape))
        self.variables += layer.trainable_variables
        return layer

    def add_output(self, width: int, n_classes: int) -> None:
        """One sigmoid unit for two classes, or else a softmax."""
        self.binary = n_classes == 2
        self.output = self.add(keras.layers.Dense(1 if self.binary else n_classes), width)

    def features(self, inputs: Inputs) -> Tensor:
        """What the output layer reads: a row per text."""
        raise NotImplementedError

    def logits(self, features: Tensor) -> Tensor:
        """A column per class. A sigmoid of z is the softmax of (0, z)."""
        logits = self.output(features)
        return ops.pad(logits, [(0, 0), (1, 0)]) if self.binary else logits

    def initial(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        """A variable's first value, as Keras would draw it."""
        if variable.name == "bias":
            return np.zeros(variable.shape)
        if variable.name == "recurrent_kernel":
            return orthogonal(variable.shape[0], variable.shape[1], rng)
        return glorot(variable.shape, rng)


class Graph:
    """A network's compiled functions. All weights travel as one vector, so Adam is a few ops."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.step = backend.compile(self._step)
        self.predict = self.compile(self._predict)

    def compile(self, function: Callable[[Inputs], Any]) -> Callable[[Tensor, Inputs], Any]:
        """Turn a function that uses the network's layers into one of the weights too."""

        def with_weights(weights: Tensor, inputs: Inputs) -> Any:
            with self._using(weights):
                return function(inputs)

        return backend.compile(with_weights)

    def split(self, weights: Tensor) -> list[Tensor]:
        """The value of each of the network's variables."""
        shapes = [variable.shape for variable in self.network.variables]
        parts = ops.split(weights, np.cumsum([math.prod(s) for s in shapes])[:-1].tolist())
        return [ops.reshape(part, shape) for part, shape in zip(parts, shapes, strict=True)]

    def _using(self, weights: Tensor) -> keras.StatelessScope:
        values = zip(self.network.variables, self.split(weights), strict=True)
        return keras.StatelessScope(list(values))

    def _predict(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        features = self.network.features(inputs)
        return ops.softmax(self.network.logits(features)), features

    def _step(self, state: tuple[Tensor, ...], inputs: Inputs) -> tuple[Tensor, ...]:
        weights, mean, square, rate = state

        def loss(learnt: tuple[Tensor, Inputs]) -> Tensor:
            with self._using(learnt[0]):
                logits = self.network.logits(self.network.features(inputs | learnt[1]))
            losses = ops.sparse_categorical_crossentropy(inputs["labels"], logits, from_logits=True)
            return ops.mean(losses)

        learnt_inputs = {name: inputs[name] for name in self.network.learnt_inputs}
        gradient, input_gradients = backend.gradient(loss, (weights, learnt_inputs))
        mean = BETA_1 * mean + (1 - BETA_1) * gradient
        square = BETA_2 * square + (1 - BETA_2) * ops.square(gradient)
        return weights - rate * mean / (ops.sqrt(square) + EPSILON), mean, square, input_gradients


@lru_cache(maxsize=16)
def graph_of(network: Callable[..., Network], *arguments: Hashable) -> Graph:
    """The one graph that a process keeps for `network(*arguments)`."""
    return Graph(network(*arguments))


class Trainer:
    """The weights of one fit, and Adam's state."""

    def __init__(
        self, graph: Graph, rng: np.random.Generator, initial: Initialiser | None = None
    ) -> None:
        self.graph = graph
        initial = initial or graph.network.initial
        values = [initial(variable, rng).ravel() for variable in graph.network.variables]
        self.weights = ops.convert_to_tensor(np.concatenate(values, dtype=np.float32))
        self._mean = self._square = ops.zeros_like(self.weights)
        self._steps = 0

    @property
    def device(self) -> str:
        return backend.device(self.weights)

    def step(self, inputs: Inputs, labels: alharness.Integers, rate: float) -> Inputs:
        """Take one step of Adam on the cross-entropy. Returns the learnt inputs' gradients."""
        self._steps += 1
        unbiased = rate * math.sqrt(1 - BETA_2**self._steps) / (1 - BETA_1**self._steps)
        self.weights, self._mean, self._square, gradients = self.graph.step(
            (self.weights, self._mean, self._square, np.float32(unbiased)),
            inputs | {"labels": labels.astype(np.int32)},
        )
        return {name: np.asarray(gradient) for name, gradient in gradients.items()}

    def predict(self, inputs: Inputs) -> tuple[alharness.Floats, alharness.Floats]:
        """The batch's probabilities and features."""
        probabilities, features = self.graph.predict(self.weights, inputs)
        return np.asarray(probabilities), np.asarray(features)
