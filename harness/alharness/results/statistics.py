"""Tests and summaries of scores. docs/statistics.md gives the reasons."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from alharness.api import Floats

ALPHA = 0.05
ROUNDING = 1e-9
"""Scores closer than this are equal."""


@dataclass(frozen=True)
class Difference:
    """A difference of means with its 95% interval and two-sided p. NaN where there is none."""

    delta: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


def welch(sample: Floats, other: Floats) -> Difference:
    if not len(sample) or not len(other):
        return Difference()
    delta = float(sample.mean() - other.mean())
    if min(len(sample), len(other)) < 2:
        return Difference(delta)
    variances = [float(s.var(ddof=1)) / len(s) for s in (sample, other)]
    spread = sum(v**2 / (len(s) - 1) for v, s in zip(variances, (sample, other), strict=True))
    return _t_test(delta, sum(variances), sum(variances) ** 2 / spread if spread else 1)


def paired(differences: Floats) -> Difference:
    """The test on each seed's difference between two arms."""
    if len(differences) < 2:
        return Difference(*differences.tolist())
    variance = float(differences.var(ddof=1)) / len(differences)
    return _t_test(float(differences.mean()), variance, len(differences) - 1)


def _t_test(delta: float, variance: float, freedom: float) -> Difference:
    delta = 0.0 if abs(delta) < ROUNDING else delta
    error = math.sqrt(variance)
    if delta and error < ROUNDING:  # The seeds repeat one run, and one run is no sample.
        return Difference(delta)
    reach = float(stdtrit(freedom, 1 - ALPHA / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(delta) / max(error, ROUNDING)))
    return Difference(delta, delta - reach, delta + reach, p)


def mean_reach(samples: Floats) -> Floats:
    """Half the width of the 95% interval for each column's mean."""
    size = len(samples)
    if size < 2:
        return np.zeros(samples.shape[1])
    reach: Floats = stdtrit(size - 1, 1 - ALPHA / 2) * samples.std(axis=0, ddof=1) / math.sqrt(size)
    return reach


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction. A NaN is no test, and stays NaN."""
    tests = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[tests] * np.arange(len(tests), 0, -1)
    corrected = np.full(len(p_values), np.nan)
    corrected[tests] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def area_under(costs: Floats, curves: Floats) -> Floats:
    """Each curve's trapezoid area divided by its width: its mean height."""
    if len(costs) == 1:
        return curves[:, 0]
    return np.asarray(np.trapezoid(curves, costs, axis=1) / (costs[-1] - costs[0]))


def cost_to_reach(costs: Floats, curve: Floats, target: float) -> float:
    """Where a curve, drawn with straight lines, first reaches the target. NaN if it never does."""
    reached = np.flatnonzero(curve >= target - ROUNDING)
    if not len(reached):
        return math.nan
    segment = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(target, curve[segment], costs[segment]))
