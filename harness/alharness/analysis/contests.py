"""Groups arms into contests: those that may be compared, on one metric."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from alharness.analysis.settings import Setting, by_setting
from alharness.analysis.statistics import area_under, mean_reach
from alharness.api import Floats
from alharness.errors import AlharnessError, UsageError, check_name, suggest
from alharness.notices import notice
from alharness.records import Arm, DataSummary, ProtocolSummary
from alharness.roles import Role
from alharness.store.files import ArmRecords
from alharness.store.scoresheet import check_same_rules

Test = Literal["welch", "paired"]

_ENOUGH_SEEDS = 5
"""An arm with fewer is not ranked beside arms that have more."""

_METRIC_NAMES = {
    "f1": "F1",
    "mcc": "MCC",
    "f1_remainder": "F1 on the remainder",
    "f1_positive": "F1 of the positive class",
}


@dataclass(frozen=True)
class View:
    """How a user wants to look at results. What is None follows the protocol."""

    test: Test | None = None
    baseline: str | None = None
    """An arm, as a table prints it."""
    metric: str | None = None

    def __post_init__(self) -> None:
        check_name("test", self.test or "paired", get_args(Test))


@dataclass(frozen=True, eq=False)
class Contender:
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
        mean, reach = self.curves.mean(axis=0), mean_reach(self.curves) * self.has_band
        low, high = mean - reach, mean + reach
        is_share = ((self.curves >= 0) & (self.curves <= 1)).all()
        return (mean, low.clip(0, 1), high.clip(0, 1)) if is_share else (mean, low, high)

    @property
    def has_band(self) -> bool:
        """The interval of two samples is so wide that it would flatten every curve beside it."""
        return len(self.samples) > 2

    @property
    def is_control(self) -> bool:
        """Whether it is there to test other arms by, and no method that anyone would use."""
        sheet = self.runs.sheet
        adds_rows = sheet.varied_share > 0 or sheet.has_extra
        return self.arm.copies or (self.arm.augmenter.is_placebo and adds_rows)

    @property
    def gains_from_copies(self) -> bool:
        """Whether it trained on more rows than it bought, with a model that counts each in full."""
        return self.arm.model.ignores_weights and self.runs.sheet.varied_share > 0

    @property
    def needs_placebo(self) -> bool:
        """Whether it added rows that could change its scores even if they said nothing."""
        return self.gains_from_copies or self.runs.sheet.has_extra

    @cached_property
    def idle_roles(self) -> frozenset[Role]:
        """Those of its two samplers whose picks could not change any score."""
        if not self.samples or self.arm.protocol.unit != "labels":
            return frozenset()
        short_of_pool = self.labels[self.labels < self.arm.dataset.pool]
        if not len(short_of_pool):
            return frozenset({"first", "sampler"})
        return (
            frozenset() if short_of_pool.max() > self.runs.sheet.start else frozenset({"sampler"})
        )

    @property
    def labels(self) -> Floats:
        return self.runs.sheet.labels

    @property
    def seconds(self) -> float:
        return self.runs.sheet.seconds

    @property
    def collapsed_runs(self) -> Floats:
        return self.runs.sheet.collapsed_runs


@dataclass(frozen=True, eq=False)
class Contest:
    setting: Setting
    metric: str
    contenders: list[Contender]
    """The largest area under the curve first, then placebos, then those that are short of seeds."""
    over_restarts: bool
    view: View = View()
    ceiling: Contender | None = None
    """The model trained on the whole pool, as a level curve. It is none of the contenders."""

    @property
    def protocol(self) -> ProtocolSummary:
        return self.contenders[0].arm.protocol

    @cached_property
    def data(self) -> DataSummary:
        """With the sketch of its texts, if any arm has stored one."""
        return max((each.arm.dataset for each in self.contenders), key=lambda d: bool(d.texts))

    @property
    def budgets(self) -> tuple[float, ...]:
        return self.protocol.budgets

    @property
    def test(self) -> Test:
        """Over one split, pairing would only sharpen that split's luck."""
        return self.view.test or ("welch" if self.protocol.has_fixed_split else "paired")

    @property
    def baseline_label(self) -> str:
        return self.view.baseline or self.protocol.label_of(self.protocol.baseline)

    @cached_property
    def baseline(self) -> Contender | None:
        if self.view.baseline is None:
            return next((each for each in self.contenders if each.arm.is_baseline), None)
        return next(
            (each for each in self.contenders if each.arm.label == self.view.baseline), None
        )

    def placebo_for(self, contender: Contender) -> Contender | None:
        """The arm that is the same but for its augmenter, whose placebo stands in for it."""
        return self._placebos.get(contender.arm.identity)

    def lacks_placebo(self, contender: Contender) -> bool:
        """Whether it needs a placebo, and none was ever asked for."""
        is_method = contender.needs_placebo and not contender.is_control
        return is_method and self.placebo_for(contender) is None

    @cached_property
    def _placebos(self) -> dict[str, Contender]:
        """By the identity of the arm that each one tests."""
        return {
            each.arm.model_copy(update={"copies": False}).identity: each
            for each in self.contenders
            if each.arm.copies
        }

    def made_of(self, plugins: dict[str, str]) -> Contender | None:
        return self._by_plugins.get(frozenset(plugins.items()))

    @cached_property
    def _by_plugins(self) -> dict[frozenset[tuple[str, str]], Contender]:
        return {frozenset(each.arm.plugins.items()): each for each in self.contenders}

    @cached_property
    def seeds_to_rank(self) -> int:
        return _seeds_to_rank(self.contenders)

    def is_short_of_seeds(self, contender: Contender) -> bool:
        """Whether luck may decide its place among the others."""
        return len(contender.samples) < self.seeds_to_rank

    @property
    def scope(self) -> str:
        """How far a verdict holds."""
        return "on this split" if self.protocol.has_fixed_split else "on this data set"

    @property
    def metric_name(self) -> str:
        return _METRIC_NAMES.get(self.metric, self.metric)

    @property
    def samples_are(self) -> str:
        return "restarts" if self.over_restarts else "seeds"

    @property
    def title(self) -> str:
        return f"{self.setting.model} on {self.setting.dataset}, protocol {self.setting.protocol}"


def contests(arms: Sequence[ArmRecords], view: View | None = None) -> list[Contest]:
    groups = {setting: _viewed_alike(group) for setting, group in by_setting(arms).items()}
    view = _checked(view or View(), [runs for group in groups.values() for runs in group])
    found = []
    for setting, group in groups.items():
        if not (rivals := [runs for runs in group if not runs.arm.ceiling]):
            continue
        whole_pool = next((runs for runs in group if runs.arm.ceiling and runs.records), None)
        protocol = group[0].arm.protocol
        over_restarts = protocol.restarts > 1 and all(len(runs.records) <= 1 for runs in group)
        if view.metric and view.metric not in _stored_metrics(group):
            notice(f"Left out, for lack of {view.metric}: {setting.model} on {setting.dataset}.")
            continue
        for metric in [view.metric] if view.metric else protocol.metrics:
            contenders = _ranked([_contender(runs, metric, over_restarts) for runs in rivals])
            ceiling = _contender(whole_pool, metric, over_restarts) if whole_pool else None
            found.append(Contest(setting, metric, contenders, over_restarts, view, ceiling))
    return found


def arm_named(name: str, arms: Sequence[ArmRecords]) -> str:
    """The label that a user meant, whatever the spaces in it."""
    labels = {"".join(r.arm.label.split()): r.arm.label for r in arms if not r.arm.ceiling}
    label = labels.get("".join(name.split()), name)
    check_name("arm", label, labels.values())
    return label


def _viewed_alike(group: Sequence[ArmRecords]) -> list[ArmRecords]:
    """With the metrics and the baseline that were last asked for."""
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
    stored = [set(runs.sheet.scores) for runs in group if runs.records]
    return set.intersection(*stored or [{m for runs in group for m in runs.arm.protocol.metrics}])


def _checked(view: View, arms: Sequence[ArmRecords]) -> View:
    if view.metric:
        stored = {metric for runs in arms for metric in _stored_metrics([runs])}
        if view.metric not in stored:
            raise UsageError(f"No run stored {view.metric!r}. {suggest(view.metric, stored)}")
    if view.baseline is None:
        return view
    return replace(view, baseline=arm_named(view.baseline, arms))


def _contender(runs: ArmRecords, metric: str, over_restarts: bool) -> Contender:
    if not runs.records:
        return Contender(runs, (), np.empty((0, len(runs.arm.protocol.budgets))))
    by_seed_budget_restart = runs.sheet.scores[metric]
    if over_restarts:
        curves = by_seed_budget_restart[0].T
        return Contender(runs, tuple(range(len(curves))), curves)
    return Contender(runs, runs.sheet.seeds, by_seed_budget_restart.mean(axis=2))


def _ranked(contenders: Sequence[Contender]) -> list[Contender]:
    enough = _seeds_to_rank(contenders)

    def place(contender: Contender) -> tuple[object, ...]:
        area = round(float(contender.areas.mean()), 9) if contender.samples else -np.inf
        return (
            len(contender.samples) < enough,
            contender.arm.copies,
            -area,
            tie_break(contender.arm),
        )

    return sorted(contenders, key=place)


def _seeds_to_rank(contenders: Iterable[Contender]) -> int:
    return min(_ENOUGH_SEEDS, max(len(contender.samples) for contender in contenders))


def tie_break(arm: Arm) -> tuple[int, str]:
    """Of two arms that score the same, the one nearer to the baseline comes first."""
    return len(arm.plugins.items() - arm.protocol.baseline_plugins.items()), arm.label
