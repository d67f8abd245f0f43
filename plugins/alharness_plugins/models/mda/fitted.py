"""One fit of the network, which tunes its own copy of the Word2Vec vectors, and its predictions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import alharness
from alharness_plugins.models.mda.lexicon import ViewVectors
from alharness_plugins.models.mda.network import DROPOUT_MASKS, MDANetwork
from alharness_plugins.models.networks import embedding, packing
from alharness_plugins.models.networks.backend import Inputs, backend
from alharness_plugins.models.networks.network import Output
from alharness_plugins.models.networks.schedule import Rates, TrainingPlan, regroup_by_length
from alharness_plugins.models.networks.shapes import Capacity, capacity_for
from alharness_plugins.models.networks.training import Adam, Steps, Trained, train

RATES = Rates(layers=0.004, embeddings=0.02, decay=True)
CARD_CHUNK, CPU_CHUNK = 1024, 64
"""The texts that are predicted at a time."""
MAX_GROUP = 16


@dataclass(frozen=True)
class MDAFit:
    """A trained network, with the vectors' table that turns texts into its input."""

    trained: Trained
    lexicon: ViewVectors

    def predict(self, texts: Sequence[str], output: Output) -> alharness.Floats:
        encoded = [self.lexicon.encode(text) for text in texts]
        order = np.argsort([len(text) for text in encoded], kind="stable")
        chunk, parts = CARD_CHUNK if backend.card else CPU_CHUNK, []
        for start in range(0, len(order), packing.TEXTS_SENT - 1):
            rows = order[start : start + packing.TEXTS_SENT - 1]
            sent = _lay_out([encoded[row] for row in rows])
            bounds = [*range(0, len(rows), chunk), len(rows)]
            capacity = Capacity(texts=chunk, positions=_positions(sent))
            parts.append(self.trained.predict(packing.for_device(sent), bounds, capacity, output))
        return np.concatenate(parts)[np.argsort(order)]


def fit(
    network: MDANetwork,
    lexicon: ViewVectors,
    plan: TrainingPlan,
    dropout: float,
    rng: np.random.Generator,
) -> MDAFit:
    adam = Adam.start([network.drawn(network.initial, rng)])
    texts = _lay_out([lexicon.encode(text) for text in plan.texts])
    batches = by_length(plan.batches, texts["lengths"], rng)
    steps = Steps.of(batches[None], [plan.labels[batches]], RATES)
    # Drawn here, they are the same on every device and back end.
    is_kept = rng.random((DROPOUT_MASKS, *network.embedded), np.float32) >= dropout
    data = packing.for_device(texts) | {"masks": is_kept / np.float32(1 - dropout)}
    words = embedding.max_distinct_words(texts["cells"], texts["starts"], batches)
    capacity = Capacity(positions=_positions(texts), words=capacity_for(words))
    _, [trained] = train(network, adam, data, steps, capacity, [embedding.given(lexicon.vectors)])
    return MDAFit(trained, lexicon)


def _lay_out(texts: Sequence[alharness.Integers]) -> Inputs:
    """Lay the texts end to end. A cell holds one position's token in each view."""
    lengths = np.array([len(text) for text in texts])
    starts = np.cumsum(lengths) - lengths
    return {"cells": np.concatenate(texts), "starts": starts, "lengths": lengths}


def _positions(texts: Inputs) -> int | None:
    return capacity_for(int(texts["lengths"].max()), least_on_card=64)


def by_length(
    batches: alharness.Integers, lengths: alharness.Integers, rng: np.random.Generator
) -> alharness.Integers:
    """Regroup every few batches so that texts of like length meet, and need little padding."""
    batch_size = batches.shape[1]
    # A group longer than a pass over the texts would put a text's repeats into one batch.
    group = min(max(len(lengths) // batch_size, 1), MAX_GROUP)
    return regroup_by_length(batches, lengths, group, rng)
