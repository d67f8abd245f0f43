"""Groups arms into contests: those that may be compared, on one metric."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alharness.api import Floats
from alharness.errors import AlharnessError
from alharness.records import Arm, ProtocolSummary, Round, digest
from alharness.results.statistics import area_under, mean_reach
from alharness.results.store import ArmRecords

_METRIC_NAMES = {
    "f1": "F1",
    "f1_remainder": "F1 on the remainder",
    "f1_positive": "F1 of the positive class",
}


@dataclass(frozen=True)
class Setting:
    """What tables call a data set, a protocol and a model."""

    dataset: str
    protocol: str
    model: str


@dataclass(frozen=True, eq=False)
class Entry:
    """An arm in a contest."""

    runs: ArmRecords
    samples: tuple[int, ...]
    """The seeds or, where a contest is over restarts, the restarts."""
    curves: Floats
    """A row per sample, a column per budget."""

    @property
    def arm(self) -> Arm:
        return self.runs.arm

    @cached_property
    def areas(self) -> Floats:
        return area_under(np.array(self.arm.protocol.budgets), self.curves)

    @property
    def band(self) -> tuple[Floats, Floats, Floats]:
        """The mean curve, and the lower and upper end of its 95% interval."""
        mean, reach = self.curves.mean(axis=0), mean_reach(self.curves)
        return mean, (mean - reach).clip(0, 1), (mean + reach).clip(0, 1)

    @cached_property
    def labels(self) -> Floats:
        """The mean number of labelled texts at each budget."""
        return self._per_budget(lambda round_: round_.labels) / max(len(self.runs.records), 1)

    @cached_property
    def seconds(self) -> float:
        """What a run took, on average."""
        runs = self.runs.records
        total = sum(sum(round_.seconds.values()) for record in runs for round_ in record.rounds)
        return total / len(runs) if runs else math.nan

    @cached_property
    def collapsed_runs(self) -> Floats:
        """At each budget, how many runs had a model that predicted a single class."""
        return self._per_budget(lambda round_: any(e.collapsed for e in round_.evaluations))

    def _per_budget(self, count: Callable[[Round], int]) -> Floats:
        totals = np.zeros(len(self.arm.protocol.budgets))
        for record in self.runs.records:
            totals += [count(round_) if round_ else 0 for round_ in record.at_budgets()]
        return totals


@dataclass(frozen=True, eq=False)
class Contest:
    setting: Setting
    metric: str
    entries: list[Entry]
    """The largest area under the curve first."""
    over_restarts: bool

    @property
    def protocol(self) -> ProtocolSummary:
        return self.entries[0].arm.protocol

    @property
    def budgets(self) -> tuple[float, ...]:
        return self.protocol.budgets

    @property
    def baseline(self) -> Entry | None:
        return next((e for e in self.entries if e.arm.is_baseline), None)

    @property
    def metric_name(self) -> str:
        return _METRIC_NAMES.get(self.metric, self.metric)

    @property
    def samples_are(self) -> str:
        return "restarts" if self.over_restarts else "seeds"

    @property
    def title(self) -> str:
        return f"{self.setting.model} on {self.setting.dataset}, protocol {self.setting.protocol}"


def by_setting(arms: Sequence[ArmRecords]) -> dict[Setting, list[ArmRecords]]:
    """Two data sets, protocols or model versions of one name get `#` and a fingerprint added."""
    parts = [_named_parts(runs.arm) for runs in arms]
    fingerprints = defaultdict(set)
    for named in parts:
        for column, (name, fingerprint) in enumerate(named):
            fingerprints[column, name].add(fingerprint)
    groups = defaultdict(list)
    for runs, named in zip(arms, parts, strict=True):
        names = (
            name if len(fingerprints[column, name]) == 1 else f"{name}#{fingerprint[:6]}"
            for column, (name, fingerprint) in enumerate(named)
        )
        groups[Setting(*names)].append(runs)
    return dict(groups)


def contests(arms: Sequence[ArmRecords]) -> list[Contest]:
    found = []
    for setting, group in by_setting(arms).items():
        _check_rules_agree(group)
        has_restarts = group[0].arm.protocol.restarts > 1
        over_restarts = has_restarts and all(len(runs.records) <= 1 for runs in group)
        for metric in group[0].arm.protocol.metrics:
            entries = _ranked(_entry(runs, metric, over_restarts) for runs in group)
            found.append(Contest(setting, metric, entries, over_restarts))
    return found


def _check_rules_agree(group: Sequence[ArmRecords]) -> None:
    """Under one fingerprint they differ only if a record was edited."""
    arms = [arm for runs in group for arm in (runs.arm, *(r.run.arm for r in runs.records))]
    rules = [(arm.protocol.budgets, arm.protocol.metrics, arm.protocol.settings) for arm in arms]
    for arm, own in zip(arms, rules, strict=True):
        if own != rules[0]:
            raise AlharnessError(f"The records of {arm} and of {arms[0]} state different rules.")


def _named_parts(arm: Arm) -> list[tuple[str, str]]:
    return [
        (arm.dataset.name, arm.dataset.fingerprint),
        (arm.protocol.name, arm.protocol.fingerprint),
        (arm.model.label, digest([arm.model.fingerprint, arm.loop])),
    ]


def _entry(runs: ArmRecords, metric: str, over_restarts: bool) -> Entry:
    if not runs.records:
        return Entry(runs, (), np.empty((0, len(runs.arm.protocol.budgets))))
    no_model_yet = [0.0] * runs.arm.protocol.restarts
    by_seed_budget_restart = np.array(
        [
            [
                [e.scores[metric] for e in r.evaluations] if r else no_model_yet
                for r in record.at_budgets()
            ]
            for record in runs.records
        ]
    )
    if over_restarts:
        curves = by_seed_budget_restart[0].T
        return Entry(runs, tuple(range(len(curves))), curves)
    seeds = tuple(record.run.seed for record in runs.records)
    return Entry(runs, seeds, by_seed_budget_restart.mean(axis=2))


def _ranked(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(
        entries, key=lambda e: (-round(e.areas.mean(), 9) if e.samples else 1, tie_break(e.arm))
    )


def tie_break(arm: Arm) -> tuple[int, str]:
    """Of two arms that score the same, the one nearer to the baseline comes first."""
    return len(arm.plugins.items() - arm.protocol.baseline.items()), arm.label
