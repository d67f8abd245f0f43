"""Lays a contest out as tables of text, for any renderer."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from alharness.analysis import ceiling
from alharness.analysis.contests import Contender, Contest
from alharness.analysis.ranking import Ranking
from alharness.analysis.standings import Comparison, against_baseline, all_pairs, summarise
from alharness.analysis.statistics import ALPHA, MOST_SEEDS, Difference
from alharness.render import remarks

_COLUMNS_PER_TABLE = 6


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    """Without one there is no grid, and the remarks are the whole text."""
    rows: list[list[str]]
    caption: str = ""
    remarks: list[str] = field(default_factory=list)
    text_columns: tuple[int, ...] = (0,)
    """The others hold numbers."""
    details: TextTable | None = None
    """A smaller table that stands between the rows and the remarks."""
    can_be_cut: bool = False
    """Whether print may set its columns as several tables, each of which repeats the first."""


def tables(contests: Sequence[Contest], pairs: bool) -> Iterator[TextTable]:
    alone: dict[tuple[str, ...], list[Contest]] = {}
    for contest in contests:
        if contest.contenders == [contest.baseline] and not (pairs or contest.ceiling):
            setting = contest.setting
            alone.setdefault((setting.dataset, setting.protocol, contest.metric), []).append(
                contest
            )
    merged = [group for group in alone.values() if len(group) > 1]
    for contest in contests:
        if pairs:
            yield from _by_budget(contest)
        if not any(contest in group for group in merged):
            yield contest_table(contest)
    yield from map(_models, merged)


def _models(contests: Sequence[Contest]) -> TextTable:
    """Models that each ran only the baseline, side by side."""
    first = contests[0]
    rows = [[c.setting.model, *score_cells(c, c.contenders[0])] for c in contests]
    return TextTable(
        title=f"{first.setting.dataset}, protocol {first.setting.protocol}: {first.metric_name}",
        caption=f"Mean, max and std at {first.protocol.spell(first.budgets[-1])}.",
        header=["model", first.samples_are, "mean", "max", "std"],
        rows=sorted(rows, key=lambda row: row[2], reverse=True),
        remarks=[f"{c.setting.model}: {caveat}" for c in contests for caveat in remarks.caveats(c)],
    )


def contest_table(contest: Contest) -> TextTable:
    comparisons = against_baseline(contest)
    first, last = (contest.protocol.spell(contest.budgets[end]) for end in (0, -1))
    area = f"the curve's mean height from {first.removesuffix(' labels')} to {last}"
    area = area if first != last else "the same, since there is only one score"
    return TextTable(
        title=f"{contest.title}: {contest.metric_name}",
        caption=(
            f"Mean, max, std and p Welch at {last}. AULC is {area}, and p Holm comes from "
            f"{remarks.TEST_NAMES[contest.test]} on it."
        ),
        header=[
            *("arm", contest.samples_are, "mean", "max", "std", "p Welch"),
            *("AULC", "Δ AULC ± 95%", "p Holm", "verdict"),
            *([ceiling.HEADER] if contest.ceiling else []),
        ],
        rows=[_contest_row(contest, comparison) for comparison in comparisons],
        remarks=[
            *([ceiling.ceiling_remark(contest)] if contest.ceiling else []),
            *remarks.caveats(contest),
            remarks.verdict(contest, comparisons),
        ],
        text_columns=(0, 9),
        details=_open_questions(comparisons),
    )


def _open_questions(comparisons: Sequence[Comparison]) -> TextTable | None:
    rows = [
        [m.contender.arm.label, number_cell(m.area.chosen.delta, "+.3f"), *sensitivity_cells(m)]
        for m in comparisons
        if not math.isnan(m.detectable) and not m.contender.arm.copies
    ]
    header = ["arm", "Δ AULC", "detectable", "seeds needed"]
    return TextTable("", header, rows, caption=remarks.SENSITIVITY) if rows else None


def sensitivity_cells(comparison: Comparison) -> list[str]:
    seeds = comparison.seeds_needed
    needed = f">{MOST_SEEDS:,}" if math.isinf(seeds) else number_cell(seeds, ",.0f")
    return ["none" if comparison.could_detect_nothing else f"±{comparison.detectable:.3f}", needed]


def ranking_table(ranking: Ranking) -> TextTable:
    def cell(comparison: Comparison | None) -> str:
        if comparison is None:
            return ""
        if comparison.verdict == "baseline" or comparison.other is None:
            return number_cell(comparison.contender.areas.mean())
        is_significant = comparison.verdict in ("better", "worse")
        return number_cell(comparison.area.chosen.delta, "+.3f") + "*" * is_significant

    return TextTable(
        title=ranking.title,
        caption=(
            "Each data set's column has the baseline's AULC and the others' difference from it, "
            f"starred where p Holm < {ALPHA}. {remarks.ranking_rule(ranking)}"
        ),
        header=["arm", "mean rank", "wins", "ties", "losses", *ranking.contests],
        rows=[
            [
                place.label,
                number_cell(place.mean_rank, ".1f"),
                *("" if place.is_baseline else str(count) for count in place.tally),
                *(cell(place.comparisons.get(dataset)) for dataset in ranking.contests),
            ]
            for place in ranking.places
        ],
        can_be_cut=True,
    )


def _contest_row(contest: Contest, comparison: Comparison) -> list[str]:
    contender = comparison.contender
    return [
        contender.arm.label,
        *score_cells(contest, contender),
        p_cell(comparison.final.welch.p),
        number_cell(summarise(contender.areas).mean),
        difference_cell(comparison.area.chosen),
        p_cell(comparison.area.p_holm),
        comparison.verdict,
        *([ceiling.ceiling_cell(contest, contender)] if contest.ceiling else []),
    ]


def score_cells(contest: Contest, contender: Contender) -> list[str]:
    """The number of samples, and their mean, max and std at the last budget."""
    final = summarise(contender.curves[:, -1])
    samples = str(len(contender.samples))
    if contender.runs.missing_seeds and not contest.over_restarts:
        samples += f"/{len(contender.samples) + len(contender.runs.missing_seeds)}"
    return [samples, *map(number_cell, (final.mean, final.max, final.std))]


def _by_budget(contest: Contest) -> Iterator[TextTable]:
    """The mean, max and std of each arm and the test of each pair, at every budget."""
    columns = range(len(contest.budgets))
    for statistic in ("mean", "max", "std"):
        cells = {
            contender.arm.label: [
                number_cell(getattr(summarise(contender.curves[:, column]), statistic))
                for column in columns
            ]
            for contender in contest.contenders
        }
        yield from _budget_tables(contest, statistic, cells)
    pairs = all_pairs(contest)
    for test in dict.fromkeys(("welch", contest.test)):
        p_values = {
            f"{each.contender.arm.label} vs {each.other.arm.label}": [
                p_cell(getattr(tests, test).p) for tests in each.at_budget
            ]
            for each in pairs
            if each.other
        }
        yield from _budget_tables(contest, f"uncorrected p ({test.capitalize()}) of", p_values)


def _budget_tables(contest: Contest, what: str, cells: dict[str, list[str]]) -> Iterator[TextTable]:
    pool, names = contest.contenders[0].arm.dataset.pool, list(cells)
    in_labels = contest.protocol.unit == "labels"

    def budget_cells(cost: float) -> list[str]:
        return [f"{cost / pool:.1%}", f"{cost:,.0f}"] if in_labels else [f"{cost:,.2f}"]

    for start in range(0, len(names), _COLUMNS_PER_TABLE):
        shown = names[start : start + _COLUMNS_PER_TABLE]
        yield TextTable(
            title=f"{contest.title}: {what} {contest.metric_name}",
            header=["share", "labels", *shown] if in_labels else ["dollars", *shown],
            rows=[
                [*budget_cells(cost), *(cells[name][row] for name in shown)]
                for row, cost in enumerate(contest.budgets)
            ],
            text_columns=(),
        )


def number_cell(value: float, form: str = ".3f") -> str:
    return "" if math.isnan(value) else format(value, form.replace("+", "+z"))  # No -0.000.


def difference_cell(difference: Difference) -> str:
    """With half the width of its 95% interval, where it has one."""
    reach = difference.high - difference.delta
    return number_cell(difference.delta, "+.3f") + f" ±{reach:.3f}" * (not math.isnan(reach))


def p_cell(value: float) -> str:
    return "<0.001" if value < 0.001 else number_cell(value)
