"""What a leaderboard says in words: its caveats and its verdict."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from alharness.analysis.contests import Contender, Contest
from alharness.analysis.ranking import Ranking, repeated_datasets
from alharness.analysis.standings import Comparison, winner
from alharness.analysis.statistics import POWER
from alharness.notices import counted, listed, listed_arms

LOW_YIELD = 0.25
"""An augmenter that varies a smaller share of the texts than this is remarked on."""

TEST_NAMES = {"welch": "Welch's test", "paired": "the paired t-test"}

_FEW_ARMS = 3

SENSITIVITY = (
    "Where there is no evidence: the Δ AULC that these seeds could have detected, and the seeds "
    f"per arm that would settle the one observed, if it is real. Both at {POWER:.0%} power."
)


def ranking_rule(ranking: Ranking) -> str:
    tally = "Wins, ties (equivalent, or no evidence) and losses are against the baseline."
    if not ranking.ranked_on:
        return f"{tally} Too few arms share their data sets to be ranked."
    rule = f"{tally} Ranks are by AULC on {listed(ranking.ranked_on, 'and')}."
    if any(math.isnan(place.mean_rank) for place in ranking.places):
        rule += " A placebo has no rank, nor has an arm that lacks one of those, or its seeds."
    return rule


def caveats_across(ranking: Ranking) -> Iterator[str]:
    for name, first in repeated_datasets(ranking.contests).items():
        yield f"{name} shares its texts with {first}, so an arm that ran on both counts on {first}."
    lacking = [
        place.label
        for place in ranking.places
        if any(each.contest.lacks_placebo(each.contender) for each in place.comparisons.values())
    ]
    if lacking:
        yield _without_placebo(lacking)


def caveats(contest: Contest) -> Iterator[str]:
    if contest.metric == "f1_remainder":
        yield (
            "f1_remainder is scored on the texts left in the pool, from which a sampler removes "
            "the hard ones. It flatters samplers: trust the held-out f1."
        )
    for contender in contest.contenders:
        if not contender.samples:
            yield f"No run of {contender.arm.label} has finished."
        elif missing := contender.runs.missing_seeds:
            seeds = f"seed{'s' * (len(missing) > 1)} {', '.join(map(str, missing))}"
            yield f"{contender.arm.label} lacks {seeds}."
        if contender.samples and contest.is_short_of_seeds(contender):
            seeds = counted(len(contender.samples), contest.samples_are.removesuffix("s"))
            yield f"{contender.arm.label} has only {seeds}, so it is listed last."
        if len(collapsed := contender.collapsed_runs.nonzero()[0]):
            first, last = (contest.protocol.spell(contest.budgets[i]) for i in collapsed[[0, -1]])
            where = f"at {first}" if first == last else f"between {first} and {last}"
            runs = counted(int(contender.collapsed_runs.max()), "run")
            runs = runs if first == last else f"up to {runs}"
            yield f"{contender.arm.label} predicted a single class {where}, in {runs}."
        for ending in sorted(contender.runs.sheet.endings - {"budget"}):
            supply = "the pool" if ending == "pool" else "the generated examples"
            yield f"{contender.arm.label} used up {supply}, and its last score is carried forward."
    yield from filter(None, map(_low_yield, contest.contenders))
    if lacking := [each.arm.label for each in contest.contenders if contest.lacks_placebo(each)]:
        yield _without_placebo(lacking)


def verdict(contest: Contest, comparisons: Sequence[Comparison]) -> str:
    baseline = contest.baseline
    rivals = [each for each in _without_placebos(comparisons) if each.contender is not baseline]
    if not rivals:
        return "Only the baseline has run: add a --sampler, --augmenter or --policy to compare."
    if baseline is None:
        return f"No verdict: the baseline, {contest.baseline_label}, has not run."
    if contest.over_restarts:
        return (
            "No verdict: these tests are over one seed's restarts, so they measure only the noise "
            "of initialisation. Use --seeds for a verdict."
        )
    tested = [comparison for comparison in rivals if not math.isnan(comparison.area.p_holm)]
    idle = [comparison for comparison in rivals if comparison.had_nothing_to_choose]
    if idle and not tested:
        return f"No verdict: {_nothing_to_choose(contest, idle)}"
    if not tested:
        return "No verdict: a test needs at least two seeds of each arm, with scores that vary."
    name = baseline.arm.label
    padded = [each for each in tested if each.unless_placebo and each.verdict != "equivalent"]
    better, worse, equivalent, unclear = (
        [each for each in tested if each.verdict == word and each not in padded]
        for word in ("better", "worse", "equivalent", "no evidence")
    )
    better.sort(key=lambda each: each.contender.is_control)
    best, also_better = better[:_FEW_ARMS], better[_FEW_ARMS:]
    sentences = [f"{m.contender.arm.label} is better than {name}{_saving(m)}." for m in best]
    if also_better:
        sentences.append(f"{_subject(also_better, other=True)} also better.")
    if worse:
        sentences.append(f"{_subject(worse)} worse than {name}.")
    if equivalent:
        bound = contest.protocol.negligible
        sentences.append(f"{_subject(equivalent)} equivalent to {name}, within ±{bound:g}.")
    if padded:
        sentences.append(_owed_to_placebo(contest, padded, name))
    if unclear:
        which = _listed(unclear, "or", other=bool(sentences))
        sentences.append(f"There is no evidence that {which} differs from {name}.")
    if idle:
        sentences.append(f"There is no verdict where {_nothing_to_choose(contest, idle)}")
    if untested := [e for e in rivals if e not in tested + idle and e.contender.samples]:
        sentences.append(f"Too few differing seeds to test {_listed(untested, 'or')}.")
    said = re.sub("^(There is|More rows) ", lambda start: start[0].lower(), " ".join(sentences))
    return f"Verdict: {contest.scope.capitalize()}, {said}"


def headline(contest: Contest, comparisons: Sequence[Comparison]) -> str:
    """The verdict in short, for beside a table."""
    methods = _without_placebos(comparisons)
    tested = [comparison for comparison in methods if not math.isnan(comparison.area.p_holm)]
    if len(tested) <= _FEW_ARMS or contest.over_restarts or contest.baseline is None:
        return verdict(contest, comparisons).removeprefix("Verdict: ")
    counts = Counter(comparison.verdict for comparison in tested)
    tally = (
        f"Against {contest.baseline.arm.label}, {contest.scope}: {counts['better']} better, "
        f"{counts['worse']} worse, {counts['equivalent']} equivalent, and no evidence for "
        f"{counts['no evidence']}."
    )
    if untested := sum(comparison.verdict == "no verdict" for comparison in methods):
        tally += f" There is no verdict for {counted(untested, 'arm')}."
    best = winner(comparisons)
    return f"{tally} {best.contender.arm.label} leads{_saving(best)}." if best else tally


def _without_placebos(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """An augmenter's placebo is there to test that augmenter, and gets no sentence of its own."""
    return [comparison for comparison in comparisons if not comparison.contender.arm.copies]


def _owed_to_placebo(contest: Contest, padded: Sequence[Comparison], name: str) -> str:
    """Why these arms get no credit for their gap to the baseline."""
    gap = f"the gap between {name} and {_listed(padded, 'or')}"
    if padded[0].contender.arm.model.ignores_weights:
        return (
            f"More rows alone may explain {gap}: {contest.setting.model} ignores weights, so an "
            "augmenter must also beat exact copies."
        )
    return (
        f"There is no evidence that the augmenter's texts cause {gap}: an augmenter must also beat "
        "its placebo, which adds the same labels with empty texts."
    )


def _without_placebo(labels: Sequence[str]) -> str:
    return (
        f"No placebo has run for {listed_arms(labels, 'or')}, so a gain may come from adding rows "
        "and not from what they say. Run bench again to add it."
    )


def _nothing_to_choose(contest: Contest, idle: Sequence[Comparison]) -> str:
    contender = idle[0].contender
    start, pool = contender.runs.sheet.start, contender.arm.dataset.pool
    if start == pool:
        cause = f"the starting set takes the whole pool of {pool:,} texts"
    elif contest.budgets[-1] <= start:
        cause = f"the starting set of {start:,} texts takes the whole budget"
    else:
        cause = f"the first score after the starting set has the whole pool of {pool:,} texts"
    return (
        f"{_listed(idle, 'and')} had nothing to choose, since {cause}. "
        "Use more texts, or smaller steps, as with --set start=10% --set batch=5%."
    )


def _saving(comparison: Comparison) -> str:
    saved = comparison.saved
    if not saved.cost >= 0.5:
        return " over the curve, though it saves nothing at the end"
    protocol = comparison.contender.arm.protocol
    share, low, high = (cost / protocol.budgets[-1] for cost in (saved.cost, saved.low, saved.high))
    return (
        f": it reaches the baseline's final score {protocol.spell(saved.cost)} sooner "
        f"({share:.0%} saved; 95% interval {low:z.0%} to {high:z.0%})"
    )


def _subject(comparisons: Sequence[Comparison], *, other: bool = False) -> str:
    return f"{_listed(comparisons, 'and', other=other)} {'are' if comparisons[1:] else 'is'}"


def _listed(comparisons: Sequence[Comparison], conjunction: str, *, other: bool = False) -> str:
    labels = [comparison.contender.arm.label for comparison in comparisons]
    return listed_arms(labels, conjunction, other=other)


def _low_yield(contender: Contender) -> str | None:
    augmenter = contender.arm.augmenter.label
    is_usual = augmenter == contender.arm.protocol.baseline["augmenter"]
    is_inert = contender.arm.copies or contender.arm.augmenter.is_placebo
    if not contender.samples or is_usual or is_inert or contender.runs.sheet.has_extra:
        return None
    share = contender.runs.sheet.varied_share
    if share >= LOW_YIELD:
        return None
    return (
        f"In {contender.arm.label}, only {share:.0%} of the texts got a variant, so this says "
        f"little about {augmenter}. Is it made for their language?"
    )
