"""How much sooner one curve reaches another's final score."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from alharness.analysis.statistics import ALPHA, ROUNDING
from alharness.api import Floats

_RESAMPLES = 2000


@dataclass(frozen=True)
class Saving:
    """In the protocol's unit, with its 95% interval. NaN where there is none."""

    cost: float = math.nan
    low: float = math.nan
    high: float = math.nan


def saving(costs: Floats, mine: Floats, theirs: Floats, *, paired: bool) -> Saving:
    """From a curve per seed of each arm. A resample that never gets there has saved nothing."""
    [observed] = _sooner(
        costs, mine.mean(axis=0, keepdims=True), theirs.mean(axis=0, keepdims=True)
    )
    rng = np.random.default_rng(0)
    my_shares, their_shares = (_resampled(len(curves), rng) for curves in (mine, theirs))
    resampled = _sooner(costs, my_shares @ mine, (my_shares if paired else their_shares) @ theirs)
    # Plain percentiles are too narrow for few seeds, so they are widened as a t-interval is.
    seeds = min(len(mine), len(theirs))
    tail = ndtr(math.sqrt(seeds / (seeds - 1)) * stdtrit(seeds - 1, ALPHA / 2))
    low, high = np.quantile(np.nan_to_num(resampled), [tail, 1 - tail]).tolist()
    return Saving() if math.isnan(observed) else Saving(float(observed), low, high)


def cost_to_reach(costs: Floats, curves: Floats, targets: Floats) -> Floats:
    """Where each curve, drawn with straight lines, first reaches its target. NaN if never."""
    reached = curves >= targets[:, None] - ROUNDING
    rows, after = np.arange(len(curves)), reached.argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rise = np.maximum(curves[rows, after] - curves[rows, before], ROUNDING)
    share = ((targets - curves[rows, before]) / rise).clip(0, 1)
    found = costs[before] + share * (costs[after] - costs[before])
    return np.where(reached.any(axis=1), found, np.nan)


def _sooner(costs: Floats, mine: Floats, theirs: Floats) -> Floats:
    targets = theirs[:, -1]
    return cost_to_reach(costs, theirs, targets) - cost_to_reach(costs, mine, targets)


def _resampled(seeds: int, rng: np.random.Generator) -> Floats:
    """Each seed's share in each resample."""
    return rng.multinomial(seeds, np.full(seeds, 1 / seeds), _RESAMPLES) / seeds
