"""What the chooser shows for one number of classes and of labels."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from alharness.analysis.across_datasets import OverallTest
from alharness.analysis.advice import Advice, Candidate, ModelOffer
from alharness.analysis.ranking import RankedArm
from alharness.notices import counted, listed, listed_arms
from alharness.render.tables import duration, p_cell

_ARMS_PER_MODEL = 2


@dataclass(frozen=True)
class ChooserAnswer:
    """Puts one piece of advice into words and cells."""

    advice: Advice
    overalls: Mapping[RankedArm, OverallTest]
    models: list[str]
    """All the models that the chooser knows, whether or not they ran here."""
    at_other_budgets: Sequence[Advice]

    @property
    def advised(self) -> Candidate:
        return self.advice.leader.advised

    @property
    def rows(self) -> Iterator[tuple[ModelOffer, list[Candidate]]]:
        """Each model's advised arm and, on the leader's data sets, its best and its baseline."""
        for offer in self.advice.offers:
            shown = {offer.advised}
            if set(offer.datasets) >= set(self.advice.leader.datasets):
                shown |= {*offer.candidates[:_ARMS_PER_MODEL], offer.baseline}
            yield offer, [each for each in offer.candidates if each in shown]

    @property
    def certainty(self) -> Iterator[str]:
        """Say how sure the advice is, by the verdicts that the tables give."""
        offer, advised = self.advice.leader, self.advised
        baseline, highest = offer.baseline.ranked.label, offer.candidates[0]
        if advised is not offer.baseline:
            yield f"Over the whole curve, {advised.ranked.label} {_record(advised, baseline)}."
            if not advised.wins_over_the_curve:
                yield "With this many labels, it is clearly ahead."
            yield from self._in_general()
            if (rivals := len(offer.candidates) - 1) > 1:
                yield f"It was picked from {rivals} arms, so expect a little less."
        if highest is not advised:
            yield f"{highest.ranked.label} scores higher, but it {_record(highest, baseline)}."
        elif advised is offer.baseline and offer.candidates[1:]:
            yield f"Of the {len(offer.candidates)} arms that are compared, it scores highest."
        if any(each.table.seeds_mark(each.row) for each in advised.comparisons.values()):
            yield "It has fewer seeds, so its score is the baseline's plus its lead on those."
        if offer.ranking.first.protocol.has_fixed_split:
            yield "All seeds shared one split, whose luck is part of the result."

    def _in_general(self) -> Iterator[str]:
        overall = self.overalls[self.advised.ranked]
        if not math.isnan(overall.p_holm):
            finds = "finds" if overall.verdict == "better" else "does not show"
            count = len(overall.datasets)
            yield f"A test across {count} data sets {finds} that it is better in general."

    @property
    def reversals(self) -> list[str]:
        rivals = defaultdict(list)
        for dataset, offer, lead in self.advice.reversals:
            rivals[dataset].append(f"{offer.model} by {lead:.2f}")
        leader = self.advice.leader.model
        return [f"On {d}, {leader} trails {listed(each, 'and')}." for d, each in rivals.items()]

    @property
    def untried(self) -> Iterator[str]:
        """Say which models and arms did not run on these data sets with this many labels."""
        offers = self.advice.offers
        if absent := [name for name in self.models if all(o.model != name for o in offers)]:
            yield f"{listed(absent, 'and')} did not run on such data with this many labels."
        lacking = defaultdict(list)
        for offer in offers:
            if names := [name for name in self.advice.tables if name not in offer.datasets]:
                lacking[listed(names, "and")].append(offer.model)
        for datasets, models in lacking.items():
            yield f"The figures for {listed(models, 'and')} lack {datasets}."
        leader = self.advice.leader
        for name, first in leader.repeats.items():
            yield f"{name} does not count, since it shares its texts with {first}."
        if leader.left_out:
            arms = listed_arms(leader.left_out, "and")
            yield f"With {leader.model}, seeds or data sets are lacking for {arms}."
        known = {*leader.left_out, *(each.ranked.label for each in leader.candidates)}
        leaders = (each.leader for each in self.at_other_budgets)
        elsewhere = {each.advised.ranked.label for each in leaders if each.model == leader.model}
        if absent := sorted(elsewhere - known):
            yield f"Advised at other budgets, but not run with this one: {listed(absent, 'and')}."

    @cached_property
    def ticks(self) -> list[float]:
        """The scores that the chart's axis names. The first and the last are its ends."""
        drawn = (each for offer in self.advice.offers for each in (offer.advised, offer.baseline))
        scores = [score for candidate in drawn for score in candidate.scores.values()]
        spread = max(max(scores) - min(scores), 0.01)
        power = 10 ** math.floor(math.log10(spread / 5))
        step = next(power * factor for factor in (1, 2, 5, 10) if 5 * power * factor >= spread)
        lowest, highest = math.floor(min(scores) / step), math.floor(max(scores) / step) + 1
        return [round(step * index, 9) for index in range(lowest, highest + 1)]

    def percent(self, score: float) -> str:
        """Return a score's position along that axis."""
        return f"{5 + 90 * (score - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.1f}%"


def saving_cell(candidate: Candidate) -> str:
    if candidate.ranked.is_baseline:
        return ""
    if candidate.saved < 0.5:
        return "too early to tell" if candidate.saves_more_than_shown else "none"
    return f"{'≥ ' if candidate.saves_more_than_shown else ''}{candidate.saved:,.0f}"


def time_cell(candidate: Candidate) -> str:
    """Write the range of its times, which grow with a data set's size and its texts' length."""
    if not (times := candidate.seconds):
        return ""
    ends = dict.fromkeys(map(duration, (min(times), max(times))))
    return " to ".join(end.replace(" ", "\N{NO-BREAK SPACE}") for end in ends)


def _record(candidate: Candidate, baseline: str) -> str:
    """Say how an arm fared against the baseline on its data sets, as a sentence's predicate."""
    wins, losses = map(candidate.datasets_where, ("better", "worse"))
    if len(candidate.comparisons) > 1:
        return (
            f"beats {baseline} on {len(wins)} of these {len(candidate.comparisons)} data sets, and "
            f"loses on {listed(losses, 'and') or 'none'}"
        )
    [(dataset, comparison)] = candidate.comparisons.items()
    standing = {"better": "beats", "worse": "loses to", "equivalent": "is equivalent to"}
    said = f"{standing.get(comparison.verdict, 'is not shown to beat')} {baseline} on {dataset}"
    seeds = counted(len(comparison.row.samples), comparison.table.samples_are[:-1])
    p = p_cell(comparison.area.p_holm)
    return f"{said} (p Holm {p}, with {seeds})" if p else f"{said}, since there is no test"
