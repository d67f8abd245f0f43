"""Lays tables of results out as cells of text, which `formats.py` then writes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from alharness.analysis.comparisons import Comparison
from alharness.analysis.ranking import Ranking
from alharness.analysis.row import ResultRow
from alharness.analysis.statistics import ALPHA, MOST_SEEDS, Difference
from alharness.analysis.table import ResultTable
from alharness.render import remarks
from alharness.render.assistant_remarks import assistant_remarks

_COLUMNS_PER_TABLE = 6


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are text, with its title, caption and closing remarks."""

    title: str
    header: list[str]
    """The columns' names. If there are none, only the title and remarks are written."""
    rows: list[list[str]]
    caption: str = ""
    remarks: list[str] = field(default_factory=list)
    text_columns: tuple[int, ...] = (0,)
    """The columns that are aligned left. The others hold numbers."""
    details: TextTable | None = None
    """A smaller table that stands between the rows and the remarks."""
    can_be_cut: bool = False
    """Whether print may set its columns as several tables, each of which repeats the first."""
    rows_per_entry: int = 1
    """How many rows belong together. Only the first of them has a name in the first column."""


def text_tables(tables: Sequence[ResultTable], pairs: bool) -> Iterator[TextTable]:
    """Lay out each table, and with `pairs` also its scores and tests at every budget.

    Models that ran only the baseline are set side by side in one table.
    """
    alone: dict[tuple[str, ...], list[ResultTable]] = {}
    for table in tables:
        if table.rows == [table.baseline] and not (pairs or table.ceiling):
            setting = table.setting
            alone.setdefault((setting.dataset, setting.protocol, table.metric), []).append(table)
    merged = [group for group in alone.values() if len(group) > 1]
    for table in tables:
        if pairs:
            yield from _by_budget(table)
        if not any(table in group for group in merged):
            yield text_table(table)
    yield from map(_models, merged)


def _models(tables: Sequence[ResultTable]) -> TextTable:
    """Lay out models that each ran only the baseline, side by side."""
    first = tables[0]
    rows = [[table.setting.learner, *score_cells(table, table.rows[0])] for table in tables]
    return TextTable(
        title=f"{first.setting.dataset}, protocol {first.setting.protocol}: {first.metric_name}",
        caption=f"Mean, max and std at {first.protocol.spell(first.budgets[-1])}.",
        header=["model", first.samples_are, "mean", "max", "std"],
        rows=sorted(rows, key=lambda row: row[2], reverse=True),
        remarks=[
            f"{table.setting.learner}: {caveat}"
            for table in tables
            for caveat in remarks.caveats(table)
        ],
    )


def text_table(table: ResultTable) -> TextTable:
    """Lay out one table of results, with its caveats and verdict."""
    first, last = (table.protocol.spell(table.budgets[end]) for end in (0, -1))
    area = f"the curve's mean height from {first.removesuffix(' labels')} to {last}"
    area = area if first != last else "the same, since there is only one score"
    return TextTable(
        title=f"{table.title}: {table.metric_name}",
        caption=(
            f"Mean, max, std and p Welch at {last}. AULC is {area}, and p Holm comes from "
            f"{remarks.TEST_NAMES[table.test]} on it."
        ),
        header=[
            *("arm", table.samples_are, "mean", "max", "std", "p Welch"),
            *("AULC", "Δ AULC ± 95%", "p Holm", "verdict"),
            *([remarks.NEAR_CEILING_HEADER] if table.ceiling else []),
        ],
        rows=[_cells(table, comparison) for comparison in table.comparisons],
        remarks=[
            *([remarks.ceiling_remark(table)] if table.ceiling else []),
            *remarks.caveats(table),
            remarks.verdict(table),
            *assistant_remarks(table),
        ],
        text_columns=(0, 9),
        details=_open_questions(table.comparisons),
    )


def _open_questions(comparisons: Sequence[Comparison]) -> TextTable | None:
    """Lay out what the seeds could have detected, for the arms without evidence."""
    rows = [
        [each.row.arm.label, number_cell(each.area.chosen.delta, "+.3f"), *sensitivity_cells(each)]
        for each in comparisons
        if not math.isnan(each.detectable) and not each.row.is_placebo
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
            return number_cell(comparison.row.aulc)
        star = "*" if comparison.verdict in ("better", "worse") else ""
        delta = number_cell(comparison.area.chosen.delta, "+.3f") + star
        mark = comparison.table.seeds_mark(comparison.row)
        return f"{delta} ({mark})" if mark else delta

    return TextTable(
        title=ranking.title,
        caption=(
            "Each data set's column has the baseline's AULC and the others' difference from it, "
            f"starred where p Holm < {ALPHA}. {remarks.ranking_rule(ranking)}"
        ),
        header=["arm", "mean rank", "wins", "ties", "losses", *ranking.tables],
        rows=[
            [
                ranked.label,
                number_cell(ranked.mean_rank, ".1f"),
                *("" if ranked.is_baseline else str(count) for count in ranked.tally),
                *(cell(ranked.comparisons.get(dataset)) for dataset in ranking.tables),
            ]
            for ranked in ranking.arms
        ],
        can_be_cut=True,
    )


def _cells(table: ResultTable, comparison: Comparison) -> list[str]:
    row = comparison.row
    return [
        row.arm.label,
        *score_cells(table, row),
        p_cell(comparison.final.welch.p),
        number_cell(row.aulc),
        difference_cell(comparison.area.chosen),
        p_cell(comparison.area.p_holm),
        comparison.verdict,
        *([ceiling_cell(table, row)] if table.ceiling else []),
    ]


def score_cells(table: ResultTable, row: ResultRow) -> list[str]:
    """Write the number of samples, and their mean, max and std at the last budget."""
    final = row.final
    samples = str(len(row.samples))
    if table.seeds_mark(row):
        samples += f"/{table.full_seeds(row)}"
    return [samples, *map(number_cell, (final.mean, final.max, final.std))]


def _by_budget(table: ResultTable) -> Iterator[TextTable]:
    """Lay out each arm's mean, max and std, and each pair's test, at every budget."""
    columns = range(len(table.budgets))
    for statistic in ("mean", "max", "std"):
        cells = {
            row.arm.label: [number_cell(getattr(row.at(column), statistic)) for column in columns]
            for row in table.rows
        }
        yield from _budget_tables(table, statistic, cells)
    pairs = table.pairs
    for test in dict.fromkeys(("welch", table.test)):
        p_values = {
            f"{each.row.arm.label} vs {each.other.arm.label}": [
                p_cell(getattr(tests, test).p) for tests in each.at_budget
            ]
            for each in pairs
            if each.other
        }
        yield from _budget_tables(table, f"uncorrected p ({test.capitalize()}) of", p_values)


def _budget_tables(
    table: ResultTable, what: str, cells: dict[str, list[str]]
) -> Iterator[TextTable]:
    pool, names = table.rows[0].arm.dataset.pool, list(cells)
    in_labels = table.protocol.unit == "labels"

    def budget_cells(cost: float) -> list[str]:
        return [f"{cost / pool:.1%}", f"{cost:,.0f}"] if in_labels else [f"{cost:,.2f}"]

    for start in range(0, len(names), _COLUMNS_PER_TABLE):
        shown = names[start : start + _COLUMNS_PER_TABLE]
        yield TextTable(
            title=f"{table.title}: {what} {table.metric_name}",
            header=["share", "labels", *shown] if in_labels else ["dollars", *shown],
            rows=[
                [*budget_cells(cost), *(cells[name][row] for name in shown)]
                for row, cost in enumerate(table.budgets)
            ],
            text_columns=(),
        )


def ceiling_cell(table: ResultTable, row: ResultRow) -> str:
    """Write the cost at which an arm nears the ceiling."""
    if not row.samples:
        return ""
    return cost_cell(table.cost_to_ceiling(row), table.budgets[0], table.budgets[-1])


def cost_cell(cost: float, first: float, last: float) -> str:
    """Write a cost that was read off a curve. Outside the curve's ends it is only a bound."""
    if math.isnan(cost):
        return f">{last:,.0f}"
    return f"<={cost:,.0f}" if cost <= first else f"{cost:,.0f}"


def number_cell(value: float, form: str = ".3f") -> str:
    return "" if math.isnan(value) else format(value, form.replace("+", "+z"))  # No -0.000.


def difference_cell(difference: Difference) -> str:
    """Write a difference, with half the width of its 95% interval if it has one."""
    reach = difference.high - difference.delta
    delta = number_cell(difference.delta, "+.3f")
    return delta if math.isnan(reach) else f"{delta} ±{reach:.3f}"


def p_cell(value: float) -> str:
    return "<0.001" if value < 0.001 else number_cell(value)


def duration(seconds: float, *, in_minutes: bool = True) -> str:
    """Write a time, such as `0.4 s`, `41 s` or `12 min`."""
    if math.isnan(seconds):
        return ""
    if in_minutes and seconds >= 120:
        return f"{seconds / 60:,.0f} min"
    return f"{max(seconds, 0.1):.1f} s" if seconds < 10 else f"{seconds:,.0f} s"
