"""Answers two questions of a curve: what more labels would score, and how many a score takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from alharness.analysis.extrapolation import FEWEST_POINTS, Extrapolation
from alharness.analysis.row import ResultRow
from alharness.analysis.statistics import cost_to_reach, mean_reach
from alharness.analysis.table import ResultTable
from alharness.api import Floats
from alharness.errors import UsageError

HORIZON = 16
"""Forecasts were checked up to this multiple of the budget, and none is made beyond it."""
OUT_OF_REACH = 1000
"""A target is out of reach if the interval still misses it at this multiple of the budget."""

Status = Literal["measured", "forecast", "too far to tell", "out of reach", "no forecast"]

_FLOORS = {"mcc": -1}
_STEPS = 200


@dataclass(frozen=True)
class ForecastQuestion:
    """What a user asks: the scores at these costs, or else the costs of these targets."""

    costs: Sequence[float]
    targets: Sequence[float]

    @classmethod
    def of(cls, at: float | Sequence[float] | None, target: float | Sequence[float] | None) -> Self:
        costs, targets = (np.ravel(() if n is None else n).tolist() for n in (at, target))
        if bool(costs) == bool(targets):
            raise UsageError("Give either --at LABELS or --target SCORE.")
        for cost in costs:
            if not isinstance(cost, int | float) or not 0 < cost < math.inf:
                raise UsageError(f"--at takes a number of labels above 0, not {cost!r}.")
        for score in targets:
            if not isinstance(score, int | float) or not 0 < score <= 1:
                raise UsageError(f"--target takes a score up to 1, such as 0.85, not {score!r}.")
        return cls(costs, targets)

    @property
    def asked(self) -> Sequence[float]:
        return self.costs or self.targets


@dataclass(frozen=True)
class Prediction:
    """A predicted score or cost, with its 95% interval. NaN stands for none."""

    status: Status
    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True, eq=False)
class ArmForecast:
    """One arm's curve, and its extension."""

    table: ResultTable
    row: ResultRow

    def answer(self, question: ForecastQuestion, asked: float) -> Prediction:
        return self.score_at(asked) if question.costs else self.cost_of(asked)

    def score_at(self, cost: float) -> Prediction:
        """Predict the mean score at this cost."""
        budgets = self.table.budgets
        if budgets[0] <= cost <= budgets[-1]:
            return Prediction(
                "measured", *(np.interp(cost, budgets, c).item() for c in self._measured)
            )
        if cost < budgets[0] or self.obstacle:
            return Prediction("no forecast")
        if cost > self.horizon:
            return Prediction("too far to tell")
        return Prediction("forecast", *self.extended(np.array([cost]))[:, 0].tolist())

    def cost_of(self, target: float) -> Prediction:
        """Predict the cost of this score. A bound that lies beyond the horizon is NaN."""
        costs, band, last = np.array(self.table.budgets), self._measured, self.table.budgets[-1]
        if not self.obstacle:
            later = np.geomspace(last, self.horizon, _STEPS)[1:]
            costs, band = np.append(costs, later), np.hstack([band, self.extended(later)])
        mean, high, low = cost_to_reach(costs, band, np.full(3, target)).tolist()
        found = Prediction("measured" if mean <= last else "forecast", mean, low, high)
        if not math.isnan(mean):
            return found
        if self.obstacle:
            return Prediction("no forecast")
        if math.isnan(low) and self.extended(np.array([OUT_OF_REACH * last]))[2, 0] < target:
            return Prediction("out of reach")
        return replace(found, status="too far to tell")

    def extended(self, costs: Floats) -> Floats:
        """Return three rows: the mean at these later costs, and the ends of its interval."""
        return np.array(self._extrapolation.band(costs))

    @property
    def horizon(self) -> float:
        return HORIZON * self.table.budgets[-1]

    @cached_property
    def obstacle(self) -> str | None:
        """The reason why its curve cannot be extended, or None if it can."""
        extrapolation = self._extrapolation
        if len(extrapolation.costs) < FEWEST_POINTS:
            reason = f"it takes a curve of {FEWEST_POINTS} scores"
            has_collapsed = self.row.collapsed_runs.any()
            return f"{reason}, after a model last predicted one class" if has_collapsed else reason
        if ((self._curves < extrapolation.floor) | (self._curves > 1)).any():
            return f"{self.table.metric_name} does not lie between 0 and 1"
        return None

    @cached_property
    def _curves(self) -> Floats:
        """Its curves, one per seed. Restarts are averaged, since they are not seeds."""
        curves = self.row.curves
        return curves.mean(axis=0, keepdims=True) if self.table.over_restarts else curves

    @cached_property
    def _measured(self) -> Floats:
        mean = self._curves.mean(axis=0)
        reach = mean_reach(self._curves) if len(self._curves) > 1 else np.nan
        return np.array([mean, mean - reach, mean + reach])

    @cached_property
    def _extrapolation(self) -> Extrapolation:
        """The fit to the part of the curve after a model last predicted a single class."""
        is_unsound = (self.row.collapsed_runs > 0) | (self._curves == 0).any(axis=0)
        start = max(np.flatnonzero(is_unsound), default=-1) + 1
        costs = np.array(self.table.budgets[start:])
        return Extrapolation(costs, self._curves[:, start:], _FLOORS.get(self.table.metric, 0))


def arm_forecasts(table: ResultTable) -> list[ArmForecast]:
    """Make a forecast for each arm of the table that has run and is not a placebo."""
    return [ArmForecast(table, row) for row in table.methods]
