"""Euclidean distances in float32, a block of rows at a time, so that memory stays linear."""

from collections.abc import Iterator

import numpy as np

from alharness import Floats, Integers

_BLOCK_CELLS = 2**18  # A megabyte, which stays in the processor's cache.


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices that cut a rows × columns matrix into small pieces."""
    step = max(_BLOCK_CELLS // max(columns, 128), 64)
    return (slice(start, start + step) for start in range(0, rows, step))


def squared_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", rows, rows)
    return lengths


def relative_to(origin: Floats, rows: Floats) -> Floats:
    """Rows moved next to the origin, where |x|² − 2 x·y + |y|² loses the least to rounding."""
    moved: Floats = np.subtract(rows, origin, dtype=np.result_type(rows, origin, np.float32))
    return moved.astype(np.float32, copy=False)


def nearest(rows: Floats, references: Floats, k: int = 1) -> Integers:
    """For each row, the positions of its `k` nearest references, in order of position."""
    origin = references[0]
    references = relative_to(origin, references)
    # [x, 1] times this is |x − y|² less |x|², which is the same for every y.
    weights = np.vstack([-2 * references.T, squared_lengths(references)])
    found = np.empty((len(rows), k), np.intp)
    for block in blocks(len(rows), len(references)):
        moved = relative_to(origin, rows[block])
        distances = np.hstack([moved, np.ones((len(moved), 1), np.float32)]) @ weights
        # For small k, repeated argmin beats argpartition, and ties go to the lower position.
        for rank in range(k):
            found[block, rank] = distances.argmin(axis=1)
            distances[np.arange(len(distances)), found[block, rank]] = np.inf
    return np.sort(found, axis=1)
