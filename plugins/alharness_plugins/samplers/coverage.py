"""Greedy maximum coverage under a kernel, evaluated lazily (Minoux 1978)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from alharness import Examples, Floats, Integers, Query
from alharness_plugins.samplers.geometry import nearest, unit
from alharness_plugins.samplers.ranking import fill_at_random, largest, sample_positions

Kernel: TypeAlias = Callable[[Floats], Floats]
"""A function from cosines, which it may overwrite, to how well texts cover each other (0 to 1)."""

CANDIDATES = 10_000
"""How many pool texts are considered by default.

More give slightly better picks, but the time grows with their square. MaxHerding takes 35,000.
"""
ROUNDING = 2e-6
"""The cosine of two copies, in float32, is no further than this from 1."""
_FIRST_STEP, _LARGEST_STEP = 32, 256  # How many gains are brought up to date at a time.
_LOWEST_EXPONENT = -60  # Below this lie subnormal numbers, which are slow.


@dataclass(frozen=True)
class Candidates:
    """The sample of a pool that a coverage method picks from, and that it tries to cover."""

    positions: Integers
    examples: Examples
    points: Floats
    labelled: Floats

    @classmethod
    def of(cls, query: Query, limit: int) -> Self:
        positions = sample_positions(max(limit, query.n), len(query.pool), query.rng)
        examples = query.pool.take(positions)
        points = unit(examples.embeddings)
        labelled = unit(query.labelled.embeddings) if len(query.labelled) else points[:0]
        return cls(positions, examples, points, labelled)

    def batch(self, picks: list[int], query: Query) -> Integers:
        """Return the picks as positions in the pool, with random ones added if too few."""
        return fill_at_random(self.positions[picks], query.n, len(query.pool), query.rng)


def gaussian(sigma: float) -> Kernel:
    """Return the kernel exp(−‖x − y‖² / σ²), where ‖x − y‖² = 2 − 2 cos. It is 1 for copies."""

    def kernel(cosines: Floats) -> Floats:
        cosines -= 1 - ROUNDING
        cosines *= 2 / max(sigma**2, ROUNDING)
        return np.exp(cosines.clip(_LOWEST_EXPONENT, 0, out=cosines), out=cosines)

    return kernel


def cover(
    n: int,
    points: Floats,
    members: Floats,
    kernel: Kernel,
    weights: Floats | None = None,
    taken: Sequence[int] = (),
) -> list[int]:
    """Up to `n` times, take the x with the largest Σ_y weight(y) · max(k(x, y) − m(y), 0).

    m(y) is the largest k between y and a member or a pick. It only rises, so an old gain is an
    upper bound, and only texts whose bound could win are looked at again. The picks are the plain
    loop's, and end early once nothing is left to gain.
    """
    covered = np.zeros(len(points), np.float32)
    if len(members):
        covered = kernel(nearest(points, members, 1)[1][:, 0])
    weights = np.asarray(np.ones(len(points)) if weights is None else weights, np.float32)
    columns = np.ascontiguousarray(points.T)

    def gains(x: Integers) -> Floats:
        surplus = kernel(points[x] @ columns)
        surplus -= covered
        return np.maximum(surplus, 0, out=surplus) @ weights

    bounds = np.full(len(points), np.inf)
    bounds[list(taken)] = -np.inf
    picks: list[int] = []
    while len(picks) < n:
        stale, step = bounds > 0, _FIRST_STEP
        while stale[best := int(bounds.argmax())]:
            x = largest(np.where(stale, bounds, -np.inf), min(step, int(stale.sum())))
            bounds[x], stale[x] = gains(x), False
            step = min(2 * step, _LARGEST_STEP)
        if bounds[best] <= ROUNDING:
            break
        pick = int(np.argmax(~stale & (bounds >= bounds[best] * (1 - ROUNDING))))
        picks.append(pick)
        bounds[pick] = -np.inf
        np.maximum(covered, kernel(points[pick] @ columns), out=covered)
    return picks
