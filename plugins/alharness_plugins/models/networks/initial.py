"""First values for weights, drawn from a fit's own generator."""

from __future__ import annotations

import math

import numpy as np

import alharness


def glorot(shape: tuple[int, ...], rng: np.random.Generator) -> alharness.Floats:
    """Keras' default for a kernel (Glorot and Bengio 2010)."""
    *window, fan_in, fan_out = shape
    limit = math.sqrt(6 / (math.prod(window) * (fan_in + fan_out)))
    return rng.uniform(-limit, limit, shape)


def orthogonal(rows: int, columns: int, rng: np.random.Generator) -> alharness.Floats:
    """A random matrix whose rows or columns, whichever are fewer, are orthonormal."""
    q, r = np.linalg.qr(rng.normal(size=(max(rows, columns), min(rows, columns))))
    q *= np.sign(np.diag(r))
    return q if rows >= columns else q.T


def mirrored(matrix: alharness.Floats, *, axis: int) -> alharness.Floats:
    """The matrix beside its negative. As relu(x) - relu(-x) = x, such layers start out linear."""
    return np.concatenate([matrix, -matrix], axis)


def centred(matrix: alharness.Floats, size: int) -> alharness.Floats:
    """A convolution's kernel that starts out blind to a position's neighbours."""
    kernel = np.zeros((size, *matrix.shape))
    kernel[(size - 1) // 2] = matrix
    return kernel
