"""Tests one row of a table against another, and gives the verdict."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from alharness.analysis.row import ResultRow
from alharness.analysis.statistics import (
    ALPHA,
    ROUNDING,
    Difference,
    Noise,
    Saving,
    holm,
    paired,
    saving,
    welch,
    with_holm,
)

if TYPE_CHECKING:
    from alharness.analysis.table import ResultTable

Verdict = Literal["baseline", "better", "worse", "equivalent", "no evidence", "no verdict"]
Pair = tuple[ResultRow, ResultRow | None]


@dataclass(frozen=True)
class Tests:
    """The tests of one arm against another, either on AULC or on the scores at one budget."""

    welch: Difference
    paired: Difference
    chosen: Difference
    """Whichever of those two the table uses for its verdicts."""
    p_holm: float
    level: float
    """The strictest level that Holm's correction may hold its p to."""

    def __neg__(self) -> Tests:
        return replace(self, welch=-self.welch, paired=-self.paired, chosen=-self.chosen)


class _Family:
    """A set of comparisons that Holm's method corrects together."""

    def __init__(self, table: ResultTable, pairs: Sequence[Pair]) -> None:
        self._table = table
        self._test = table.test
        self._pairs = pairs
        self._by_column: dict[int | None, list[Tests]] = {}

    def at(self, column: int | None) -> list[Tests]:
        """Return the tests of all pairs at one budget or, for None, on AULC."""
        if column not in self._by_column:
            both = [_both_tests(row, other, column) for row, other in self._pairs]
            corrected = holm(np.array([by_name[self._test].p for by_name in both]))
            level = ALPHA / max(int(np.sum(~np.isnan(corrected))), 1)
            self._by_column[column] = [
                Tests(by_name["welch"], by_name["paired"], by_name[self._test], p_holm, level)
                for by_name, p_holm in zip(both, corrected.tolist(), strict=True)
            ]
        return self._by_column[column]

    @cached_property
    def against_placebos(self) -> dict[ResultRow, Difference]:
        """Each arm's lead in area over its placebo, less the negligible difference.

        To some models a meaningless text is not quite an empty one, so a small lead proves nothing.
        These tests are corrected among themselves.
        """
        table, margin = self._table, self._table.protocol.negligible
        differences = [
            _both_tests(each, table.placebo_for(each), None, margin)[self._test]
            for each in table.rows
        ]
        return dict(zip(table.rows, with_holm(differences), strict=True))


@dataclass(frozen=True, eq=False)
class Comparison:
    """One row of a table against another, which is None where the baseline has not run."""

    table: ResultTable
    row: ResultRow
    other: ResultRow | None
    _family: _Family
    _index: int
    _is_mirrored: bool = False

    @cached_property
    def area(self) -> Tests:
        """The tests on AULC, which decide the verdict."""
        return self._tests(None)

    @cached_property
    def final(self) -> Tests:
        """The tests at the last budget."""
        return self._tests(len(self.table.budgets) - 1)

    @cached_property
    def at_budget(self) -> list[Tests]:
        return list(map(self._tests, range(len(self.table.budgets))))

    @property
    def family_size(self) -> int:
        """The number of tests for which its p is corrected."""
        return round(ALPHA / self.area.level)

    @property
    def is_tested(self) -> bool:
        return self.verdict not in ("baseline", "no verdict")

    @cached_property
    def verdict(self) -> Verdict:
        table, area = self.table, self.area.chosen
        if self.row is self.other:
            return "baseline"
        if table.over_restarts or math.isnan(area.p):
            return "no verdict"
        if not table.protocol.has_fixed_split and area.is_within(table.protocol.negligible):
            return "equivalent"
        if not self.area.p_holm < ALPHA:
            return "no evidence"
        return self.unless_placebo or ("better" if area.delta > 0 else "worse")

    @property
    def had_nothing_to_choose(self) -> bool:
        """Whether the arms differ in a sampler whose picks could not change any score."""
        return self.other is not None and _differ_in_idle_role(self.row, self.other)

    @property
    def must_beat_placebo(self) -> bool:
        """Whether a win would rest on added rows, which may help even if they say nothing."""
        row, other = self.row, self.other
        if other is None or row.arm.has_augmenter_of(other.arm) or not row.needs_placebo:
            return False
        # Extra examples were once run without a placebo. Such arms keep their verdict, and their
        # table says what they lack.
        return row.gains_from_copies or not self.table.lacks_placebo(row)

    @property
    def against_placebo(self) -> Difference:
        """The arm's lead over its placebo, less the negligible difference.

        It is all NaN for a placebo, and for an arm whose placebo has not run.
        """
        return self._family.against_placebos[self.row]

    @cached_property
    def unless_placebo(self) -> Verdict | None:
        """The verdict that replaces a win if the placebo may explain it, and else None."""
        if self.other is None or not self.area.p_holm < ALPHA:
            return None
        win = self.mirrored() if self.area.chosen.delta < 0 else self
        if not win.must_beat_placebo:
            return None
        return unless_beaten(win.against_placebo)

    @cached_property
    def detectable(self) -> float:
        """The difference in AULC that these seeds could have shown, if they showed none."""
        return self._noise.detectable(self.area.level) if self._noise else math.nan

    @property
    def could_detect_nothing(self) -> bool:
        """Whether the detectable difference is larger than two scores can lie apart."""
        usual = self.other.aulc if self.other else math.nan
        return self.detectable > max(abs(usual), abs(1 - usual))

    @cached_property
    def seeds_needed(self) -> float:
        """Where there is no evidence, how many seeds would show the difference, if it is real."""
        delta = self.area.chosen.delta
        return self._noise.seeds_to_detect(delta, self.area.level) if self._noise else math.nan

    @cached_property
    def saved(self) -> Saving:
        """How much sooner a better arm reaches the score with which the other one ends."""
        if self.verdict != "better" or self.other is None:
            return Saving()
        row, other = self.row.beside(self.other), self.other.beside(self.row)
        mine, theirs = _in_common(row, other)
        curves = row.curves, other.curves
        if self.table.test == "paired":
            curves = curves[0][mine], curves[1][theirs]
        return saving(
            np.array(self.table.budgets),
            *curves,
            paired=len(mine) == len(curves[0]) == len(curves[1]),
        )

    @property
    def saves_more_than_shown(self) -> bool:
        """Whether the arm begins above the other's final score, so that its saving is a floor."""
        row, other = self.row, self.other
        return other is not None and row.beside(other).at(0).mean >= other.beside(row).final.mean

    def mirrored(self) -> Comparison:
        """Return the same comparison, seen from the other arm."""
        assert self.other is not None
        return replace(self, row=self.other, other=self.row, _is_mirrored=not self._is_mirrored)

    @property
    def _noise(self) -> Noise | None:
        """The spread behind a verdict of no evidence, or None for any other comparison."""
        noise = self.area.chosen.noise
        is_open = self.verdict == "no evidence" and not self.unless_placebo
        return noise if is_open and noise and noise.error > ROUNDING else None

    def _tests(self, column: int | None) -> Tests:
        tests = self._family.at(column)[self._index]
        return -tests if self._is_mirrored else tests


def unless_beaten(against_placebo: Difference) -> Verdict | None:
    """Return the verdict that replaces a win, or None if the arm has beaten its placebo."""
    if against_placebo.delta <= 0:
        return "no evidence"
    if math.isnan(against_placebo.p):
        return "no verdict"
    return None if against_placebo.p < ALPHA else "no evidence"


def compare(table: ResultTable, pairs: Sequence[Pair]) -> list[Comparison]:
    """Compare these pairs of a table's rows, with Holm's correction for all of them."""
    family = _Family(table, pairs)
    return [Comparison(table, *pair, family, index) for index, pair in enumerate(pairs)]


def _both_tests(
    row: ResultRow, other: ResultRow | None, column: int | None, margin: float = 0
) -> dict[str, Difference]:
    """Test at one budget or, for None, on AULC, after taking `margin` off the row's scores."""
    if other is None or other is row or _differ_in_idle_role(row, other):
        return {"welch": Difference(), "paired": Difference()}
    row, other = row.beside(other), other.beside(row)
    mine, theirs = (e.areas if column is None else e.curves[:, column] for e in (row, other))
    mine = mine - margin
    in_mine, in_theirs = _in_common(row, other)
    return {"welch": welch(mine, theirs), "paired": paired(mine[in_mine] - theirs[in_theirs])}


def _differ_in_idle_role(row: ResultRow, other: ResultRow) -> bool:
    idle = row.idle_roles & other.idle_roles
    return any(row.arm.plugins[role] != other.arm.plugins[role] for role in idle)


def _in_common(row: ResultRow, other: ResultRow) -> tuple[list[int], list[int]]:
    """Return the positions, in each of the two rows, of the seeds that both have."""
    theirs = {seed: place for place, seed in enumerate(other.samples)}
    shared = [(place, theirs[seed]) for place, seed in enumerate(row.samples) if seed in theirs]
    return [place for place, _ in shared], [place for _, place in shared]
