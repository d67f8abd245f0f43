"""Packs texts end to end, so that no work is spent on padding each to the longest."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.shapes import Capacity, capacity_for, padded
from alharness_plugins.models.networks.vocabulary import PADDING

ops = keras.ops

CELL = 3
"""A text fills whole cells, and one empty cell comes before it.

A cell is the CNN's pooling window, and as far as the widest kernel reaches to one side.
So no window ever sees two texts.
"""

CELLS_SENT, TEXTS_SENT = 2**20, 2**13
"""The most that a prediction sends in one call. Where shapes are fixed, less is padded to this."""


def sizes(lengths: alharness.Integers) -> alharness.Integers:
    """Return how many cells each text takes, with the empty one before it."""
    return (lengths + CELL - 1) // CELL + 1


def lay_out(words: alharness.Integers, lengths: alharness.Integers) -> Inputs:
    """Pack texts into `cells`, with each one's `starts` and `sizes` in cells and its `lengths`."""
    taken = sizes(lengths)
    starts = np.cumsum(taken) - taken
    cells = np.full(CELL * taken.sum(), PADDING, np.int32)
    moves = CELL * (starts + 1) - (np.cumsum(lengths) - lengths)
    cells[np.arange(len(words)) + np.repeat(moves, lengths)] = words
    return {"cells": cells.reshape(-1, CELL), "starts": starts, "sizes": taken, "lengths": lengths}


def in_calls(words: alharness.Integers, lengths: alharness.Integers) -> Iterator[Inputs]:
    """Lay out the texts in parts, each of which one call can predict."""
    offsets = np.append(0, np.cumsum(lengths))
    for start, end in pairwise(bounds(sizes(lengths), CELLS_SENT, TEXTS_SENT - 1)):
        yield lay_out(words[offsets[start] : offsets[end]], lengths[start:end])


def for_device(texts: Inputs) -> Inputs:
    """Pad a layout for the device, and add a last text of no size that fills up batches."""
    data = {}
    for name, array in texts.items():
        if name == "cells":
            data[name] = padded(array, CELLS_SENT)
        else:
            data[name] = padded(np.append(array, 0).astype(np.int32), TEXTS_SENT)
    return data


def pack(data: Inputs, rows: Tensor, capacity: int | None) -> Inputs:
    """Gather these texts into one row of `words`, on the device, padded to `capacity` cells.

    The batch also has the text that each cell belongs to (`owners`), and each text's `starts` in
    the row and `lengths`.
    """
    taken, starts, lengths = (
        ops.take(data[name], rows, axis=0) for name in ("sizes", "starts", "lengths")
    )
    ends = ops.cumsum(taken)
    n_cells = capacity or ends[-1]
    begins = ends - taken
    owners = ops.cumsum(ops.segment_sum(ops.ones_like(rows), begins, n_cells + 1))[:-1] - 1
    places = ops.arange(n_cells, dtype="int32")
    # The first of all cells is empty.
    cells = ops.where(places < ends[-1], places + ops.take(starts - begins, owners, axis=0), 0)
    words = ops.reshape(ops.take(data["cells"], cells, axis=0), (-1,))
    return {"words": words, "owners": owners, "starts": CELL * (begins + 1), "lengths": lengths}


def renumbered(batch: Inputs, numbers: Tensor) -> Inputs:
    """Give a packed batch's words a fit's `numbers` on the device, and drop the unknown ones.

    The known words close up at the start of their text, which keeps all its cells.
    """
    owners = batch["owners"]
    words = ops.take(numbers, ops.minimum(batch["words"], numbers.shape[0] - 1), axis=0)
    is_known = ops.minimum(words, 1)
    known_in_cell = ops.sum(ops.reshape(is_known, (-1, CELL)), axis=1)
    lengths = ops.segment_sum(known_in_cell, owners, batch["lengths"].shape[0])
    moves = batch["starts"] - (ops.cumsum(lengths) - lengths)
    places = ops.cumsum(is_known) - 1 + ops.repeat(ops.take(moves, owners, axis=0), CELL)
    # Padding is zero, so it can be added where it is, whatever word moves there.
    places = ops.where(is_known > 0, places, ops.arange(words.shape[0], dtype="int32"))
    return batch | {"words": ops.segment_sum(words, places, words.shape[0]), "lengths": lengths}


def max_batch_cells(texts: Inputs, batches: alharness.Integers) -> int:
    return int(texts["sizes"][batches].sum(axis=-1).max())


def chunks(texts: Inputs, max_cells: int, max_texts: int) -> tuple[list[int], Capacity]:
    """Cut texts into chunks to predict at once. Return their bounds, and a chunk's capacity."""
    cells = capacity_for(int(texts["sizes"].max(initial=max_cells)))
    capacity = Capacity() if cells is None else Capacity(texts=max_texts, cells=cells)
    return bounds(texts["sizes"], max_cells, max_texts), capacity


def bounds(sizes: alharness.Integers, max_cells: int, max_texts: int) -> list[int]:
    """Return where to cut the texts into groups within both limits. A longer text goes alone."""
    ends, cuts = np.cumsum(sizes), [0]
    while (start := cuts[-1]) < len(sizes):
        used = ends[start - 1] if start else 0
        fitting = int(np.searchsorted(ends, used + max_cells, side="right")) - start
        cuts.append(start + min(max(fitting, 1), max_texts))
    return cuts
