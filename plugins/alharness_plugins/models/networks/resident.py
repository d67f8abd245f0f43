"""Keeps texts on a GPU, so that each round's models predict them without sending them again.

Their words have the lexicon's numbers, which serve every fit. A fit sends only the table from those
numbers to its own.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

import alharness
from alharness_plugins.models.networks import packing, vocabulary
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend
from alharness_plugins.models.networks.shapes import padded
from alharness_plugins.models.networks.vocabulary import Lexicon


class Block(NamedTuple):
    """A group of texts on the GPU that is small enough to predict in one call."""

    cells: Tensor
    """Their words, on the card."""
    layout: Inputs
    """Each text's `starts`, `sizes` and `lengths`, on the host."""


class ResidentTexts:
    """A collection of texts on the card, such as a pool or a test set. Each text has a row."""

    def __init__(self, texts: Sequence[str], lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        distinct = list(dict.fromkeys(texts))
        self._rows = {text: row for row, text in enumerate(distinct)}
        self._blocks = []
        for layout in packing.in_calls(*lexicon.read(distinct)):
            cells = backend.send(padded(layout.pop("cells"), packing.CELLS_SENT))
            self._blocks.append(Block(cells, layout))

    def rows_of(self, texts: Sequence[str]) -> alharness.Integers:
        """Return each text's row. A text that is not here is a `KeyError`."""
        return np.fromiter(map(self._rows.__getitem__, texts), np.int64, len(texts))

    def calls(self, rows: alharness.Integers) -> list[Block]:
        """Return the blocks that hold these ascending rows, each laid out for those rows alone."""
        blocks, first = [], 0
        for cells, layout in self._blocks:
            size = len(layout["lengths"])
            start, end = np.searchsorted(rows, [first, first + size])
            if start < end:
                own = rows[start:end] - first
                blocks.append(Block(cells, {name: each[own] for name, each in layout.items()}))
            first += size
        return blocks


# A run needs its pool and its test set. The others leave room for what a plugin asks.
_recent: deque[ResidentTexts] = deque(maxlen=4)


def fit_on_card(texts: Sequence[str]) -> bool:
    """Return whether the texts are few enough to keep on a GPU, and in one lexicon."""
    return vocabulary.characters_counted(texts) <= vocabulary.MAX_CHARACTERS / 2


def find(
    texts: Sequence[str], lexicon: Lexicon, pool: Sequence[str]
) -> tuple[ResidentTexts, alharness.Integers]:
    """Return a collection that has all the texts, and their rows in it. It is sent if need be.

    Texts of the `pool` bring the whole pool, since later rounds will ask for other parts of it.
    """
    for resident in _recent:
        if resident.lexicon is lexicon:
            with suppress(KeyError):
                rows = resident.rows_of(texts)
                _recent.remove(resident)
                _recent.appendleft(resident)
                return resident, rows
    is_from_pool = fit_on_card(pool) and set(pool).issuperset(texts)
    resident = ResidentTexts(pool if is_from_pool else texts, lexicon)
    _recent.appendleft(resident)
    return resident, resident.rows_of(texts)
