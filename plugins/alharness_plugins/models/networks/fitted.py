"""Fits of a network over words, and their predictions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import alharness
from alharness_plugins.models.networks import embedding, packing
from alharness_plugins.models.networks.backend import Inputs, backend
from alharness_plugins.models.networks.graphs import WIDTH, WordNetwork
from alharness_plugins.models.networks.network import Output
from alharness_plugins.models.networks.recipe import Recipe
from alharness_plugins.models.networks.schedule import Plan
from alharness_plugins.models.networks.shapes import Rooms, room_for
from alharness_plugins.models.networks.training import Adam, Steps, Trained, train
from alharness_plugins.models.networks.vocabulary import Vocabulary

# The cells and texts that are predicted at a time: enough to fill a card, or a processor's cache.
CARD_CHUNK, CPU_CHUNK = (65_536, 2048), (2048, 256)


@dataclass(frozen=True)
class Fit:
    trained: Trained
    vocabulary: Vocabulary

    def predict(self, texts: Sequence[str], output: Output) -> alharness.Floats:
        words, lengths = self.vocabulary.encode(texts)
        offsets = np.append(0, np.cumsum(lengths))
        calls = packing.bounds(packing.sizes(lengths), packing.CELLS_SENT, packing.TEXTS_SENT - 1)
        parts = []
        for start, end in pairwise(calls):
            sent = packing.lay_out(words[offsets[start] : offsets[end]], lengths[start:end])
            chunks = packing.chunks(sent, *(CARD_CHUNK if backend.card else CPU_CHUNK))
            parts.append(self.trained.predict(packing.for_device(sent), *chunks, output))
        return np.concatenate(parts)


def fit(
    network: WordNetwork,
    recipe: Recipe,
    read: Callable[[Sequence[str]], Vocabulary],
    plans: Sequence[Plan],
    rngs: Sequence[np.random.Generator],
) -> list[Fit]:
    """A fit for each plan. On a card they share one call, or as few as its memory allows."""
    vocabularies = {texts: read(texts) for texts in dict.fromkeys(plan.texts for plan in plans)}
    initial = network.bag_of_words if recipe.bag_of_words else network.initial
    weights = [network.drawn(initial, rng) for rng in rngs]
    tables = [
        embedding.drawn(vocabularies[plan.texts].size, WIDTH, recipe.embedding_scale, rng)
        for plan, rng in zip(plans, rngs, strict=True)
    ]

    def in_groups_of(size: int) -> list[Fit]:
        trained = []
        for group in (slice(start, start + size) for start in range(0, len(plans), size)):
            texts, rows = _lay_out(plans[group], vocabularies)
            steps = Steps.of(
                rows, [plan.labels[plan.batches] for plan in plans[group]], recipe.rates
            )
            adam, data = Adam.start(weights[group]), packing.for_device(texts)
            trained += train(network, adam, data, steps, _rooms(texts, rows), tables[group])[1]
        return [Fit(t, vocabularies[plan.texts]) for t, plan in zip(trained, plans, strict=True)]

    size = len(plans) if backend.card else 1
    while size > 1:
        with suppress(MemoryError):
            return in_groups_of(size)
        size //= 2
    return in_groups_of(1)


def _lay_out(
    plans: Sequence[Plan], vocabularies: dict[tuple[str, ...], Vocabulary]
) -> tuple[Inputs, alharness.Integers]:
    """The plans' texts, and their batches as rows of those. Equal plans share their texts."""
    distinct = list(dict.fromkeys(plan.texts for plan in plans))
    firsts = dict(zip(distinct, np.cumsum([0, *map(len, distinct)]), strict=False))
    words, lengths = zip(*(vocabularies[texts].encode(texts) for texts in distinct), strict=True)
    rows = np.stack([plan.batches + firsts[plan.texts] for plan in plans])
    return packing.lay_out(np.concatenate(words), np.concatenate(lengths)), rows


def _rooms(texts: Inputs, batches: alharness.Integers) -> Rooms:
    if not backend.fixed_shapes:
        return Rooms()
    cells = packing.most_cells(texts, batches)
    words = embedding.most_distinct(texts["cells"], texts["starts"], batches)
    if backend.card:  # One size for both leaves fewer shapes to compile.
        cells = words = max(cells, words)
    return Rooms(cells=room_for(cells), words=room_for(words))
