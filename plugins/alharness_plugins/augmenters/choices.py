"""Draw distinct ways to fill a text's slots."""

from collections.abc import Sequence

import numpy as np

Choice = tuple[int, ...]
"""For each slot, 0 to keep its word, or else the number of the candidate that replaces it."""


def draw_choices(sizes: Sequence[int], p: float, n: int, rng: np.random.Generator) -> list[Choice]:
    """`n` distinct choices that replace something, or all of them if there are fewer.

    Each slot is replaced with probability `p`, by one of its `sizes[slot]` candidates. The result
    is distributed as if one drew again after each repeat.
    """
    replaced = rng.random((n, len(sizes))) < p
    candidates = 1 + (rng.random((n, len(sizes))) * sizes).astype(int)
    found = dict.fromkeys(tuple(row) for row in (replaced * candidates).tolist() if any(row))
    if len(found) < n:
        # Drawing again could take for ever if p is extreme or n is near the number that exist.
        found |= dict.fromkeys(filter(any, _without_replacement(sizes, p, n + 1, rng)))
    return list(found)[:n]


def _without_replacement(
    sizes: Sequence[int], p: float, n: int, rng: np.random.Generator
) -> list[Choice]:
    """The first `n` distinct choices of endless draws: stochastic beam search (Kool et al. 2019).

    Every choice first turns up after an exponential wait, at the rate of its probability. A prefix
    turns up with its earliest continuation, so only the `n` earliest prefixes need extending.
    Rates and times are logarithms, because a long text's probabilities underflow.
    """
    prefixes: list[Choice] = [()]
    rates, times = np.zeros(1), np.full(1, -np.inf)
    with np.errstate(divide="ignore"):
        for size in sizes:
            rates = rates[:, None] + np.log([1 - p] + [p / size] * size)
            waits = np.log(rng.exponential(size=rates.shape)) - rates
            after_earliest = waits + np.log1p(-np.exp(waits.min(axis=1, keepdims=True) - waits))
            times = np.logaddexp(times[:, None], after_earliest).ravel()
            kept = np.argsort(times, kind="stable")[:n]
            kept = kept[times[kept] < np.inf]
            prefixes = [(*prefixes[k // (size + 1)], k % (size + 1)) for k in kept.tolist()]
            rates, times = rates.ravel()[kept], times[kept]
    return prefixes
