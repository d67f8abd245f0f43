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
    """Draw the parts of a table of at least `size` rows: one block, and signs for each copy.

    That is little to draw and send, and every device and back end gets the same table from it.
    """
    block = rng.uniform(-scale, scale, (_BLOCK, width)).astype(np.float32)
    signs = rng.choice(np.array([-1, 1], np.float32), (math.ceil(size / _BLOCK), width))
    return {"block": block, "signs": padded(signs, _LEAST_BLOCKS * (4 if backend.card else 1))}


def given(vectors: alharness.Floats) -> Inputs:
    """Return the parts of a table that starts from these vectors."""
    signs = np.ones((1, vectors.shape[1]), np.float32)
    return {"block": padded(vectors, _BLOCK * _LEAST_BLOCKS), "signs": signs}


def padded_to_one_size(parts: Sequence[Inputs]) -> list[Inputs]:
    """Pad the parts of several tables, so that each gets as many rows as the largest."""
    most = max((len(each["signs"]) for each in parts), default=0)
    return [
        each | {"signs": np.pad(each["signs"], [(0, most - len(each["signs"])), (0, 0)])}
        for each in parts
    ]


class EmbeddingTable(NamedTuple):
    """The embeddings of all the fits that train together, and their mean squared gradients.

    Each fit's rows follow those of the fit before it.
    """

    vectors: Tensor
    squares: Tensor

    @classmethod
    def start(cls, parts: list[Inputs]) -> Self:
        vectors = ops.concatenate([_assembled(**each) for each in parts])
        return cls(vectors, ops.zeros(ops.shape(vectors)[:1]))

    def updated(
        self, rows: Tensor, values: Tensor, gradient: Tensor, rates: Tensor
    ) -> EmbeddingTable:
        """Take a step of Adam, with no momentum and one second moment a row, so other rows stay.

        `values` are the rows' present ones. A row may be named twice only if its rate is zero.
        """
        increments = (1 - DECAY) * ops.mean(ops.square(gradient), axis=1)
        squares = ops.scatter_update(
            DECAY * self.squares, rows[:, None], increments, reduction="add"
        )
        sizes = -rates / (ops.sqrt(ops.take(squares, rows, axis=0)) + 1e-12)
        moved = values + sizes[:, None] * gradient
        return EmbeddingTable(backend.set_rows(self.vectors, rows, moved), squares)


def _assembled(block: Tensor, signs: Tensor) -> Tensor:
    """Build a table from a copy of the block for each row of signs. Padding's row is zero."""
    size = ops.shape(block)[0]
    rows = ops.arange(size * ops.shape(signs)[0], dtype="int32")
    copies = ops.where(ops.equal(rows, PADDING), 0, 1 + rows // size)
    signs = ops.pad(signs, [(1, 0), (0, 0)])
    return ops.take(block, rows % size, axis=0) * ops.take(signs, copies, axis=0)


def distinct(words: Tensor, size: Tensor, capacity: int | None) -> tuple[Tensor, Tensor]:
    """Return the distinct words, padded to `capacity`, and each word's place among them."""
    flat = ops.reshape(words, (-1,))
    counts = ops.segment_sum(ops.ones_like(flat), flat, size)
    is_used = ops.minimum(counts, 1)
    ranks = ops.cumsum(is_used)
    places = ops.maximum(ranks - 1, 0)
    numbers = is_used * ops.arange(size, dtype="int32")
    return ops.segment_sum(numbers, places, capacity or ranks[-1]), ops.take(places, words, axis=0)


def max_distinct_words(
    words: alharness.Integers, starts: alharness.Integers, batches: alharness.Integers
) -> int:
    """Return an upper bound on the number of distinct words in any one batch.

    It counts all the common words, and every use of a rare one.

    Text number i has the rows of `words` from `starts[i]` up to the next text's start.
    """
    counts = np.bincount(words.ravel(), minlength=1)
    is_rare = np.ones(len(counts), np.int32)
    is_rare[np.argsort(-counts)[:_COMMON_WORDS]] = is_rare[PADDING] = 0
    rare = np.add.reduceat(is_rare[words].sum(axis=1), starts)
    return min(len(counts), 1 + _COMMON_WORDS + int(rare[batches].sum(axis=-1).max()))
