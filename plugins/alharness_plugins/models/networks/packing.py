"""Texts laid end to end, so that no work is spent on padding each to the longest."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.shapes import Rooms, padded, room_for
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
    """How many cells each text takes."""
    return (lengths + CELL - 1) // CELL + 1


def lay_out(words: alharness.Integers, lengths: alharness.Integers) -> Inputs:
    """The `cells` of some texts, and each text's `starts` and `sizes` among them and `lengths`."""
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
    """Pad the cells, and end every array that has a number per text with a filler's zero."""
    return {
        name: padded(array, CELLS_SENT)
        if name == "cells"
        else padded(np.append(array, 0).astype(np.int32), TEXTS_SENT)
        for name, array in texts.items()
    }


def pack(data: Inputs, rows: Tensor, room: int | None) -> Inputs:
    """On the device: the row of `words` of these texts, made up to `room` cells with empty ones.

    With it come each cell's `owners`, and each text's `starts` in the row and `lengths`.
    """
    taken, starts, lengths = (
        ops.take(data[name], rows, axis=0) for name in ("sizes", "starts", "lengths")
    )
    ends = ops.cumsum(taken)
    n_cells = room or ends[-1]
    begins = ends - taken
    owners = ops.cumsum(ops.segment_sum(ops.ones_like(rows), begins, n_cells + 1))[:-1] - 1
    places = ops.arange(n_cells, dtype="int32")
    # The first of all cells is empty.
    cells = ops.where(places < ends[-1], places + ops.take(starts - begins, owners, axis=0), 0)
    words = ops.reshape(ops.take(data["cells"], cells, axis=0), (-1,))
    return {"words": words, "owners": owners, "starts": CELL * (begins + 1), "lengths": lengths}


def renumbered(batch: Inputs, numbers: Tensor) -> Inputs:
    """On the device: give a packed batch's words a fit's `numbers`, and drop the unknown ones.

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


def most_cells(texts: Inputs, batches: alharness.Integers) -> int:
    return int(texts["sizes"][batches].sum(axis=-1).max())


def chunks(texts: Inputs, max_cells: int, max_texts: int) -> tuple[list[int], Rooms]:
    """The bounds of the texts that are predicted together, and the rooms that hold them."""
    cells = room_for(int(texts["sizes"].max(initial=max_cells)))
    return bounds(texts["sizes"], max_cells, max_texts), Rooms(cells and max_texts, cells)


def bounds(sizes: alharness.Integers, max_cells: int, max_texts: int) -> list[int]:
    """Where to cut the texts into runs within both limits. A longer text is a run of its own."""
    ends, cuts = np.cumsum(sizes), [0]
    while (start := cuts[-1]) < len(sizes):
        used = ends[start - 1] if start else 0
        fitting = int(np.searchsorted(ends, used + max_cells, side="right")) - start
        cuts.append(start + min(max(fitting, 1), max_texts))
    return cuts
