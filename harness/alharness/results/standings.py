"""Compares a contest's arms with its baseline, and with each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from alharness.api import Floats
from alharness.results.contests import Contest, Entry
from alharness.results.statistics import (
    ALPHA,
    ROUNDING,
    Difference,
    Noise,
    cost_to_reach,
    holm,
    paired,
    welch,
)

Test = Literal["welch", "paired"]


@dataclass(frozen=True)
class Summary:
    mean: float = math.nan
    max: float = math.nan
    std: float = math.nan


@dataclass(frozen=True)
class Comparison:
    """One arm against another, on one number per sample."""

    welch: Difference
    paired: Difference
    chosen: Difference
    """By the test that the user asked for."""
    p_holm: float
    level: float
    """The strictest level that Holm's correction may hold its p to."""


@dataclass(frozen=True)
class Match:
    entry: Entry
    other: Entry | None
    at_budget: list[Comparison]
    area: Comparison
    verdict: str

    @cached_property
    def detectable(self) -> float:
        """Where there is no evidence, the difference in area that these seeds could have shown."""
        return self._noise.detectable(self.area.level) if self._noise else math.nan

    @cached_property
    def seeds_needed(self) -> float:
        """Where there is no evidence, how many seeds would show the difference, if it is real."""
        delta = self.area.chosen.delta
        return self._noise.seeds_to_detect(delta, self.area.level) if self._noise else math.nan

    @property
    def _noise(self) -> Noise | None:
        noise = self.area.chosen.noise
        return noise if self.verdict == "no evidence" and noise and noise.error > ROUNDING else None

    @cached_property
    def saved(self) -> float:
        """How much sooner than the other a better arm reaches the other's final mean."""
        if self.verdict != "better" or self.other is None:
            return math.nan
        costs = np.array(self.entry.arm.protocol.budgets)
        mine, theirs = (entry.curves.mean(axis=0) for entry in (self.entry, self.other))
        return cost_to_reach(costs, theirs, theirs[-1]) - cost_to_reach(costs, mine, theirs[-1])


def summarise(scores: Floats) -> Summary:
    if not len(scores):
        return Summary()
    std = float(scores.std(ddof=1)) if len(scores) > 1 else math.nan
    return Summary(float(scores.mean()), float(scores.max()), std)


def against_baseline(contest: Contest, test: Test) -> list[Match]:
    return _matches(contest, [(entry, contest.baseline) for entry in contest.entries], test)


def all_pairs(contest: Contest, test: Test) -> list[Match]:
    return _matches(contest, list(combinations(contest.entries, 2)), test)


def _matches(
    contest: Contest, pairs: Sequence[tuple[Entry, Entry | None]], test: Test
) -> list[Match]:
    *at_budget, areas = (_family(pairs, column, test) for column in range(len(contest.budgets) + 1))
    return [
        Match(
            entry,
            other,
            [family[index] for family in at_budget],
            areas[index],
            "baseline" if entry is other else _verdict(contest, other, areas[index]),
        )
        for index, (entry, other) in enumerate(pairs)
    ]


def _family(
    pairs: Sequence[tuple[Entry, Entry | None]], column: int, test: Test
) -> list[Comparison]:
    """The comparisons that Holm corrects together: at one budget or, past the last, on area."""
    tests = [_both_tests(entry, other, column) for entry, other in pairs]
    corrected = holm(np.array([by_name[test].p for by_name in tests]))
    level = ALPHA / max(int(np.sum(~np.isnan(corrected))), 1)
    return [
        Comparison(by_name["welch"], by_name["paired"], by_name[test], float(p_holm), level)
        for by_name, p_holm in zip(tests, corrected, strict=True)
    ]


def _both_tests(entry: Entry, other: Entry | None, column: int) -> dict[Test, Difference]:
    if other is None or other is entry:
        return {"welch": Difference(), "paired": Difference()}
    on_area = column == entry.curves.shape[1]
    mine, theirs = (e.areas if on_area else e.curves[:, column] for e in (entry, other))
    _, in_mine, in_theirs = np.intersect1d(entry.samples, other.samples, return_indices=True)
    return {"welch": welch(mine, theirs), "paired": paired(mine[in_mine] - theirs[in_theirs])}


def _verdict(contest: Contest, other: Entry | None, area: Comparison) -> str:
    if other is None or contest.over_restarts:
        return "no verdict"
    if area.p_holm < ALPHA:
        return "better" if area.chosen.delta > 0 else "worse"
    return "no evidence"
