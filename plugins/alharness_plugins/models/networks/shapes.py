"""Padding to a few sizes, for the back ends that compile anew for every shape.

A size depends on a call's own data alone, so earlier fits cannot change a later one's rounding.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alharness_plugins.models.networks.backend import backend


@dataclass(frozen=True)
class Rooms:
    """The size of a batch inside a compiled loop. `None` takes each batch at its own size."""

    texts: int | None = None
    cells: int | None = None
    words: int | None = None
    """How many distinct words."""
    positions: int | None = None
    """The length of each text, for a network that does not pack them."""


def room_for(needed: int, *, least_on_card: int = 2048) -> int | None:
    """Padding costs a CPU time in every step, and a card less than one more compilation does."""
    if not backend.fixed_shapes:
        return None
    power = 1 << (max(needed, 32) - 1).bit_length()
    if backend.card:
        return max(power, least_on_card)
    return power * 3 // 4 if needed <= power * 3 // 4 else power


def padded(array: NDArray[Any], least: int) -> NDArray[Any]:
    """An array that a loop only reads from, and zeros. As they cost no work, the sizes are few."""
    if not backend.fixed_shapes:
        return array
    size = least
    while size < len(array):
        size *= 4
    longer = np.zeros((size, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
