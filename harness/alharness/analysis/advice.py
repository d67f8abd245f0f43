"""Which model and arm to use for a number of classes and of labels. docs/report.md has the rule."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from alharness.analysis.comparisons import Comparison
from alharness.analysis.ranking import RankedArm, Ranking, repeated_datasets
from alharness.analysis.row import ResultRow
from alharness.analysis.statistics import ALPHA, cost_to_reach, welch
from alharness.analysis.table import ResultTable, nearest_baseline_first
from alharness.api import Floats

CLASS_RANGES = ((2, 2), (3, 10), (11, math.inf))
"""Data sets whose numbers of classes lie in one of these ranges count as alike."""
_MOST_BUDGETS = 50


@dataclass(frozen=True, eq=False)
class Candidate:
    """One arm of one model with a number of labels, on some data sets."""

    ranked: RankedArm
    comparisons: dict[str, Comparison]
    labels: float

    @cached_property
    def scores(self) -> dict[str, float]:
        return {
            name: self._read_off(_fair_curve(each), each) for name, each in self.comparisons.items()
        }

    @property
    def score(self) -> float:
        return fmean(self.scores.values())

    @property
    def saved(self) -> float:
        """How much sooner, on average, it reaches the score that the baseline has by then."""
        return fmean(map(self._sooner, self.comparisons.values()))

    @property
    def saves_more_than_shown(self) -> bool:
        """Whether it begins above that score somewhere, so that the saving is a floor."""
        return any(
            _fair_curve(each)[0] > self._usual_score(each) for each in self.comparisons.values()
        )

    @property
    def seconds(self) -> list[float]:
        """Its measured times up to this number of labels, one for each data set that has one."""
        times = (self._read_off(each.row.seconds, each) for each in self.comparisons.values())
        return [seconds for seconds in times if not math.isnan(seconds)]

    def datasets_where(self, verdict: str) -> list[str]:
        """Return the data sets whose tables give it this verdict, which is for the whole curve."""
        return [name for name, each in self.comparisons.items() if each.verdict == verdict]

    @property
    def wins_over_the_curve(self) -> bool:
        return len(self.datasets_where("better")) > len(self.datasets_where("worse"))

    @property
    def wins_at_this_budget(self) -> bool:
        """Whether it is clearly ahead of the baseline more often than behind, with these labels."""
        balance = 0.0
        for each in self.comparisons.values():
            tests = each.at_budget[np.abs(np.array(each.table.budgets) - self.labels).argmin()]
            # A placebo is only tested over the whole curve.
            if each.is_tested and tests.p_holm < ALPHA and not each.must_beat_placebo:
                balance += np.sign(tests.chosen.delta)
        return balance > 0

    def lead_over(self, other: "Candidate") -> float:
        """Return its mean lead on the data sets that both ran on, or NaN if there are none."""
        shared = self.scores.keys() & other.scores.keys()
        return fmean(self.scores[d] - other.scores[d] for d in shared) if shared else math.nan

    def by_seed(self, dataset: str) -> Floats:
        comparison = self.comparisons[dataset]
        return np.array([self._read_off(curve, comparison) for curve in comparison.row.curves])

    def _read_off(self, curve: Floats, comparison: Comparison) -> float:
        return float(np.interp(self.labels, comparison.table.budgets, curve))

    def _usual_score(self, comparison: Comparison) -> float:
        return self._read_off(_baseline(comparison).curves.mean(axis=0), comparison)

    def _sooner(self, comparison: Comparison) -> float:
        budgets = np.array(comparison.table.budgets)
        curves = np.array([_baseline(comparison).curves.mean(axis=0), _fair_curve(comparison)])
        costs = cost_to_reach(budgets, curves, np.full(2, self._usual_score(comparison)))
        usual, own = np.nan_to_num(costs, nan=budgets[-1])
        return float(usual - own)


@dataclass(frozen=True, eq=False)
class ModelOffer:
    """The arms of one model and protocol that ran on all of its data sets, the best one first."""

    ranking: Ranking
    candidates: list[Candidate]
    left_out: list[str]
    """The other arms, which lack some of those data sets or are short of seeds."""
    repeats: dict[str, str]
    """The data sets that do not count, each with the one whose texts it shares."""

    @property
    def model(self) -> str:
        return self.ranking.first.setting.learner

    @cached_property
    def advised(self) -> Candidate:
        """The best arm that is shown to beat the baseline, or else the baseline."""
        return next(
            each
            for each in self.candidates
            if each.ranked.is_baseline or each.wins_over_the_curve or each.wins_at_this_budget
        )

    @property
    def baseline(self) -> Candidate:
        return next(each for each in self.candidates if each.ranked.is_baseline)

    @property
    def datasets(self) -> list[str]:
        return list(self.baseline.comparisons)


class Reversal(NamedTuple):
    """A data set on which another model's advised arm is clearly ahead of the leader's."""

    dataset: str
    offer: ModelOffer
    lead: float


@dataclass(frozen=True, eq=False)
class Advice:
    """What the records say for one range of classes and one number of labels."""

    labels: float
    offers: list[ModelOffer]
    """One for each model. The leader comes first."""

    @property
    def leader(self) -> ModelOffer:
        return self.offers[0]

    @property
    def tables(self) -> dict[str, ResultTable]:
        """A table for each data set that any of the models ran on: the leader's, if it has one."""
        pairs = (pair for offer in self.offers[::-1] for pair in offer.advised.comparisons.items())
        return dict(sorted({name: each.table for name, each in pairs}.items()))

    @property
    def reversals(self) -> Iterator[Reversal]:
        leader = self.leader.advised
        for dataset, comparison in leader.comparisons.items():
            for offer in (each for each in self.offers[1:] if dataset in each.datasets):
                lead = offer.advised.scores[dataset] - leader.scores[dataset]
                p = welch(offer.advised.by_seed(dataset), leader.by_seed(dataset)).p
                if lead > comparison.table.protocol.negligible and p < ALPHA:
                    yield Reversal(dataset, offer, lead)


def advice_by_classes(rankings: Sequence[Ranking]) -> dict[tuple[float, float], list[Advice]]:
    """For each range of classes that has data sets, give advice at each budget that was scored."""
    guides = _guides(rankings)
    found: dict[tuple[float, float], list[Advice]] = {}
    for fewest, most in CLASS_RANGES:
        alike = {
            ranking: {n: t for n, t in tables.items() if fewest <= t.data.classes <= most}
            for ranking, tables in guides.items()
        }
        budgets = {cost for tables in alike.values() for t in tables.values() for cost in t.budgets}
        if stops := sorted(budgets - {0}, reverse=True):
            stops = stops[:: math.ceil(len(stops) / _MOST_BUDGETS)]
            found[fewest, most] = [_advice(alike, labels) for labels in stops[::-1]]
    return found


def _guides(rankings: Sequence[Ranking]) -> dict[Ranking, dict[str, ResultTable]]:
    """Return the tables that can guide a choice of labels, all on one metric."""

    def is_guide(table: ResultTable) -> bool:
        is_main = table.metric == (table.view.metric or table.protocol.metrics[0])
        has_curve = table.protocol.unit == "labels" and len(table.budgets) > 1
        return is_main and has_curve and bool(table.baseline and table.baseline.samples)

    usable = [table for ranking in rankings for table in ranking.tables.values() if is_guide(table)]
    # A labeller who errs sets another task, whose scores do not compare.
    usual = [table for table in usable if not table.setting.besides_model] or usable
    metrics = Counter(table.metric for table in usual)
    kept = {table for table in usual if table.metric == metrics.most_common(1)[0][0]}
    return {r: {name: table for name, table in r.tables.items() if table in kept} for r in rankings}


def _advice(alike: Mapping[Ranking, Mapping[str, ResultTable]], labels: float) -> Advice:
    by_model = defaultdict(list)
    for ranking, tables in alike.items():
        covering = {n: t for n, t in tables.items() if t.budgets[0] <= labels <= t.budgets[-1]}
        if covering:
            by_model[ranking.first.setting.learner].append(_offer(ranking, covering, labels))

    def preference(offer: ModelOffer) -> tuple[int, float]:
        """Of equally wide protocols, the one that starts earliest lets samplers do the most."""
        return len(offer.datasets), -offer.ranking.first.budgets[0]

    offers = [max(each, key=preference) for each in by_model.values()]
    datasets = {name for offer in offers for name in offer.datasets}
    widest = max(offers, key=lambda offer: (len(offer.datasets), offer.advised.score))

    def merit(offer: ModelOffer) -> tuple[bool, float]:
        """A model can lead only if it ran on most of the data sets, or on as many as any did."""
        can_lead = len(offer.datasets) >= min(len(datasets) // 2 + 1, len(widest.datasets))
        return can_lead, np.nan_to_num(offer.advised.lead_over(widest.advised), nan=-np.inf)

    return Advice(labels, sorted(offers, key=merit, reverse=True))


def _offer(ranking: Ranking, tables: Mapping[str, ResultTable], labels: float) -> ModelOffer:
    datasets, candidates, left_out = _datasets_to_compare_on(ranking, tables), [], []
    for ranked in (each for each in ranking.arms if each.is_baseline or not each.is_control):
        ran = {name: ranked.comparisons[name] for name in datasets if name in ranked.comparisons}
        is_short = any(each.table.is_short_of_seeds(each.row) for each in ran.values())
        if len(ran) == len(datasets) and (ranked.is_baseline or not is_short):
            candidates.append(Candidate(ranked, ran, labels))
        elif ran:
            left_out.append(ranked.label)
    candidates.sort(key=lambda c: (-round(c.score, 9), nearest_baseline_first(c.ranked.arm)))
    return ModelOffer(ranking, candidates, left_out, repeated_datasets(tables))


def _datasets_to_compare_on(ranking: Ranking, tables: Mapping[str, ResultTable]) -> list[str]:
    # A data set on which only the baseline ran would leave out every other arm.
    tables = {name: table for name, table in tables.items() if table.methods[1:]} or tables
    distinct = tables.keys() - repeated_datasets(tables).keys()
    # Data sets may have run different versions of the baseline.
    versions = (distinct & each.comparisons.keys() for each in ranking.arms if each.is_baseline)
    widest = max(versions, key=len)
    return sorted(widest)


def _baseline(comparison: Comparison) -> ResultRow:
    assert comparison.other is not None
    return comparison.other


def _fair_curve(comparison: Comparison) -> Floats:
    return comparison.row.fair_curve(comparison.other)
