"""A table of word embeddings on the device. A step reads and updates only its batch's rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend, keras
from alharness_plugins.models.networks.shapes import padded
from alharness_plugins.models.networks.vocabulary import PADDING

ops = keras.ops

DECAY = 0.999
_BLOCK, _LEAST_BLOCKS = 256, 32
_COMMON_WORDS = 512


def drawn(size: int, width: int, scale: float, rng: np.random.Generator) -> Inputs:
    """What makes a table of at least `size` uniform rows: one block, and signs for each copy of it.

    That is little to draw and send, and every device and back end gets the same table from it.
    """
    block = rng.uniform(-scale, scale, (_BLOCK, width)).astype(np.float32)
    signs = rng.choice(np.array([-1, 1], np.float32), (math.ceil(size / _BLOCK), width))
    return {"block": block, "signs": padded(signs, _LEAST_BLOCKS * (4 if backend.card else 1))}


def given(vectors: alharness.Floats) -> Inputs:
    """What makes a table that starts from these vectors."""
    signs = np.ones((1, vectors.shape[1]), np.float32)
    return {"block": padded(vectors, _BLOCK * _LEAST_BLOCKS), "signs": signs}


def of_one_size(makings: Sequence[Inputs]) -> list[Inputs]:
    """The same tables, each with as many rows as the largest."""
    most = max((len(each["signs"]) for each in makings), default=0)
    return [
        each | {"signs": np.pad(each["signs"], [(0, most - len(each["signs"])), (0, 0)])}
        for each in makings
    ]


class Table(NamedTuple):
    """The rows of all the fits that train together, each fit's after those of the one before."""

    vectors: Tensor
    squares: Tensor

    @classmethod
    def start(cls, makings: list[Inputs]) -> Self:
        vectors = ops.concatenate([_made(**each) for each in makings])
        return cls(vectors, ops.zeros(ops.shape(vectors)[:1]))

    def updated(self, rows: Tensor, values: Tensor, gradient: Tensor, rates: Tensor) -> Table:
        """Adam with one second moment for a whole row, and no momentum: other rows stay put.

        `values` are the rows' present ones. A row may be named twice only if its rate is zero.
        """
        news = (1 - DECAY) * ops.mean(ops.square(gradient), axis=1)
        squares = ops.scatter_update(DECAY * self.squares, rows[:, None], news, reduction="add")
        sizes = -rates / (ops.sqrt(ops.take(squares, rows, axis=0)) + 1e-12)
        moved = values + sizes[:, None] * gradient
        return Table(backend.set_rows(self.vectors, rows, moved), squares)


def _made(block: Tensor, signs: Tensor) -> Tensor:
    """A copy of the block for each row of signs, with zeros for padding."""
    size = ops.shape(block)[0]
    rows = ops.arange(size * ops.shape(signs)[0], dtype="int32")
    copies = ops.where(ops.equal(rows, PADDING), 0, 1 + rows // size)
    signs = ops.pad(signs, [(1, 0), (0, 0)])
    return ops.take(block, rows % size, axis=0) * ops.take(signs, copies, axis=0)


def distinct(words: Tensor, size: Tensor, room: int | None) -> tuple[Tensor, Tensor]:
    """The distinct words, filled up to `room` with padding, and each word's place among them."""
    flat = ops.reshape(words, (-1,))
    counts = ops.segment_sum(ops.ones_like(flat), flat, size)
    is_used = ops.minimum(counts, 1)
    ranks = ops.cumsum(is_used)
    places = ops.maximum(ranks - 1, 0)
    numbers = is_used * ops.arange(size, dtype="int32")
    return ops.segment_sum(numbers, places, room or ranks[-1]), ops.take(places, words, axis=0)


def most_distinct(
    words: alharness.Integers, starts: alharness.Integers, batches: alharness.Integers
) -> int:
    """No batch has more distinct words than the common ones and all its uses of the others.

    Text number i has the rows of `words` from `starts[i]` up to the next text's start.
    """
    counts = np.bincount(words.ravel(), minlength=1)
    is_rare = np.ones(len(counts), np.int32)
    is_rare[np.argsort(-counts)[:_COMMON_WORDS]] = is_rare[PADDING] = 0
    rare = np.add.reduceat(is_rare[words].sum(axis=1), starts)
    return min(len(counts), 1 + _COMMON_WORDS + int(rare[batches].sum(axis=-1).max()))
