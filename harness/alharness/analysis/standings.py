"""Compares a contest's arms with its baseline, and with each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from alharness.analysis.contests import Contender, Contest
from alharness.analysis.savings import Saving, saving
from alharness.analysis.statistics import (
    ALPHA,
    ROUNDING,
    Difference,
    Noise,
    holm,
    paired,
    welch,
    with_holm,
)
from alharness.api import Floats

Verdict = Literal["baseline", "better", "worse", "equivalent", "no evidence", "no verdict"]
Pair = tuple[Contender, Contender | None]


@dataclass(frozen=True)
class Summary:
    mean: float = math.nan
    max: float = math.nan
    std: float = math.nan


@dataclass(frozen=True)
class Tests:
    """One arm against another, on one number per sample."""

    welch: Difference
    paired: Difference
    chosen: Difference
    """By the contest's test."""
    p_holm: float
    level: float
    """The strictest level that Holm's correction may hold its p to."""

    def __neg__(self) -> "Tests":
        return replace(self, welch=-self.welch, paired=-self.paired, chosen=-self.chosen)


class _Family:
    """The comparisons that Holm corrects together, each budget's only when they are asked for."""

    def __init__(self, contest: Contest, pairs: Sequence[Pair]) -> None:
        self._contest = contest
        self._test = contest.test
        self._pairs = pairs
        self._by_column: dict[int | None, list[Tests]] = {}

    def at(self, column: int | None) -> list[Tests]:
        """At one budget or, for None, on the area."""
        if column not in self._by_column:
            both = [_both_tests(contender, other, column) for contender, other in self._pairs]
            corrected = holm(np.array([by_name[self._test].p for by_name in both]))
            level = ALPHA / max(int(np.sum(~np.isnan(corrected))), 1)
            self._by_column[column] = [
                Tests(by_name["welch"], by_name["paired"], by_name[self._test], p_holm, level)
                for by_name, p_holm in zip(both, corrected.tolist(), strict=True)
            ]
        return self._by_column[column]

    @cached_property
    def against_placebos(self) -> dict[Contender, Difference]:
        """Each arm's lead in area over its placebo, less the negligible difference.

        To some models a meaningless text is not quite an empty one, so a small lead proves nothing.
        These tests are corrected among themselves.
        """
        contest, margin = self._contest, self._contest.protocol.negligible
        differences = [
            _both_tests(each, contest.placebo_for(each), None, margin)[self._test]
            for each in contest.contenders
        ]
        return dict(zip(contest.contenders, with_holm(differences), strict=True))


@dataclass(frozen=True, eq=False)
class Comparison:
    contest: Contest
    contender: Contender
    other: Contender | None
    _family: _Family
    _index: int
    _is_mirrored: bool = False

    @cached_property
    def area(self) -> Tests:
        return self._tests(None)

    @cached_property
    def final(self) -> Tests:
        """At the last budget."""
        return self._tests(len(self.contest.budgets) - 1)

    @cached_property
    def at_budget(self) -> list[Tests]:
        return list(map(self._tests, range(len(self.contest.budgets))))

    @property
    def is_tested(self) -> bool:
        return self.verdict not in ("baseline", "no verdict")

    @cached_property
    def verdict(self) -> Verdict:
        contest, area = self.contest, self.area.chosen
        if self.contender is self.other:
            return "baseline"
        if contest.over_restarts or math.isnan(area.p):
            return "no verdict"
        if not contest.protocol.has_fixed_split and area.is_within(contest.protocol.negligible):
            return "equivalent"
        if not self.area.p_holm < ALPHA:
            return "no evidence"
        return self.unless_placebo or ("better" if area.delta > 0 else "worse")

    @property
    def had_nothing_to_choose(self) -> bool:
        """Whether the arms differ in a sampler whose picks could not change any score."""
        return self.other is not None and _differ_in_idle_role(self.contender, self.other)

    @property
    def must_beat_placebo(self) -> bool:
        """Whether a win would rest on added rows, which may help even if they say nothing."""
        contender, other = self.contender, self.other
        if (
            other is None
            or contender.arm.has_augmenter_of(other.arm)
            or not contender.needs_placebo
        ):
            return False
        # Extra examples were once run without a placebo. Such arms keep their verdict, and their
        # table says what they lack.
        return contender.gains_from_copies or not self.contest.lacks_placebo(contender)

    @property
    def against_placebo(self) -> Difference:
        """Its lead beyond the negligible. All NaN for a placebo, or where its own has no run."""
        return self._family.against_placebos[self.contender]

    @cached_property
    def unless_placebo(self) -> Verdict | None:
        """The verdict in the place of a win that the augmenter's placebo may explain."""
        if self.other is None or not self.area.p_holm < ALPHA:
            return None
        win = self.mirrored() if self.area.chosen.delta < 0 else self
        if not win.must_beat_placebo:
            return None
        return unless_beaten(win.against_placebo)

    @cached_property
    def detectable(self) -> float:
        """Where there is no evidence, the difference in area that these seeds could have shown."""
        return self._noise.detectable(self.area.level) if self._noise else math.nan

    @property
    def could_detect_nothing(self) -> bool:
        """Whether the detectable difference is larger than two scores can lie apart."""
        usual = float(self.other.areas.mean()) if self.other else math.nan
        return self.detectable > max(abs(usual), abs(1 - usual))

    @cached_property
    def seeds_needed(self) -> float:
        """Where there is no evidence, how many seeds would show the difference, if it is real."""
        delta = self.area.chosen.delta
        return self._noise.seeds_to_detect(delta, self.area.level) if self._noise else math.nan

    @cached_property
    def saved(self) -> Saving:
        """How much sooner than the other a better arm reaches the other's final mean."""
        if self.verdict != "better" or self.other is None:
            return Saving()
        mine, theirs = _in_common(self.contender, self.other)
        curves = self.contender.curves, self.other.curves
        if self.contest.test == "paired":
            curves = curves[0][mine], curves[1][theirs]
        return saving(
            np.array(self.contest.budgets),
            *curves,
            paired=len(mine) == len(curves[0]) == len(curves[1]),
        )

    def mirrored(self) -> "Comparison":
        """The other arm against this one."""
        assert self.other is not None
        return replace(
            self, contender=self.other, other=self.contender, _is_mirrored=not self._is_mirrored
        )

    @property
    def _noise(self) -> Noise | None:
        noise = self.area.chosen.noise
        is_open = self.verdict == "no evidence" and not self.unless_placebo
        return noise if is_open and noise and noise.error > ROUNDING else None

    def _tests(self, column: int | None) -> Tests:
        tests = self._family.at(column)[self._index]
        return -tests if self._is_mirrored else tests


def unless_beaten(against_placebo: Difference) -> Verdict | None:
    """The verdict in the place of a win, or None if the arm has beaten its placebo."""
    if against_placebo.delta <= 0:
        return "no evidence"
    if math.isnan(against_placebo.p):
        return "no verdict"
    return None if against_placebo.p < ALPHA else "no evidence"


def summarise(scores: Floats) -> Summary:
    if not len(scores):
        return Summary()
    std = float(scores.std(ddof=1)) if len(scores) > 1 else math.nan
    return Summary(float(scores.mean()), float(scores.max()), std)


def against_baseline(contest: Contest) -> list[Comparison]:
    return compare(contest, [(contender, contest.baseline) for contender in contest.contenders])


def winner(comparisons: Sequence[Comparison]) -> Comparison | None:
    """The first that is better, of a contest's comparisons with its baseline."""
    wins = (each for each in comparisons if each.verdict == "better")
    return next((each for each in wins if not each.contender.is_control), None)


def all_pairs(contest: Contest) -> list[Comparison]:
    return compare(contest, list(combinations(contest.contenders, 2)))


def compare(contest: Contest, pairs: Sequence[Pair]) -> list[Comparison]:
    family = _Family(contest, pairs)
    return [Comparison(contest, *pair, family, index) for index, pair in enumerate(pairs)]


def _both_tests(
    contender: Contender, other: Contender | None, column: int | None, margin: float = 0
) -> dict[str, Difference]:
    """At one budget or, for None, on the area. The margin is taken off the contender's scores."""
    if other is None or other is contender or _differ_in_idle_role(contender, other):
        return {"welch": Difference(), "paired": Difference()}
    mine, theirs = (e.areas if column is None else e.curves[:, column] for e in (contender, other))
    mine = mine - margin
    in_mine, in_theirs = _in_common(contender, other)
    return {"welch": welch(mine, theirs), "paired": paired(mine[in_mine] - theirs[in_theirs])}


def _differ_in_idle_role(contender: Contender, other: Contender) -> bool:
    idle = contender.idle_roles & other.idle_roles
    return any(contender.arm.plugins[role] != other.arm.plugins[role] for role in idle)


def _in_common(contender: Contender, other: Contender) -> tuple[list[int], list[int]]:
    """Where the seeds that both have stand among each one's own."""
    theirs = {seed: place for place, seed in enumerate(other.samples)}
    shared = [
        (place, theirs[seed]) for place, seed in enumerate(contender.samples) if seed in theirs
    ]
    return [place for place, _ in shared], [place for _, place in shared]
