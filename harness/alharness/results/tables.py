"""Lays a contest out as tables of text, for any renderer."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from alharness.results import remarks
from alharness.results.contests import Contest, Entry
from alharness.results.ranking import Ranking
from alharness.results.standings import Match, Test, against_baseline, all_pairs, summarise
from alharness.results.statistics import ALPHA, MOST_SEEDS

_COLUMNS_PER_TABLE = 6


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    remarks: list[str] = field(default_factory=list)
    text_columns: tuple[int, ...] = (0,)
    """The others hold numbers."""
    details: Table | None = None
    """A smaller table that stands between the rows and the remarks."""


def tables(contests: Sequence[Contest], test: Test, pairs: bool) -> Iterator[Table]:
    alone: dict[tuple[str, ...], list[Contest]] = {}
    for contest in contests:
        if contest.entries == [contest.baseline] and not pairs:
            setting = contest.setting
            alone.setdefault((setting.dataset, setting.protocol, contest.metric), []).append(
                contest
            )
    merged = [group for group in alone.values() if len(group) > 1]
    for contest in contests:
        if pairs:
            yield from _by_budget(contest, test)
        if not any(contest in group for group in merged):
            yield contest_table(contest, test)
    yield from map(_models, merged)


def _models(contests: Sequence[Contest]) -> Table:
    """Models that each ran only the baseline, side by side."""
    first = contests[0]
    rows = [[c.setting.model, *_scores(c, c.entries[0])] for c in contests]
    return Table(
        title=f"{first.setting.dataset}, protocol {first.setting.protocol}: {first.metric_name}",
        caption=f"Mean, max and std at {first.protocol.spell(first.budgets[-1])}.",
        header=["model", first.samples_are, "mean", "max", "std"],
        rows=sorted(rows, key=lambda row: row[2], reverse=True),
        remarks=[f"{c.setting.model}: {caveat}" for c in contests for caveat in remarks.caveats(c)],
    )


def contest_table(contest: Contest, test: Test) -> Table:
    matches = against_baseline(contest, test)
    first, last = (contest.protocol.spell(contest.budgets[end]) for end in (0, -1))
    area = f"the curve's mean height from {first.removesuffix(' labels')} to {last}"
    area = area if first != last else "the same, since there is only one score"
    return Table(
        title=f"{contest.title}: {contest.metric_name}",
        caption=f"Mean, max, std and p at {last}. AULC is {area}.",
        header=[
            *("arm", contest.samples_are, "mean", "max", "std", f"p {test.capitalize()}"),
            *("AULC", "Δ AULC ± 95%", "p Holm", "verdict"),
        ],
        rows=[_contest_row(contest, match) for match in matches],
        remarks=[*remarks.caveats(contest), remarks.verdict(contest, matches)],
        text_columns=(0, 9),
        details=_open_questions(matches),
    )


def _open_questions(matches: Sequence[Match]) -> Table | None:
    rows = [
        [m.entry.arm.label, number_cell(m.area.chosen.delta, "+.3f"), *sensitivity_cells(m)]
        for m in matches
        if not math.isnan(m.detectable)
    ]
    header = ["arm", "Δ AULC", "detectable", "seeds needed"]
    return Table("", header, rows, caption=remarks.SENSITIVITY) if rows else None


def sensitivity_cells(match: Match) -> list[str]:
    seeds = match.seeds_needed
    needed = f">{MOST_SEEDS:,}" if math.isinf(seeds) else number_cell(seeds, ",.0f")
    return [f"±{match.detectable:.3f}", needed]


def ranking_table(ranking: Ranking) -> Table:
    def cell(match: Match | None) -> str:
        if match is None:
            return ""
        if match.verdict == "baseline" or match.other is None:
            return number_cell(match.entry.areas.mean())
        is_significant = match.verdict in ("better", "worse")
        return number_cell(match.area.chosen.delta, "+.3f") + "*" * is_significant

    return Table(
        title=ranking.title,
        caption=(
            "Each data set's column has the baseline's AULC and the others' difference from it, "
            f"starred where p Holm < {ALPHA}. {remarks.ranking_rule(ranking)}"
        ),
        header=["arm", "mean rank", "wins", "ties", "losses", *ranking.contests],
        rows=[
            [
                place.arm.label,
                number_cell(place.mean_rank, ".1f"),
                *("" if place.arm.is_baseline else str(count) for count in place.tally),
                *(cell(place.matches.get(dataset)) for dataset in ranking.contests),
            ]
            for place in ranking.places
        ],
    )


def _contest_row(contest: Contest, match: Match) -> list[str]:
    entry, area = match.entry, match.area.chosen
    difference = number_cell(area.delta, "+.3f")
    if not math.isnan(area.high):
        difference += f" ±{area.high - area.delta:.3f}"
    return [
        entry.arm.label,
        *_scores(contest, entry),
        p_cell(match.at_budget[-1].chosen.p),
        number_cell(summarise(entry.areas).mean),
        difference,
        p_cell(match.area.p_holm),
        match.verdict,
    ]


def _scores(contest: Contest, entry: Entry) -> list[str]:
    """The number of samples, and their mean, max and std at the last budget."""
    final = summarise(entry.curves[:, -1])
    samples = str(len(entry.samples))
    if entry.runs.missing_seeds and not contest.over_restarts:
        samples += f"/{len(entry.samples) + len(entry.runs.missing_seeds)}"
    return [samples, *map(number_cell, (final.mean, final.max, final.std))]


def _by_budget(contest: Contest, test: Test) -> Iterator[Table]:
    """The mean, max and std of each arm and the test of each pair, at every budget."""
    columns = range(len(contest.budgets))
    for statistic in ("mean", "max", "std"):
        cells = {
            entry.arm.label: [
                number_cell(getattr(summarise(entry.curves[:, column]), statistic))
                for column in columns
            ]
            for entry in contest.entries
        }
        yield from _budget_tables(contest, statistic, cells)
    p_values = {
        f"{match.entry.arm.label} vs {match.other.arm.label}": [
            p_cell(comparison.chosen.p) for comparison in match.at_budget
        ]
        for match in all_pairs(contest, test)
        if match.other
    }
    yield from _budget_tables(contest, f"uncorrected p ({test.capitalize()}) of", p_values)


def _budget_tables(contest: Contest, what: str, cells: dict[str, list[str]]) -> Iterator[Table]:
    pool, names = contest.entries[0].arm.dataset.pool, list(cells)
    in_labels = contest.protocol.unit == "labels"

    def budget_cells(cost: float) -> list[str]:
        return [f"{cost / pool:.1%}", f"{cost:,.0f}"] if in_labels else [f"{cost:,.2f}"]

    for start in range(0, len(names), _COLUMNS_PER_TABLE):
        shown = names[start : start + _COLUMNS_PER_TABLE]
        yield Table(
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


def p_cell(value: float) -> str:
    return "<0.001" if value < 0.001 else number_cell(value)
