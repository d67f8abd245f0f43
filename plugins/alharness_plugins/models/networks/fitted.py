"""Trains `cnn` and `colstm`, and predicts with them. A fit is one trained network."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import alharness
from alharness_plugins.models.networks import embedding, packing, resident
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend
from alharness_plugins.models.networks.graphs import WIDTH, WordNetwork
from alharness_plugins.models.networks.network import Output
from alharness_plugins.models.networks.schedule import Recipe, TrainingPlan
from alharness_plugins.models.networks.shapes import Capacity, capacity_for, padded
from alharness_plugins.models.networks.training import Adam, Steps, Trained, predict_together, train
from alharness_plugins.models.networks.vocabulary import Lexicon, Vocabulary

# The cells and texts that are predicted at a time: enough to fill a card, or a processor's cache.
CARD_CHUNK, CPU_CHUNK = (65_536, 2048), (2048, 256)
_LEAST_WORDS = 2**17


@dataclass(frozen=True)
class Fit:
    """A fit that is sent the texts to predict, with their words in its own numbers."""

    trained: Trained
    vocabulary: Vocabulary

    def predict(self, texts: Sequence[str], output: Output) -> alharness.Floats:
        parts = []
        for sent in packing.in_calls(*self.vocabulary.encode(texts)):
            chunks = packing.chunks(sent, *(CARD_CHUNK if backend.card else CPU_CHUNK))
            parts.append(self.trained.predict(packing.for_device(sent), *chunks, output))
        return np.concatenate(parts)


@dataclass(frozen=True)
class FitOnCard(Fit):
    """A fit that predicts texts which stay on the card, at once with the round's other restarts."""

    restarts: Restarts
    number: int

    def predict(self, texts: Sequence[str], output: Output) -> alharness.Floats:
        if not resident.fit_on_card(texts):
            return super().predict(texts, output)
        if output == "probabilities":
            return self.restarts.probabilities(texts)[self.number].copy()
        # Every restart is scored, but a sampler asks only one of them for features.
        return self.restarts.predict(texts, output, slice(self.number, self.number + 1))[0]

    def __reduce__(self) -> tuple[type[Fit], tuple[Trained, Vocabulary]]:
        """Pickle it as a plain fit, since the restarts hold texts."""
        return Fit, (self.trained, self.vocabulary)


class Restarts:
    """A round's fits from different seeds, which train and predict together on a GPU."""

    def __init__(
        self, trained: Sequence[Trained], vocabularies: Sequence[Vocabulary], pool: Sequence[str]
    ) -> None:
        self._trained = trained
        self._vocabularies = vocabularies
        self._pool = pool
        # The restarts are scored in turn, each on the test set and then on the unlabelled texts.
        self._latest: deque[tuple[tuple[str, ...], alharness.Floats]] = deque(maxlen=2)

    def probabilities(self, texts: Sequence[str]) -> alharness.Floats:
        """Return every fit's probabilities, which are kept for the fits that ask next."""
        asked = tuple(texts)
        for earlier, probabilities in self._latest:
            if earlier == asked:
                return probabilities
        probabilities = self.predict(texts, "probabilities", slice(None))
        self._latest.append((asked, probabilities))
        return probabilities

    def predict(self, texts: Sequence[str], output: Output, fits: slice) -> alharness.Floats:
        """Return an array of fit × text × output."""
        on_card, rows = resident.find(texts, self._vocabularies[0].lexicon, self._pool)
        rows, order = np.unique(rows, return_inverse=True)
        trained, numbers, parts = self._trained[fits], self._numbers[fits], []
        for cells, layout in on_card.calls(rows):
            data = packing.for_device(layout) | {"cells": cells}
            chunks = packing.chunks(layout, *CARD_CHUNK)
            parts.append(predict_together(trained, numbers, data, *chunks, output))
        return np.concatenate(parts, axis=1).take(order, axis=1)

    @cached_property
    def _numbers(self) -> list[Tensor]:
        """Send each fit's numbering of the lexicon's words to the GPU, padded to one length."""
        longest = max((each.numbers for each in self._vocabularies), key=len)
        size = len(padded(longest, _LEAST_WORDS))
        sent = {each: backend.send(padded(each.numbers, size)) for each in set(self._vocabularies)}
        return [sent[each] for each in self._vocabularies]


def fit(
    network: WordNetwork,
    recipe: Recipe,
    lexicon: Lexicon,
    plans: Sequence[TrainingPlan],
    rngs: Sequence[np.random.Generator],
    pool: Sequence[str],
) -> list[Fit]:
    """Train a network for each plan. On a GPU they share one call, or as few as memory allows."""
    distinct = dict.fromkeys(plan.texts for plan in plans)
    vocabularies = {texts: Vocabulary(texts, lexicon) for texts in distinct}
    initial = network.bag_of_words if recipe.bag_of_words else network.initial
    weights = [network.drawn(initial, rng) for rng in rngs]
    tables = [
        embedding.drawn(vocabularies[plan.texts].size, WIDTH, recipe.embedding_scale, rng)
        for plan, rng in zip(plans, rngs, strict=True)
    ]

    def in_groups_of(size: int) -> list[Fit]:
        fits = []
        for group in (slice(start, start + size) for start in range(0, len(plans), size)):
            texts, rows = _lay_out(plans[group], vocabularies)
            steps = Steps.of(
                rows, [plan.labels[plan.batches] for plan in plans[group]], recipe.rates
            )
            adam, data = Adam.start(weights[group]), packing.for_device(texts)
            _, trained = train(network, adam, data, steps, _capacity(texts, rows), tables[group])
            fits += _fits(trained, [vocabularies[plan.texts] for plan in plans[group]], pool)
        return fits

    size = len(plans) if backend.card else 1
    while size > 1:
        with suppress(MemoryError):
            return in_groups_of(size)
        size //= 2
    return in_groups_of(1)


def _fits(trained: list[Trained], vocabularies: list[Vocabulary], pool: Sequence[str]) -> list[Fit]:
    pairs = zip(trained, vocabularies, strict=True)
    if not backend.card:  # A CPU gains more by leaving out unknown words before it computes.
        return [Fit(*pair) for pair in pairs]
    restarts = Restarts(trained, vocabularies, pool)
    return [FitOnCard(*pair, restarts, number) for number, pair in enumerate(pairs)]


def _lay_out(
    plans: Sequence[TrainingPlan], vocabularies: dict[tuple[str, ...], Vocabulary]
) -> tuple[Inputs, alharness.Integers]:
    """Pack the plans' texts, and return the batches as rows of them. Equal plans share rows."""
    distinct = list(dict.fromkeys(plan.texts for plan in plans))
    firsts = dict(zip(distinct, np.cumsum([0, *map(len, distinct)]), strict=False))
    words, lengths = zip(*(vocabularies[texts].encode(texts) for texts in distinct), strict=True)
    rows = np.stack([plan.batches + firsts[plan.texts] for plan in plans])
    return packing.lay_out(np.concatenate(words), np.concatenate(lengths)), rows


def _capacity(texts: Inputs, batches: alharness.Integers) -> Capacity:
    if not backend.fixed_shapes:
        return Capacity()
    cells = packing.max_batch_cells(texts, batches)
    words = embedding.max_distinct_words(texts["cells"], texts["starts"], batches)
    if backend.card:  # One size for both leaves fewer shapes to compile.
        cells = words = max(cells, words)
    return Capacity(cells=capacity_for(cells), words=capacity_for(words))
