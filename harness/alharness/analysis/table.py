"""The table of results, which the terminal, the DataFrames, the figures and the site all read.

A table holds the arms that may be compared, on one metric. Each arm is a `ResultRow`, and each test
of one row against another is a `Comparison`. Tests are made on first use, and only once.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal, get_args

import numpy as np

from alharness.analysis.comparisons import Comparison, compare
from alharness.analysis.row import ResultRow
from alharness.analysis.settings import Setting, by_setting
from alharness.analysis.statistics import cost_to_reach
from alharness.errors import AlharnessError, UsageError, check_name, suggest
from alharness.notices import notice
from alharness.records import Arm, DataSummary, ProtocolSummary
from alharness.store.files import ArmRecords, check_same_rules

Test = Literal["welch", "paired"]
"""Names the t-test behind a table's verdicts."""

NEAR_CEILING = 0.95
"""The share of the ceiling's score whose cost a table gives."""

_ENOUGH_SEEDS = 5
"""An arm with fewer seeds than this is not ranked beside arms that have more."""

_METRIC_NAMES = {
    "f1": "F1",
    "mcc": "MCC",
    "f1_remainder": "F1 on the remainder",
    "f1_positive": "F1 of the positive class",
}


@dataclass(frozen=True)
class View:
    """How a user wants to look at results. An option that is None follows the protocol."""

    test: Test | None = None
    baseline: str | None = None
    """The label of the arm to compare the others with, as a table prints it."""
    metric: str | None = None

    def __post_init__(self) -> None:
        check_name("test", self.test or "paired", get_args(Test))


@dataclass(frozen=True, eq=False)
class ResultTable:
    """The results of all arms that share a setting, on one metric."""

    setting: Setting
    metric: str
    rows: list[ResultRow]
    """The arms by falling AULC, then placebos and simulations, then those short of seeds."""
    over_restarts: bool
    """Whether the samples are the restarts of a single seed, and not seeds."""
    view: View = View()
    ceiling: ResultRow | None = None
    """The model trained on the whole pool, as a level curve. It is not one of the rows."""

    @property
    def protocol(self) -> ProtocolSummary:
        return self.rows[0].arm.protocol

    @cached_property
    def data(self) -> DataSummary:
        """The data set's summary, from an arm that stored a sketch of the texts if any did."""
        return max((each.arm.dataset for each in self.rows), key=lambda d: bool(d.texts))

    @property
    def budgets(self) -> tuple[float, ...]:
        return self.protocol.budgets

    @property
    def test(self) -> Test:
        """The test to use. It is unpaired for a fixed split, whose luck pairing would sharpen."""
        return self.view.test or ("welch" if self.protocol.has_fixed_split else "paired")

    @property
    def baseline_label(self) -> str:
        return self.view.baseline or self.protocol.label_of(self.protocol.baseline)

    @cached_property
    def baseline(self) -> ResultRow | None:
        if self.view.baseline is None:
            return next((each for each in self.rows if each.arm.is_baseline), None)
        return next((each for each in self.rows if each.arm.label == self.view.baseline), None)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Each row against the baseline, in the order of the rows."""
        return compare(self, [(row, self.baseline) for row in self.rows])

    @cached_property
    def pairs(self) -> list[Comparison]:
        """Each row against each row below it."""
        return compare(self, list(combinations(self.rows, 2)))

    @property
    def winner(self) -> Comparison | None:
        """The first comparison in which a method, and not a control, beats the baseline."""
        wins = (each for each in self.comparisons if each.verdict == "better")
        return next((each for each in wins if not each.row.is_control), None)

    @property
    def methods(self) -> list[ResultRow]:
        """The rows that have a finished run and are not another's placebo."""
        return [row for row in self.rows if row.samples and not row.is_placebo]

    @cached_property
    def ceiling_score(self) -> float:
        """The ceiling's mean score, or NaN if it has not run."""
        return self.ceiling.at(0).mean if self.ceiling else math.nan

    def cost_to_ceiling(self, row: ResultRow) -> float:
        """Return the cost at which the row's mean nears the ceiling, or NaN if it never does."""
        if self.ceiling is None or not row.samples:
            return math.nan
        curve = row.curves.mean(axis=0, keepdims=True)
        target = np.array([NEAR_CEILING * self.ceiling_score])
        return float(cost_to_reach(np.array(self.budgets), curve, target)[0])

    def placebo_for(self, row: ResultRow) -> ResultRow | None:
        """Return the row of this arm's placebo, or None if it has none."""
        return self._placebos.get(row.arm.identity)

    def lacks_placebo(self, row: ResultRow) -> bool:
        """Tell whether the arm needs a placebo, and none was ever asked for."""
        is_method = row.needs_placebo and not row.is_control
        return is_method and self.placebo_for(row) is None

    @cached_property
    def _placebos(self) -> dict[str, ResultRow]:
        """The placebos' rows, by the identity of the arm that each one tests."""
        return {
            each.arm.model_copy(update={"copies": False}).identity: each
            for each in self.rows
            if each.is_placebo
        }

    @cached_property
    def seeds_to_rank(self) -> int:
        return _seeds_to_rank(self.rows)

    def is_short_of_seeds(self, row: ResultRow) -> bool:
        """Tell whether the arm has so few seeds that luck may decide its rank."""
        return len(row.samples) < self.seeds_to_rank

    def full_seeds(self, row: ResultRow) -> int:
        """Return the seeds that the arm would have if it lacked none, and no other had more."""
        if self.over_restarts:
            return len(row.samples)
        return max(self.most_seeds, len(row.samples) + len(row.runs.missing_seeds))

    @cached_property
    def most_seeds(self) -> int:
        """The most finished seeds, or restarts, that any of its arms has."""
        return max(len(row.samples) for row in self.rows)

    def seeds_mark(self, row: ResultRow) -> str:
        """Return a mark such as `5 of 12 seeds`, or nothing for an arm that has them all."""
        seeds, full = len(row.samples), self.full_seeds(row)
        return f"{seeds} of {full} seeds" if seeds < full else ""

    def marked(self, row: ResultRow) -> str:
        """Return the arm's label, with that mark, for a legend or a sentence."""
        mark = self.seeds_mark(row)
        return f"{row.arm.label} ({mark})" if mark else row.arm.label

    @property
    def machine(self) -> str | None:
        """The machine on which its arms were timed, if any were."""
        return next((row.runs.timing.place for row in self.rows if row.runs.timing), None)

    @property
    def metric_name(self) -> str:
        return _METRIC_NAMES.get(self.metric, self.metric)

    @property
    def samples_are(self) -> str:
        return "restarts" if self.over_restarts else "seeds"

    @property
    def title(self) -> str:
        return self.setting.title


def result_tables(arms: Sequence[ArmRecords], view: View | None = None) -> list[ResultTable]:
    """Make a table for each setting among these arms, and for each of its metrics."""
    groups = {setting: _viewed_alike(group) for setting, group in by_setting(arms).items()}
    view = _checked(view or View(), [runs for group in groups.values() for runs in group])
    found = []
    for setting, group in groups.items():
        if not (compared := [runs for runs in group if not runs.arm.ceiling]):
            continue
        whole_pool = next((runs for runs in group if runs.arm.ceiling and runs.records), None)
        protocol = group[0].arm.protocol
        over_restarts = protocol.restarts > 1 and all(len(runs.records) <= 1 for runs in group)
        if view.metric and view.metric not in _stored_metrics(group):
            notice(f"Left out, for lack of {view.metric}: {setting.learner} on {setting.dataset}.")
            continue
        for metric in [view.metric] if view.metric else protocol.metrics:
            rows = _ranked([_row(runs, metric, over_restarts) for runs in compared])
            ceiling = _row(whole_pool, metric, over_restarts) if whole_pool else None
            found.append(ResultTable(setting, metric, rows, over_restarts, view, ceiling))
    return found


def arm_named(name: str, arms: Sequence[ArmRecords]) -> str:
    """Return the label of the arm that a user typed, whatever the spaces in it."""
    labels = {"".join(r.arm.label.split()): r.arm.label for r in arms if not r.arm.ceiling}
    label = labels.get("".join(name.split()), name)
    check_name("arm", label, labels.values())
    return label


def _viewed_alike(group: Sequence[ArmRecords]) -> list[ArmRecords]:
    """Give all arms of a setting the metrics and baseline that were last asked for."""
    latest = max(group, key=lambda runs: runs.asked_at).arm
    for runs in group:
        check_same_rules(runs.arm, latest)
    if missing := set(latest.protocol.metrics) - _stored_metrics(group):
        raise AlharnessError(f"Some records beside those of {latest} lack {missing.pop()}.")
    alike = {"protocol": latest.protocol}
    return [
        runs
        if runs.arm.protocol == latest.protocol
        else replace(runs, arm=runs.arm.model_copy(update=alike))
        for runs in group
    ]


def _stored_metrics(group: Iterable[ArmRecords]) -> set[str]:
    """Return the metrics that every finished run of these arms has stored."""
    stored = [set(runs.summary.scores) for runs in group if runs.records]
    return set.intersection(*stored or [{m for runs in group for m in runs.arm.protocol.metrics}])


def _checked(view: View, arms: Sequence[ArmRecords]) -> View:
    """Check that the view's metric and baseline exist, and spell the baseline as tables do."""
    if view.metric:
        stored = {metric for runs in arms for metric in _stored_metrics([runs])}
        if view.metric not in stored:
            raise UsageError(f"No run stored {view.metric!r}. {suggest(view.metric, stored)}")
    if view.baseline is None:
        return view
    return replace(view, baseline=arm_named(view.baseline, arms))


def _row(runs: ArmRecords, metric: str, over_restarts: bool) -> ResultRow:
    if not runs.records:
        return ResultRow(runs, (), np.empty((0, len(runs.arm.protocol.budgets))))
    by_seed_budget_restart = runs.summary.scores[metric]
    if over_restarts:
        curves = by_seed_budget_restart[0].T
        return ResultRow(runs, tuple(range(len(curves))), curves)
    return ResultRow(runs, runs.summary.seeds, by_seed_budget_restart.mean(axis=2))


def _ranked(rows: Sequence[ResultRow]) -> list[ResultRow]:
    enough = _seeds_to_rank(rows)
    baseline = next((row for row in rows if row.arm.is_baseline), None)

    def order(row: ResultRow) -> tuple[object, ...]:
        area = round(row.fair_aulc(baseline), 9) if row.samples else -np.inf
        return (
            len(row.samples) < enough,
            row.is_placebo or row.has_simulated_assistant,
            -area,
            nearest_baseline_first(row.arm),
        )

    return sorted(rows, key=order)


def _seeds_to_rank(rows: Iterable[ResultRow]) -> int:
    return min(_ENOUGH_SEEDS, max(len(row.samples) for row in rows))


def nearest_baseline_first(arm: Arm) -> tuple[int, str]:
    """Return a sort key that breaks ties for the arm with fewer changed plugins."""
    return len(arm.plugins.items() - arm.protocol.baseline_plugins.items()), arm.label
