"""Greedy selection, evaluated lazily (Minoux 1978)."""

from collections.abc import Callable, Sequence

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.samplers.geometry import blocks
from alharness_plugins.samplers.ranking import largest

_STEP = 64  # Members that a text meets before it is checked for whether it can still win.
_PROBES = 64  # Texts that are brought up to date first, to set a score worth beating.
_ROUNDING = 1e-6


def greedy(
    n: int,
    worth: Callable[[Integers, Floats], Floats],
    *,
    rows: Floats,
    members: Floats,
    taken: Sequence[int] = (),
    magnitudes: Floats | None = None,
) -> list[int]:
    """`n` times, pick the row that is worth most beside the members, and make it a member.

    `worth(positions, members)` scores those rows by the member that suits each the least. So a
    score can only fall as members are added, an old score is an upper bound, and a row whose
    bound is below another's true score need not be looked at. The picks are the plain loop's.

    Scores that differ only by float32 rounding are tied, and the lower position wins.
    `magnitudes` is the size of the terms in each row's score, where that is far from 1.
    """
    count = len(members)
    members = np.concatenate([members, np.empty((n, rows.shape[1]), rows.dtype)])
    bounds = np.full(len(rows), np.inf, np.float32)
    bounds[list(taken)] = -np.inf
    met = np.zeros(len(rows), np.intp)  # How many members each bound accounts for.

    def tighten(positions: Integers, floor: float) -> None:
        """Update these bounds until each is either exact or below the floor."""
        while len(positions := positions[(bounds[positions] >= floor) & (met[positions] < count)]):
            start = met[positions].min()
            stop = min(start + max(_STEP, start // 2), count)
            behind = positions[met[positions] < stop]
            for block in blocks(len(behind), stop - start):
                some = behind[block]
                bounds[some] = np.minimum(bounds[some], worth(some, members[start:stop]))
            met[behind] = stop

    def tie_level(leader: int) -> float:
        return float(bounds[leader] - _ROUNDING * (1 if magnitudes is None else magnitudes[leader]))

    picks: list[int] = []
    for _ in range(n):
        probes = largest(bounds, min(_PROBES, len(rows) - len(taken) - len(picks)))
        tighten(probes, -np.inf)
        floor = tie_level(probes[bounds[probes].argmax()])
        tighten(np.flatnonzero(bounds >= floor), floor)
        pick = int(np.argmax(bounds >= max(floor, tie_level(int(bounds.argmax())))))
        picks.append(pick)
        bounds[pick] = -np.inf
        members[count] = rows[pick]
        count += 1
    return picks
