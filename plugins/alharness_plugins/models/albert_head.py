"""The layers that `albert` trains on top of its frozen encoder, and how they get its vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.networks import layers, packing
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend, keras
from alharness_plugins.models.networks.network import Network, Output, network_of
from alharness_plugins.models.networks.schedule import BATCH_SIZE, Rates, TrainingPlan
from alharness_plugins.models.networks.shapes import Capacity, capacity_for
from alharness_plugins.models.networks.training import Adam, Steps, Trained, train

ops = keras.ops

Encoder: TypeAlias = Callable[[Sequence[str]], list[Floats]]

RATES = Rates(layers=0.001, decay=True)
CARD_TOKENS, CPU_TOKENS = 2**18, 2**15
"""The most token vectors that are sent at a time: 400 and 50 MB of ALBERT base's."""
CARD_CHUNK, CPU_CHUNK = (8192, 2048), (512, 128)
"""The cells and texts that are predicted at a time."""


class AlbertHead(Network):
    """The layers of table 5.3 in Aarts 2025. A word's number is its row in the data's `states`."""

    def __init__(self, width: int, n_classes: int) -> None:
        super().__init__()
        self.conv1 = self.add_convolution(width, filters=64, size=3)
        self.conv2 = self.add_convolution(64, filters=16, size=3)
        self.conv3 = self.add_convolution(16, filters=8, size=3)
        self.add_output(8, n_classes)

    def batch(self, data: Inputs, rows: Tensor, capacity: Capacity) -> Inputs:
        batch = packing.pack(data, rows, capacity.cells)
        states = ops.cast(ops.take(data["states"], batch["words"], axis=0), "float32")
        return batch | {"states": (states - data["centre"]) * layers.is_word(batch)}

    def features(self, batch: Inputs) -> Tensor:
        is_word = layers.is_word(batch)
        is_text = is_word[:: packing.CELL]
        x = layers.convolve_and_pool(self.conv1, batch["states"], is_word)
        x = layers.convolve(self.conv2, x, is_text)
        return layers.average(layers.convolve(self.conv3, x, is_text), batch)


@dataclass(frozen=True)
class VectorSupply:
    """Gives the device a bounded number of token vectors, however many texts there are."""

    encode: Encoder
    max_tokens: int
    centre: Floats

    @property
    def texts_at_once(self) -> int:
        tokens = CARD_TOKENS if backend.card else CPU_TOKENS
        return max((tokens - 1) // self.max_tokens, BATCH_SIZE)

    def read(self, texts: Sequence[str]) -> tuple[Inputs, Inputs]:
        """Encode the texts, and return their packed layout and the data to send to the device."""
        encoded = self.encode(texts)
        lengths = np.array([len(vectors) for vectors in encoded])
        size = 1 + int(lengths.sum())  # The first row stands for padding.
        states = np.zeros(
            (capacity_for(size, least_on_card=2**16) or size, len(self.centre)), "float16"
        )
        np.concatenate(encoded, out=states[1:size])
        laid_out = packing.lay_out(np.arange(1, size), lengths)
        vectors = {"states": states, "centre": self.centre[None]}
        return laid_out, packing.for_device(laid_out) | vectors


@dataclass(frozen=True)
class AlbertFit:
    """A trained head, with the encoder that supplies its input."""

    trained: Trained
    supply: VectorSupply

    def predict(self, texts: Sequence[str], output: Output) -> Floats:
        parts, at_once = [], self.supply.texts_at_once
        for start in range(0, len(texts), at_once):
            laid_out, data = self.supply.read(texts[start : start + at_once])
            chunks = packing.chunks(laid_out, *(CARD_CHUNK if backend.card else CPU_CHUNK))
            parts.append(self.trained.predict(data, *chunks, output))
        return np.concatenate(parts)


def fit(
    encode: Encoder, max_tokens: int, plan: TrainingPlan, n_classes: int, rng: np.random.Generator
) -> AlbertFit:
    """Train a head, sending the device only as many token vectors at a time as it has room for."""
    # Token vectors share a large offset, which would switch whole layers off in a few steps.
    sample = np.concatenate(encode([plan.texts[row] for row in plan.batches[:4].ravel()]))
    supply = VectorSupply(encode, max_tokens, sample.sum(0, dtype=np.float32) / max(len(sample), 1))
    head = network_of(AlbertHead, sample.shape[1], n_classes)
    adam = Adam.start([head.drawn(head.initial, rng)])
    steps = Steps.of(plan.batches[None], [plan.labels[plan.batches]], RATES)
    for part in _step_ranges(plan.batches, supply.texts_at_once):
        used, rows = np.unique(steps.rows[part], return_inverse=True)
        laid_out, data = supply.read([plan.texts[row] for row in used])
        capacity = Capacity(cells=capacity_for(packing.max_batch_cells(laid_out, rows)))
        own_steps = Steps(rows, steps.labels[part], steps.sizes[part])
        adam, [trained] = train(head, adam, data, own_steps, capacity)
    return AlbertFit(trained, supply)


def _step_ranges(batches: Integers, max_texts: int) -> Iterator[slice]:
    """Cut the steps into the longest ranges that use at most `max_texts` distinct texts."""
    start, used = 0, set()
    for step, rows in enumerate(batches.tolist()):
        used.update(rows)
        if len(used) > max_texts:
            yield slice(start, step)
            start, used = step, set(rows)
    yield slice(start, len(batches))
