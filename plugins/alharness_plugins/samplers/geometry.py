"""Computes distances in float32, a block of rows at a time, so that memory stays linear."""

from collections.abc import Iterator

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.samplers.ranking import largest

_BLOCK_CELLS = 2**18  # A megabyte, which stays in the processor's cache.
_FEW = 2048  # Up to this many references, repeated argmax is faster than a partition of each row.


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Yield slices of rows that cut a rows × columns matrix into small pieces."""
    step = max(_BLOCK_CELLS // max(columns, 128), 64)
    return (slice(start, start + step) for start in range(0, rows, step))


def squared_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", rows, rows)
    return lengths


def relative_to(origin: Floats, rows: Floats) -> Floats:
    """Subtract `origin` from the rows, so that |x|² − 2 x·y + |y|² loses less to rounding."""
    moved: Floats = np.subtract(rows, origin, dtype=np.result_type(rows, origin, np.float32))
    return moved.astype(np.float32, copy=False)


def unit(rows: Floats) -> Floats:
    """Scale rows to length 1 in float32, so that their products are cosines.

    A row of zeros stays zero, and so has a cosine of 0 with every row. By plain distance, it would
    be nearer than most real rows.
    """
    rows = np.asarray(rows, np.float32)
    lengths = np.sqrt(squared_lengths(rows))
    scaled: Floats = rows / np.where(lengths > 0, lengths, 1)[:, None]
    return scaled


def nearest(rows: Floats, references: Floats, k: int) -> tuple[Integers, Floats]:
    """Return each unit row's `k` nearest unit references and their cosines, the nearest first.

    Ties go to the lower position.
    """
    found, cosines = np.empty((len(rows), k), np.intp), np.empty((len(rows), k), np.float32)
    for block in blocks(len(rows), len(references)):
        products = rows[block] @ references.T
        each = np.arange(len(products))
        if len(references) > _FEW:
            found[block] = [largest(row, k) for row in products]
            cosines[block] = products[each[:, None], found[block]]
            continue
        for rank in range(k):
            found[block, rank] = best = products.argmax(axis=1)
            cosines[block, rank] = products[each, best]
            products[each, best] = -np.inf
    return found, cosines
