"""Extends a learning curve by an inverse power law. docs/decisions.md has the measurements.

Figueroa et al. 2012, "Predicting sample size required for classification performance", fit
a − b · n^c to the score. Here it is fitted to the score's logit, which keeps it within its range
and follows a curve that is slow to start.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import boxcox, expit, logit, stdtrit

from alharness.analysis.statistics import ALPHA
from alharness.api import Floats

FEWEST_POINTS = 4
"""A curve needs one more point than the power law has parameters."""

DOUBT_PER_GAIN = 0.5
DOUBT_PER_DOUBLING = 0.05
"""These widen the interval, in logits, because no curve follows the law exactly."""

_EXPONENTS = -3 * np.linspace(0, 1, 61)[:, None] ** 2
"""The exponents that are tried. They lie close together near 0, where most curves are."""
_MARGIN = 1e-3


@dataclass(frozen=True, eq=False)
class Extrapolation:
    """A power law that is fitted to the mean of some learning curves."""

    costs: Floats
    curves: Floats
    """A row per seed, a column per cost."""
    floor: float = 0
    """The scores run from here to 1."""

    def band(self, costs: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the mean score at these later costs, and the ends of its 95% interval.

        The ends are NaN for a single seed.
        """
        mean = self._extended(self.curves.mean(axis=0), costs)
        gain = mean - self._extended(self.curves.mean(axis=0), self.costs[-1:])
        doublings = np.log2(costs / self.costs[-1])
        misfit = np.hypot(DOUBT_PER_GAIN * gain, DOUBT_PER_DOUBLING * doublings)
        reach = np.hypot(self._seeds_reach(costs), misfit)
        return self._score(mean), self._score(mean - reach), self._score(mean + reach)

    def _seeds_reach(self, costs: Floats) -> Floats:
        """Return the half-width of the interval that the seeds cause, by the jackknife."""
        seeds = len(self.curves)
        if seeds < 2:
            return np.full(len(costs), np.nan)
        without_one = (self.curves.sum(axis=0) - self.curves) / (seeds - 1)
        spread = np.var([self._extended(curve, costs) for curve in without_one], axis=0)
        return stdtrit(seeds - 1, 1 - ALPHA / 2) * np.sqrt((seeds - 1) * spread)

    def _extended(self, curve: Floats, costs: Floats) -> Floats:
        """Return the logits that the law predicts for this curve at these costs.

        For one exponent the law is a straight line in `_bent` costs. A few points hardly settle the
        exponent, so the lines of all exponents are averaged, weighted by how well they fit.
        """
        x, y, weights = self._bent(self.costs), self._logit(curve), self._weights
        centre = x @ weights
        x, level = x - centre[:, None], y @ weights
        slopes = np.maximum(x @ (weights * y) / (x**2 @ weights), 0)[:, None]
        errors = (level + slopes * x - y) ** 2 @ weights + 1e-12
        lines = level + slopes * (self._bent(costs) - centre[:, None])
        return np.average(lines, axis=0, weights=errors**-2)

    @cached_property
    def _weights(self) -> Floats:
        """The weight of each point in the fit. Later points say more of what follows."""
        return self.costs**2 / np.sum(self.costs**2)

    def _bent(self, costs: Floats) -> Floats:
        """(n^c − 1) / c for each exponent c, which at c = 0 is log n."""
        return boxcox(costs / self.costs[-1], _EXPONENTS)

    def _logit(self, scores: Floats) -> Floats:
        return logit(((scores - self.floor) / (1 - self.floor)).clip(_MARGIN, 1 - _MARGIN))

    def _score(self, logits: Floats) -> Floats:
        return self.floor + (1 - self.floor) * expit(logits)
