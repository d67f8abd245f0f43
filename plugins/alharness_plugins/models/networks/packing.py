"""Texts laid end to end in one row, so that no work is spent on padding each to the longest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

import alharness
from alharness_plugins.models.networks.vocabulary import PADDING

CELL = 3
"""A text fills whole cells, and one empty cell follows it.

A cell is the CNN's pooling window, and as far as the widest kernel reaches to one side.
So no window ever sees two texts.
"""


def pack(
    texts: Sequence[alharness.Integers], room_for: Callable[[int], int]
) -> dict[str, alharness.Integers]:
    """The row of `words`, each text's `starts` and `lengths` in it, and each cell's `owners`.

    `room_for` rounds up the numbers of cells and texts. The added texts are empty.
    """
    lengths = np.zeros(room_for(len(texts)), np.int32)
    lengths[: len(texts)] = [len(text) for text in texts]
    cells = _cells(lengths[: len(texts)])
    owners = np.zeros(room_for(int(cells.sum())), np.int32)
    owners[: cells.sum()] = np.repeat(np.arange(len(texts)), cells)
    starts = np.zeros_like(lengths)
    starts[: len(texts)] = CELL * (np.cumsum(cells) - cells)
    words = np.full(CELL * len(owners), PADDING, np.int32)
    for start, text in zip(starts.tolist(), texts, strict=False):
        words[start : start + len(text)] = text
    return {"words": words, "starts": starts, "lengths": lengths, "owners": owners}


def chunks(
    texts: Sequence[alharness.Integers], max_cells: int = 4096, max_texts: int = 512
) -> Iterator[Sequence[alharness.Integers]]:
    """Runs of texts that are small enough, once packed, to stay in the processor's cache."""
    ends = np.cumsum(_cells(np.array([len(text) for text in texts], np.int64)))
    start = 0
    while start < len(texts):
        used = ends[start - 1] if start else 0
        fitting = int(np.searchsorted(ends, used + max_cells, side="right")) - start
        size = min(max(fitting, 1), max_texts)
        yield texts[start : start + size]
        start += size


def _cells(lengths: alharness.Integers) -> alharness.Integers:
    return (lengths + CELL - 1) // CELL + 1
