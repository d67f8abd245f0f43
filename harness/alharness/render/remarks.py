"""What a leaderboard says in words: its caveats and its verdict."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from alharness.analysis.across_datasets import FEWEST_DATASETS, OverallTest
from alharness.analysis.comparisons import Comparison, Verdict
from alharness.analysis.ranking import Ranking, repeated_datasets
from alharness.analysis.row import ResultRow
from alharness.analysis.statistics import POWER
from alharness.analysis.sweeps import Sweep
from alharness.analysis.table import NEAR_CEILING, ResultTable
from alharness.notices import counted, listed, listed_arms

LOW_YIELD = 0.25
"""An augmenter that varies a smaller share of the texts than this is remarked on."""

TEST_NAMES = {"welch": "Welch's test", "paired": "the paired t-test"}

_FEW_ARMS = 3

SENSITIVITY = (
    "Where there is no evidence: the Δ AULC that these seeds could have detected, and the seeds "
    f"per arm that would settle the one observed, if it is real. Both at {POWER:.0%} power."
)


ACROSS_RULE = (
    "Δ AULC is the mean over the data sets of an arm's difference from the baseline, and each data "
    f"set counts once in its test, which takes at least {FEWEST_DATASETS}. That is Wilcoxon's "
    "signed-rank test where there are enough for it to find anything, and else the t-test."
)

NEAR_CEILING_HEADER = f"to {NEAR_CEILING:.0%}"


def scope(table: ResultTable) -> str:
    """Say how far a verdict of this table holds."""
    return "on this split" if table.protocol.has_fixed_split else "on this data set"


def ceiling_remark(table: ResultTable) -> str:
    """Give the ceiling's score, and explain the column that refers to it."""
    assert table.ceiling is not None
    score, runs = table.ceiling_score, table.ceiling.runs
    lacking = f" (without {len(runs.missing_seeds)} of its seeds)" if runs.missing_seeds else ""
    return (
        f"The ceiling, {table.setting.model} trained on all {runs.arm.dataset.pool:,} texts of "
        f'the pool, scores {score:.3f}{lacking}. "{NEAR_CEILING_HEADER}" gives the '
        f"{table.protocol.unit} with which an arm's mean reaches {NEAR_CEILING:.0%} of that, "
        f"{NEAR_CEILING * score:.3f}."
    )


def sweep_remark(sweep: Sweep) -> str:
    """Name the best arm of a sweep, and warn that choosing it has flattered it."""
    rows = [point.comparison.row for _, line in sweep.lines for point in line]
    best = max(rows, key=lambda row: row.aulc)
    return (
        f"Of these {len(rows)} arms, {best.arm.label} has the largest AULC. The best of a sweep is "
        "flattered by having been chosen: part of its lead is luck, which its interval does not "
        "allow for. Run that value on other data sets before you report its gain."
    )


def ranking_rule(ranking: Ranking) -> str:
    tally = "Wins, ties (equivalent, or no evidence) and losses are against the baseline."
    if not ranking.ranked_on:
        return f"{tally} Too few arms share their data sets to be ranked."
    rule = f"{tally} Ranks are by AULC on {listed(ranking.ranked_on, 'and')}."
    if any(math.isnan(ranked.mean_rank) for ranked in ranking.arms):
        rule += " A placebo has no rank, nor has an arm that lacks one of those, or its seeds."
    return rule


def caveats_across(ranking: Ranking) -> Iterator[str]:
    for name, first in repeated_datasets(ranking.tables).items():
        yield f"{name} shares its texts with {first}, so an arm that ran on both counts on {first}."
    lacking = [
        ranked.label
        for ranked in ranking.arms
        if any(each.table.lacks_placebo(each.row) for each in ranked.comparisons.values())
    ]
    if lacking:
        yield _without_placebo(lacking)


def verdict_across(overalls: Sequence[OverallTest]) -> str:
    """Say in words what the tests across data sets found."""
    baseline = next((each.ranked.arm.label for each in overalls if each.ranked.is_baseline), None)
    if baseline is None:
        return "No verdict across data sets: the baseline has not run."
    if all(math.isnan(each.p_holm) for each in overalls):
        return (
            f"No verdict across data sets: it takes an arm that ran beside {baseline} on at least "
            f"{FEWEST_DATASETS}."
        )
    claims: dict[Verdict, str] = {
        "better": f"better than {baseline} in general",
        "worse": f"worse than {baseline} in general",
        "equivalent": f"equivalent to {baseline} on average",
    }
    sentences = [
        f"{listed_arms(labels, 'and')} {'are' if labels[1:] else 'is'} {claim}."
        for verdict, claim in claims.items()
        if (labels := _labels(overalls, verdict))
    ]
    if labels := _labels(overalls, "no evidence"):
        which = listed_arms(labels, "or", other=bool(sentences))
        sentences.append(f"There is no evidence that {which} differs from {baseline} in general.")
    return f"Verdict, across data sets: {' '.join(sentences) or 'none.'}"


def _labels(overalls: Sequence[OverallTest], verdict: Verdict) -> list[str]:
    return [each.ranked.label for each in overalls if each.verdict == verdict]


def caveats(table: ResultTable) -> Iterator[str]:
    """Yield a sentence for each thing that a reader must know before trusting the table."""
    if table.metric == "f1_remainder":
        yield (
            "f1_remainder is scored on the texts left in the pool, from which a sampler removes "
            "the hard ones. It flatters samplers: trust the held-out f1."
        )
    for row in table.rows:
        if not row.samples:
            yield f"No run of {row.arm.label} has finished."
        elif missing := row.runs.missing_seeds:
            seeds = f"{'seeds' if missing[1:] else 'seed'} {', '.join(map(str, missing))}"
            yield f"{row.arm.label} lacks {seeds}."
        if row.samples and table.is_short_of_seeds(row):
            seeds = counted(len(row.samples), table.samples_are.removesuffix("s"))
            yield f"{row.arm.label} has only {seeds}, so it is listed last."
        if len(collapsed := row.collapsed_runs.nonzero()[0]):
            first, last = (table.protocol.spell(table.budgets[i]) for i in collapsed[[0, -1]])
            where = f"at {first}" if first == last else f"between {first} and {last}"
            runs = counted(int(row.collapsed_runs.max()), "run")
            runs = runs if first == last else f"up to {runs}"
            yield f"{row.arm.label} predicted a single class {where}, in {runs}."
        for ending in sorted(row.runs.summary.endings - {"budget"}):
            supply = "the pool" if ending == "pool" else "the generated examples"
            yield f"{row.arm.label} used up {supply}, and its last score is carried forward."
    fewer = [table.marked(row) for row in table.rows if 0 < len(row.samples) < table.most_seeds]
    if fewer and not table.protocol.has_fixed_split:
        yield (
            f"With fewer seeds than others: {listed_arms(fewer, 'and')}. Two arms are compared on "
            "the seeds that both have, so go by Δ AULC, and not by their means."
        )
    if simulated := [row.arm.label for row in table.rows if row.has_simulated_assistant]:
        yield (
            f"In {listed_arms(simulated, 'and')}, the assistant is simulated from the true labels. "
            "Such an arm is listed last, and has no rank."
        )
    if share := max(row.runs.summary.abstained_share for row in table.rows):
        yield f"The labeller abstained on up to {share:.0%} of an arm's picks, which cost a label."
    yield from filter(None, map(_low_yield, table.rows))
    if lacking := [each.arm.label for each in table.rows if table.lacks_placebo(each)]:
        yield _without_placebo(lacking)


def verdict(table: ResultTable) -> str:
    """Say in words how each arm of the table compares with the baseline."""
    baseline = table.baseline
    others = [each for each in _without_placebos(table.comparisons) if each.row is not baseline]
    if not others:
        return "Only the baseline has run: add a --sampler, --augmenter or --policy to compare."
    if baseline is None:
        return f"No verdict: the baseline, {table.baseline_label}, has not run."
    if table.over_restarts:
        return (
            "No verdict: these tests are over one seed's restarts, so they measure only the noise "
            "of initialisation. Use --seeds for a verdict."
        )
    tested = [comparison for comparison in others if not math.isnan(comparison.area.p_holm)]
    idle = [comparison for comparison in others if comparison.had_nothing_to_choose]
    if idle and not tested:
        return f"No verdict: {_nothing_to_choose(table, idle)}"
    if not tested:
        return "No verdict: a test needs at least two seeds of each arm, with scores that vary."
    name = baseline.arm.label
    unproven = [each for each in tested if each.unless_placebo and each.verdict != "equivalent"]
    better, worse, equivalent, unclear = (
        [each for each in tested if each.verdict == word and each not in unproven]
        for word in ("better", "worse", "equivalent", "no evidence")
    )
    better.sort(key=lambda each: each.row.is_control)
    best, also_better = better[:_FEW_ARMS], better[_FEW_ARMS:]
    sentences = [f"{table.marked(each.row)} is better than {name}{_saving(each)}." for each in best]
    if also_better:
        sentences.append(f"{_subject(also_better, other=True)} also better.")
    if worse:
        sentences.append(f"{_subject(worse)} worse than {name}.")
    if equivalent:
        bound = table.protocol.negligible
        sentences.append(f"{_subject(equivalent)} equivalent to {name}, within ±{bound:g}.")
    if unproven:
        sentences.append(_owed_to_placebo(table, unproven, name))
    if unclear:
        which = _listed(unclear, "or", other=bool(sentences))
        sentences.append(f"There is no evidence that {which} differs from {name}.")
    if idle:
        sentences.append(f"There is no verdict where {_nothing_to_choose(table, idle)}")
    if untested := [e for e in others if e not in tested + idle and e.row.samples]:
        sentences.append(f"Too few differing seeds to test {_listed(untested, 'or')}.")
    said = re.sub("^(There is|More rows) ", lambda start: start[0].lower(), " ".join(sentences))
    return f"Verdict: {scope(table).capitalize()}, {said}"


def headline(table: ResultTable) -> str:
    """Give the verdict in short, for a page that also shows the table."""
    methods = _without_placebos(table.comparisons)
    tested = [comparison for comparison in methods if not math.isnan(comparison.area.p_holm)]
    if len(tested) <= _FEW_ARMS or table.over_restarts or table.baseline is None:
        return verdict(table).removeprefix("Verdict: ")
    counts = Counter(comparison.verdict for comparison in tested)
    tally = (
        f"Against {table.baseline.arm.label}, {scope(table)}: {counts['better']} better, "
        f"{counts['worse']} worse, {counts['equivalent']} equivalent, and no evidence for "
        f"{counts['no evidence']}."
    )
    if untested := sum(comparison.verdict == "no verdict" for comparison in methods):
        tally += f" There is no verdict for {counted(untested, 'arm')}."
    best = table.winner
    return f"{tally} {table.marked(best.row)} leads{_saving(best)}." if best else tally


def _without_placebos(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Leave out the placebos, which get no sentence of their own."""
    return [comparison for comparison in comparisons if not comparison.row.is_placebo]


def _owed_to_placebo(table: ResultTable, unproven: Sequence[Comparison], name: str) -> str:
    """Explain why these arms get no credit for their gap to the baseline."""
    gap = f"the gap between {name} and {_listed(unproven, 'or')}"
    if unproven[0].row.arm.model.ignores_weights:
        return (
            f"More rows alone may explain {gap}: {table.setting.model} ignores weights, so an "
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


def _nothing_to_choose(table: ResultTable, idle: Sequence[Comparison]) -> str:
    row = idle[0].row
    start, pool = row.runs.summary.start, row.arm.dataset.pool
    if start == pool:
        cause = f"the starting set takes the whole pool of {pool:,} texts"
    elif table.budgets[-1] <= start:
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
    protocol = comparison.row.arm.protocol
    share, low, high = (cost / protocol.budgets[-1] for cost in (saved.cost, saved.low, saved.high))
    if comparison.saves_more_than_shown:
        return (
            f": it begins above the baseline's final score, and so saves at least "
            f"{protocol.spell(saved.cost)} ({share:.0%})"
        )
    return (
        f": it reaches the baseline's final score {protocol.spell(saved.cost)} sooner "
        f"({share:.0%} saved; 95% interval {low:z.0%} to {high:z.0%})"
    )


def _subject(comparisons: Sequence[Comparison], *, other: bool = False) -> str:
    return f"{_listed(comparisons, 'and', other=other)} {'are' if comparisons[1:] else 'is'}"


def _listed(comparisons: Sequence[Comparison], conjunction: str, *, other: bool = False) -> str:
    labels = [comparison.table.marked(comparison.row) for comparison in comparisons]
    return listed_arms(labels, conjunction, other=other)


def _low_yield(row: ResultRow) -> str | None:
    augmenter = row.arm.augmenter.label
    is_usual = augmenter == row.arm.protocol.baseline["augmenter"]
    is_inert = row.is_placebo or row.arm.augmenter.is_placebo
    if not row.samples or is_usual or is_inert or row.runs.summary.has_extra:
        return None
    share = row.runs.summary.varied_share
    if share >= LOW_YIELD:
        return None
    return (
        f"In {row.arm.label}, only {share:.0%} of the texts got a variant, so this says "
        f"little about {augmenter}. Is it made for their language?"
    )
