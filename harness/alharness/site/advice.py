"""What to use, worked out from whatever records there are. docs/report.md gives the rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean

from alharness.analysis.across_datasets import FEWEST_DATASETS, across_datasets
from alharness.analysis.comparisons import Comparison
from alharness.analysis.ranking import RankedArm, Ranking, ranking_of
from alharness.analysis.table import ResultTable, nearest_baseline_first
from alharness.notices import counted, listed

FEW_CLASSES = 10
FEW_LABELS = 600


@dataclass(frozen=True)
class Situation:
    """What a visitor knows before choosing: the number of classes, and the budget."""

    has_few_classes: bool
    has_few_labels: bool

    @classmethod
    def of(cls, table: ResultTable) -> "Situation | None":
        """Return the table's situation, or None if it is no guide to choosing labels."""
        protocol = table.protocol
        is_main_metric = table.metric == (table.view.metric or protocol.metrics[0])
        if protocol.unit != "labels" or len(table.budgets) == 1 or not is_main_metric:
            return None
        classes = table.rows[0].arm.dataset.classes
        return cls(classes <= FEW_CLASSES, table.budgets[-1] <= FEW_LABELS)

    def __str__(self) -> str:
        def bound(is_few: bool, most: int) -> str:
            return f"{'up to' if is_few else 'more than'} {most}"

        classes = bound(self.has_few_classes, FEW_CLASSES)
        return f"{classes} classes and {bound(self.has_few_labels, FEW_LABELS)} labels"


@dataclass(frozen=True, eq=False)
class Recommendation:
    """The arm to use in one situation, for one model and protocol, and the evidence for it."""

    ranking: Ranking
    everywhere: Ranking
    """The same arms, on the data sets of every situation."""

    @cached_property
    def tried(self) -> list[RankedArm]:
        return [ranked for ranked in self.ranking.arms if not ranked.is_control and _tests(ranked)]

    @cached_property
    def choice(self) -> RankedArm | None:
        """The simplest of the winners that gain about the most, or None to keep the baseline."""
        winners = [p for p in self.tried if len(_tests(p, "better")) > len(_tests(p, "worse"))]
        winners = [ranked for ranked in winners if not _tests(ranked, "worse")] or winners
        if not winners:
            return None
        enough = max(map(self._gain, winners)) - self.ranking.first.protocol.negligible
        near_the_top = (ranked for ranked in winners if self._gain(ranked) >= enough)
        return min(
            near_the_top,
            key=lambda ranked: (nearest_baseline_first(ranked.arm)[0], -self._gain(ranked)),
        )

    @property
    def wins(self) -> dict[str, Comparison]:
        return _tests(self.choice, "better") if self.choice else {}

    @property
    def labels(self) -> str:
        budgets = [cost for table in self.ranking.tables.values() for cost in table.budgets]
        return f"{min(budgets):,.0f} to {max(budgets):,.0f} labels"

    @property
    def evidence(self) -> str:
        baseline = self.ranking.first.baseline_label
        if not self.tried:
            return f"No arm has run beside {baseline} with enough seeds for a test."
        if self.choice is None:
            datasets = sorted({name for ranked in self.tried for name in _tests(ranked)})
            return (
                f"Of {counted(len(self.tried), 'arm')} tried on {listed(datasets, 'and')}, none "
                "beat it more often than it lost. More seeds may yet show a small gain."
            )
        tested, lost = list(_tests(self.choice)), list(_tests(self.choice, "worse"))
        if len(tested) == 1:
            return f"It beat {baseline} on {tested[0]}, the only such data set that it ran on."
        return (
            f"It beat {baseline} on {len(self.wins)} of the {len(tested)} such data sets that it "
            f"ran on, and lost on {listed(lost, 'and') or 'none'}."
        )

    @property
    def saving(self) -> str:
        assert self.choice is not None
        shares = [share_saved(win)[0] for win in self.wins.values()]
        least, most = f"{min(shares):.0%}", f"{max(shares):.0%}"
        if most == "0%":
            return "It leads early on, but saves no labels by the end of the budget."
        amount = most if least == most else f"{least} to {most}"
        if not (others := len(_tests(self.choice)) - len(shares)):
            return f"It saved {amount} of the labels."
        mean = fmean([*shares, *[0] * others])
        return f"Where it won, it saved {amount} of the labels. Over all, that averages {mean:.0%}."

    @property
    def confidence(self) -> str:
        return self._generality[0]

    @property
    def certainty(self) -> str:
        sentences = [": ".join(self._generality)]
        if len(self.tried) > 1:
            sentences.append(f"It was picked from {len(self.tried)} arms, so expect a little less.")
        if self.ranking.first.protocol.has_fixed_split:
            sentences.append("All seeds shared one split, whose luck is part of the result.")
        return " ".join(sentences)

    def areas(self) -> dict[str, float]:
        """Return the AULC of the recommended arm on each data set."""
        ranked = self.choice or next((p for p in self.ranking.arms if p.is_baseline), None)
        comparisons = ranked.comparisons if ranked else {}
        return {name: each.row.aulc for name, each in comparisons.items()}

    @cached_property
    def _generality(self) -> tuple[str, str]:
        """How sure the choice is, and why."""
        assert self.choice is not None
        count, everywhere = len(_tests(self.choice)), self._better_in_general(self.everywhere)
        if self._better_in_general(self.ranking):
            return "High", f"a test across these {count} data sets finds it better."
        if everywhere:
            return "Moderate", (
                f"a test finds it better across {everywhere} data sets with any number of classes, "
                f"but not across these {count} alone."
            )
        if count < FEWEST_DATASETS:
            return "Low", f"{counted(count, 'data set')} cannot show what holds on yours."
        level = "Moderate" if 2 * len(self.wins) > count else "Low"
        return level, "a test across data sets does not show that it is better in general."

    def _better_in_general(self, ranking: Ranking) -> int:
        """Count the data sets in the test that finds the choice better, or return 0."""
        rows = {comparison.row for comparison in self.wins.values()}
        for overall in across_datasets(ranking):
            ran = (each.row for each in overall.ranked.comparisons.values())
            if overall.verdict == "better" and not rows.isdisjoint(ran):
                return len(overall.datasets)
        return 0

    def _gain(self, ranked: RankedArm) -> float:
        """Return the arm's mean Δ AULC. A data set that it skipped counts as no gain."""
        deltas = [comparison.area.chosen.delta for comparison in _tests(ranked).values()]
        return sum(deltas) / len(self.ranking.tables)


@dataclass(frozen=True)
class SituationAdvice:
    """All the recommendations for one situation."""

    situation: Situation
    advice: list[Recommendation]
    """The two with the most runs behind them come first, and of those the higher-scoring one."""
    which_model: str = ""


def answers(rankings: Sequence[Ranking]) -> Iterator[SituationAdvice]:
    for situation in (Situation(*few) for few in product((True, False), repeat=2)):
        advice = [
            Recommendation(ranking_of(tables), ranking)
            for ranking in rankings
            if (
                tables := {
                    name: each
                    for name, each in ranking.tables.items()
                    if Situation.of(each) == situation
                }
            )
        ]
        advice.sort(key=lambda each: -sum(len(_tests(ranked)) for ranked in each.tried))
        yield _answer(situation, advice)


def share_saved(comparison: Comparison) -> tuple[float, float, float]:
    """Return the share of the budget that an arm saved, if any, and its 95% interval."""
    saved, budget = comparison.saved, comparison.table.budgets[-1]
    return saved.cost / budget if saved.cost > 0 else 0, saved.low / budget, saved.high / budget


def _answer(situation: Situation, advice: list[Recommendation]) -> SituationAdvice:
    leading = advice[:2]
    settings = [each.ranking.first.setting for each in leading]
    differ_in_model = len({setting.model for setting in settings}) == 2
    if not differ_in_model or len({(s.protocol, s.besides_model) for s in settings}) > 1:
        return SituationAdvice(situation, advice)
    if not (shared := leading[0].areas().keys() & leading[1].areas().keys()):
        return SituationAdvice(situation, advice)
    means = {each: fmean(each.areas()[name] for name in shared) for each in leading}
    ahead, behind = sorted(leading, key=lambda each: -means[each])
    which_model = (
        f"First choose the model. With the advice below, {ahead.ranking.first.setting.model} has a "
        f"mean score of {means[ahead]:.3f} and {behind.ranking.first.setting.model} of "
        f"{means[behind]:.3f}, on the {counted(len(shared), 'data set')} that both ran on."
    )
    return SituationAdvice(situation, [ahead, behind, *advice[2:]], which_model)


def _tests(ranked: RankedArm, verdict: str | None = None) -> dict[str, Comparison]:
    """Return, by data set, the comparisons that had enough seeds and, if given, this verdict."""
    return {
        name: each
        for name, each in ranked.counted.items()
        if each.is_tested
        and not each.table.is_short_of_seeds(each.row)
        and verdict in (None, each.verdict)
    }
