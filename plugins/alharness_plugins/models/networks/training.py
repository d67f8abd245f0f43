"""Runs a whole fit as one compiled loop, and a whole prediction as another.

The host sends the texts once and says which of them each step takes. The loops are pure functions,
so a fit builds nothing, and fitted models cannot disturb each other.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

import alharness
from alharness_plugins.models.networks import embedding, packing
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend, keras
from alharness_plugins.models.networks.embedding import EmbeddingTable
from alharness_plugins.models.networks.network import Network, Output
from alharness_plugins.models.networks.schedule import Rates
from alharness_plugins.models.networks.shapes import Capacity, padded
from alharness_plugins.models.networks.vocabulary import PADDING

ops = keras.ops

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # Keras' defaults for Adam.
_LEAST_STEPS = 1024


class Adam(NamedTuple):
    """The optimiser's state: the layers' weights and their two moments, with a row for each fit."""

    weights: Tensor
    mean: Tensor
    square: Tensor

    @classmethod
    def start(cls, weights: Sequence[alharness.Floats]) -> Self:
        rows = np.stack(weights)
        return cls(rows, np.zeros_like(rows), np.zeros_like(rows))

    def updated(self, gradient: Tensor, rate: Tensor) -> Adam:
        mean = BETA_1 * self.mean + (1 - BETA_1) * gradient
        square = BETA_2 * self.square + (1 - BETA_2) * ops.square(gradient)
        return Adam(self.weights - rate * mean / (ops.sqrt(square) + EPSILON), mean, square)


class Steps(NamedTuple):
    """The batch, the labels and the learning rates of every training step."""

    rows: alharness.Integers
    """Step × fit × text: the batch, as rows of the data."""
    labels: alharness.Integers
    sizes: alharness.Floats
    """The rates of the layers and of the embeddings, with Adam's corrections."""

    @classmethod
    def of(
        cls, rows: alharness.Integers, labels: Sequence[alharness.Integers], rates: Rates
    ) -> Self:
        """Lay out the steps of several fits, from each one's batches and their labels."""
        step = np.arange(1, rows.shape[1] + 1)
        pace = 1 - (step - 1) / len(step) if rates.decay else 1
        layers = rates.layers * np.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
        embeddings = rates.embeddings * np.sqrt(1 - embedding.DECAY**step)
        sizes = np.stack([pace * layers, pace * embeddings], axis=1, dtype=np.float32)
        return cls(rows.swapaxes(0, 1), np.stack(labels, axis=1), sizes)


@dataclass(frozen=True)
class Trained:
    """What a fit leaves on the device: the layers' weights, and any projected embeddings."""

    network: Network
    weights: Tensor
    vectors: Inputs

    @property
    def device(self) -> str:
        return backend.device(self.weights)

    @property
    def card(self) -> str | None:
        return backend.card if self.device == "gpu" else None

    def predict(
        self, data: Inputs, bounds: Sequence[int], capacity: Capacity, output: Output
    ) -> alharness.Floats:
        """Return the `probabilities` or `features` of the texts in `data`, in one call.

        Each chunk of texts runs from one of the `bounds` to the next. The data end with a filler,
        a text of no size, which makes a chunk up to `capacity.texts`.
        """
        inputs = _in_chunks(data, bounds) | {"vectors": self.vectors}
        outputs = backend.call(_predict, self.weights, inputs, (self.network, capacity))
        return np.asarray(outputs[output])[: bounds[-1]].copy()


def predict_together(
    fits: Sequence[Trained],
    numbers: Sequence[Tensor],
    data: Inputs,
    bounds: Sequence[int],
    capacity: Capacity,
    output: Output,
) -> alharness.Floats:
    """Return what `Trained.predict` would for each of some fits that trained together, in one call.

    The `data` are in the lexicon's numbers, and `numbers` turns those into each fit's own.
    """
    states = [
        {"weights": fit.weights, "numbers": own} | fit.vectors
        for fit, own in zip(fits, numbers, strict=True)
    ]
    settings = fits[0].network, capacity
    outputs = backend.call(_predict_each, states, _in_chunks(data, bounds), settings)
    return np.asarray(outputs[output])[:, : bounds[-1]]


def _in_chunks(data: Inputs, bounds: Sequence[int]) -> Inputs:
    return {
        "data": data,
        "bounds": padded(np.array(bounds, np.int32), _LEAST_STEPS),
        "count": np.int32(len(bounds) - 1),
    }


def train(
    network: Network,
    adam: Adam,
    data: Inputs,
    steps: Steps,
    capacity: Capacity,
    tables: Sequence[Inputs] = (),
) -> tuple[Adam, list[Trained]]:
    """Train several fits in one call. `tables` holds the parts of their embeddings, if any."""
    inputs = {
        "data": data,
        "rows": padded(steps.rows.astype(np.int32), _LEAST_STEPS),
        "labels": padded(steps.labels.astype(np.int32), _LEAST_STEPS),
        "sizes": padded(steps.sizes, _LEAST_STEPS),
        "count": np.int32(len(steps.rows)),
        "tables": embedding.padded_to_one_size(tables),
    }
    adam, fits = backend.call(_train, adam, inputs, (network, capacity))
    return adam, [Trained(network, *fit) for fit in fits]


def _train(adam: Adam, inputs: Inputs, settings: tuple[Network, Capacity]) -> Any:
    """The compiled loop of `train`."""
    network, capacity = settings
    data, n_fits = inputs["data"], adam.weights.shape[0]
    # A loop's state cannot hold None, so a network without embeddings has an empty list.
    tables = [EmbeddingTable.start(inputs["tables"])] if inputs["tables"] else []
    size = ops.shape(tables[0].vectors)[0] // n_fits if tables else 0

    def step(
        number: Tensor, state: tuple[Adam, list[EmbeddingTable]]
    ) -> tuple[Adam, list[EmbeddingTable]]:
        adam, tables = state

        def gradients(fit: Inputs) -> Inputs:
            batch = network.batch(data, fit["rows"], capacity) | {"step": number}
            parameters, found = {"weights": fit["weights"]}, {}
            if tables:
                words, batch["places"] = embedding.distinct(batch["words"], size, capacity.words)
                found["rows"] = words + size * fit["number"]
                found["values"] = ops.take(tables[0].vectors, found["rows"], axis=0)
                parameters["embeddings"] = found["values"]

            def loss(parameters: Inputs) -> Tensor:
                with network.using(parameters["weights"]):
                    if tables:
                        batch["vectors"] = network.project(parameters["embeddings"])
                    logits = network.logits(network.features(batch))
                losses = ops.sparse_categorical_crossentropy(
                    fit["labels"], logits, from_logits=True
                )
                return ops.mean(losses)

            return found | backend.gradient(loss, parameters)

        fits = {name: ops.take(inputs[name], number, axis=0) for name in ("rows", "labels")}
        fits |= {"weights": adam.weights, "number": ops.arange(n_fits, dtype="int32")}
        found = _for_each_fit(gradients, fits, n_fits)
        rate, embedding_rate = ops.unstack(ops.take(inputs["sizes"], number, axis=0))
        if tables:
            shape = (-1, tables[0].vectors.shape[1])
            values, gradient = (
                ops.reshape(found[name], shape) for name in ("values", "embeddings")
            )
            rows = ops.reshape(found["rows"], (-1,))
            rates = ops.where(ops.equal(rows % size, PADDING), 0.0, embedding_rate)
            tables = [tables[0].updated(rows, values, gradient, rates)]
        return adam.updated(found["weights"], rate), tables

    adam, tables = ops.fori_loop(0, inputs["count"], step, (adam, tables))
    fits = []
    for fit, weights in enumerate(ops.unstack(adam.weights)):
        vectors = {}
        if tables:
            own = tables[0].vectors[fit * size : (fit + 1) * size]
            with network.using(weights):
                vectors["vectors"] = network.project(own)
        fits.append((weights, vectors))
    return adam, fits


def _for_each_fit(function: Callable[[Inputs], Inputs], fits: Inputs, n_fits: int) -> Inputs:
    """Apply a function to all the fits at once."""
    if n_fits > 1:
        return ops.vectorized_map(function, fits)
    only = function({name: ops.squeeze(value, 0) for name, value in fits.items()})
    return {name: ops.expand_dims(value, 0) for name, value in only.items()}


def _predict(weights: Tensor, inputs: Inputs, settings: tuple[Network, Capacity]) -> Inputs:
    """The compiled loop of `Trained.predict`."""
    network, capacity = settings
    data, bounds = inputs["data"], inputs["bounds"]
    filler = ops.take(bounds, inputs["count"], axis=0)

    def chunk(number: Tensor, features: Tensor) -> Tensor:
        start, end = ops.take(bounds, number, axis=0), ops.take(bounds, number + 1, axis=0)
        rows = start + ops.arange(capacity.texts or end - start, dtype="int32")
        rows = ops.where(rows < end, rows, filler)
        batch = network.batch(data, rows, capacity) | inputs["vectors"]
        if "numbers" in inputs:
            batch = packing.renumbered(batch, inputs["numbers"])
        if inputs["vectors"]:
            batch["places"] = batch["words"]
        return ops.scatter_update(features, rows[:, None], network.features(batch))

    with network.using(weights):
        features = ops.zeros((ops.shape(data["lengths"])[0], network.n_features))
        features = ops.fori_loop(0, inputs["count"], chunk, features)
        return {"probabilities": ops.softmax(network.logits(features)), "features": features}


def _predict_each(fits: list[Inputs], inputs: Inputs, settings: tuple[Network, Capacity]) -> Inputs:
    """Predict with each fit in turn, so that ten need no more compiling or memory than one."""
    network, _ = settings
    stacked = {name: ops.stack([fit[name] for fit in fits]) for name in fits[0]}

    def add_fit(number: Tensor, outputs: Inputs) -> Inputs:
        fit = {name: ops.take(values, number, axis=0) for name, values in stacked.items()}
        own = {"numbers": fit["numbers"], "vectors": {"vectors": fit["vectors"]}}
        found, place = _predict(fit["weights"], inputs | own, settings), ops.reshape(number, (1, 1))
        return {name: ops.scatter_update(outputs[name], place, found[name][None]) for name in found}

    n_texts = inputs["data"]["lengths"].shape[0]
    widths = {"probabilities": network.n_classes, "features": network.n_features}
    outputs = {name: ops.zeros((len(fits), n_texts, width)) for name, width in widths.items()}
    return ops.fori_loop(0, len(fits), add_fit, outputs)
