"""Pads arrays to a few sizes, for the back ends that compile anew for every shape.

A size depends on a call's own data alone, so earlier fits cannot change a later one's rounding.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alharness_plugins.models.networks.backend import backend


@dataclass(frozen=True)
class Capacity:
    """The size that a compiled loop pads each batch to. With `None`, a batch keeps its own size."""

    texts: int | None = None
    cells: int | None = None
    words: int | None = None
    """How many distinct words."""
    positions: int | None = None
    """The length of each text, for a network that does not pack them."""


def capacity_for(needed: int, *, least_on_card: int = 2048) -> int | None:
    """Round a batch's size up to one of a few, or return None where shapes may vary.

    On a CPU the steps are small, since padding costs time. On a GPU it costs less than another
    compilation would.
    """
    if not backend.fixed_shapes:
        return None
    power = 1 << (max(needed, 32) - 1).bit_length()
    if backend.card:
        return max(power, least_on_card)
    return power * 3 // 4 if needed <= power * 3 // 4 else power


def padded(array: NDArray[Any], least: int) -> NDArray[Any]:
    """Pad an array with zeros to `least` rows times a power of 4, where shapes are fixed.

    This is for arrays that a loop only reads from, whose padding costs no work.
    """
    if not backend.fixed_shapes:
        return array
    size = least
    while size < len(array):
        size *= 4
    longer = np.zeros((size, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
