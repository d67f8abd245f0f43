"""One row of a table of results: the learning curves of one arm, on one metric."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alharness.analysis.statistics import Summary, area_under, mean_reach, summarise
from alharness.api import Floats
from alharness.records import Arm
from alharness.roles import Role
from alharness.store.files import ArmRecords


@dataclass(frozen=True, eq=False)
class ResultRow:
    """The scores of one arm in a table, and the summaries that views show of them."""

    runs: ArmRecords
    samples: tuple[int, ...]
    """The numbers of its finished seeds or, in a table over restarts, of its restarts."""
    curves: Floats
    """Its scores, with a row for each sample and a column for each budget."""

    @property
    def arm(self) -> Arm:
        return self.runs.arm

    @cached_property
    def areas(self) -> Floats:
        """The area under the learning curve (AULC) of each sample."""
        return area_under(np.array(self.arm.protocol.budgets), self.curves)

    @cached_property
    def aulc(self) -> float:
        """The mean area under its curves, or NaN if no run has finished."""
        return summarise(self.areas).mean

    def beside(self, other: "ResultRow") -> "ResultRow":
        """Return this row with only the seeds that the other has too.

        A seed draws the test set, so scores from different seeds differ by luck as well. Under a
        fixed split they do not, and every seed is kept.
        """
        if self.samples == other.samples or self.arm.protocol.has_fixed_split:
            return self
        shared = np.isin(self.samples, other.samples)
        seeds = tuple(np.array(self.samples, int)[shared].tolist())
        return replace(self, samples=seeds, curves=self.curves[shared])

    def fair_curve(self, baseline: "ResultRow | None") -> Floats:
        """Return its mean curve without the luck of its seeds, which the baseline's runs show."""
        if baseline is None or self.samples == baseline.samples:
            return np.asarray(self.curves.mean(axis=0))
        own, usual = self.beside(baseline), baseline.beside(self)
        if not own.samples or not usual.samples:
            return self.fair_curve(None)
        luck = usual.curves.mean(axis=0) - baseline.curves.mean(axis=0)
        return np.asarray(own.curves.mean(axis=0) - luck)

    def fair_aulc(self, baseline: "ResultRow | None") -> float:
        """Return the area under that curve, by which arms are ranked."""
        budgets = np.array(self.arm.protocol.budgets)
        return float(area_under(budgets, self.fair_curve(baseline)[None])[0])

    def at(self, column: int) -> Summary:
        """Return the mean, max and std of its scores at one budget."""
        return summarise(self.curves[:, column])

    @cached_property
    def final(self) -> Summary:
        """The mean, max and std of its scores at the last budget."""
        return self.at(-1)

    @property
    def band(self) -> tuple[Floats, Floats, Floats]:
        """The mean curve, and the lower and upper end of its 95% interval."""
        mean, reach = self.curves.mean(axis=0), mean_reach(self.curves) if self.has_band else 0
        low, high = mean - reach, mean + reach
        is_share = ((self.curves >= 0) & (self.curves <= 1)).all()
        return (mean, low.clip(0, 1), high.clip(0, 1)) if is_share else (mean, low, high)

    @property
    def has_band(self) -> bool:
        """Whether to draw its interval. That of two samples would dwarf every curve."""
        return len(self.samples) > 2

    @property
    def is_placebo(self) -> bool:
        """Whether it is another arm's placebo, which adds as many rows but no information."""
        return self.arm.copies

    @property
    def has_simulated_assistant(self) -> bool:
        """Whether its assistant was shown the true labels, as no real one is."""
        return bool(self.arm.assistant and self.arm.assistant.answers_are == "simulated")

    @property
    def is_control(self) -> bool:
        """Whether it is no method that anyone could use: a placebo, `repeat` or a simulation."""
        summary = self.runs.summary
        adds_rows = summary.varied_share > 0 or summary.has_extra
        is_inert = self.is_placebo or (self.arm.augmenter.is_placebo and adds_rows)
        return is_inert or self.has_simulated_assistant

    @property
    def gains_from_copies(self) -> bool:
        """Whether it added variants for a model that counts each of them as a full example."""
        return self.arm.model.ignores_weights and self.runs.summary.varied_share > 0

    @property
    def needs_placebo(self) -> bool:
        """Whether it added rows that could change its scores even if they said nothing."""
        return self.gains_from_copies or self.runs.summary.has_extra

    @cached_property
    def idle_roles(self) -> frozenset[Role]:
        """The roles of those samplers whose picks could not change any of its scores.

        That happens where the starting set uses up the budget, or a batch takes the whole pool.
        """
        if not self.samples or self.arm.protocol.unit != "labels":
            return frozenset()
        short_of_pool = self.labels[self.labels < self.arm.dataset.pool]
        if not len(short_of_pool):
            return frozenset({"first", "sampler"})
        return (
            frozenset() if short_of_pool.max() > self.runs.summary.start else frozenset({"sampler"})
        )

    @property
    def labels(self) -> Floats:
        return self.runs.summary.labels

    @property
    def seconds(self) -> Floats:
        """The time of a cold start up to each budget. It is NaN unless that was measured."""
        timing = self.runs.timing
        return np.array(timing.seconds) if timing else np.full(self.curves.shape[1], np.nan)

    @property
    def collapsed_runs(self) -> Floats:
        return self.runs.summary.collapsed_runs
