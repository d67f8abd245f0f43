"""Lays a contest out as tables of text, for any renderer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from alharness.results import remarks
from alharness.results.contests import Contest
from alharness.results.standings import Match, Test, against_baseline, all_pairs, summarise

METRIC_NAMES = {"f1": "F1", "f1_remainder": "F1 on the remainder"}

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


def tables(contests: Sequence[Contest], test: Test, pairs: bool) -> Iterator[Table]:
    for contest in contests:
        if pairs:
            yield from _by_budget(contest, test)
        yield _ranking(contest, test)


def _ranking(contest: Contest, test: Test) -> Table:
    matches = against_baseline(contest, test)
    samples = "restarts" if contest.over_restarts else "seeds"
    metric = METRIC_NAMES.get(contest.metric, contest.metric)
    first, last = contest.budgets[0], contest.budgets[-1]
    return Table(
        title=f"{contest.title}: {metric}",
        caption=(
            f"Mean, max, std and p at {last:,} labels. "
            f"AULC is the curve's mean height from {first:,} to {last:,} labels."
        ),
        header=[
            *("sampler + augmenter", samples, "mean", "max", "std", f"p {test.capitalize()}"),
            *("AULC", "Δ AULC ± 95%", "p Holm", "verdict"),
        ],
        rows=[_ranking_row(contest, match) for match in matches],
        remarks=[*remarks.caveats(contest), remarks.verdict(contest, matches)],
        text_columns=(0, 9),
    )


def _ranking_row(contest: Contest, match: Match) -> list[str]:
    entry, area = match.entry, match.area.chosen
    final = summarise(entry.curves[:, -1])
    samples = str(len(entry.samples))
    if entry.runs.missing_seeds and not contest.over_restarts:
        samples += f"/{len(entry.samples) + len(entry.runs.missing_seeds)}"
    difference = _number(area.delta, "+.3f")
    if not math.isnan(area.high):
        difference += f" ±{area.high - area.delta:.3f}"
    return [
        entry.arm.label,
        samples,
        *map(_number, (final.mean, final.max, final.std)),
        _p(match.at_budget[-1].chosen.p),
        _number(summarise(entry.areas).mean),
        difference,
        _p(match.area.p_holm),
        match.verdict,
    ]


def _by_budget(contest: Contest, test: Test) -> Iterator[Table]:
    """The mean, max and std of each arm and the test of each pair, at every budget."""
    columns = range(len(contest.budgets))
    for statistic in ("mean", "max", "std"):
        cells = {
            entry.arm.label: [
                _number(getattr(summarise(entry.curves[:, column]), statistic))
                for column in columns
            ]
            for entry in contest.entries
        }
        yield from _budget_tables(contest, statistic, cells)
    p_values = {
        f"{match.entry.arm.label} vs {match.other.arm.label}": [
            _p(comparison.chosen.p) for comparison in match.at_budget
        ]
        for match in all_pairs(contest, test)
        if match.other
    }
    yield from _budget_tables(contest, f"uncorrected p ({test.capitalize()}) of", p_values)


def _budget_tables(contest: Contest, what: str, cells: dict[str, list[str]]) -> Iterator[Table]:
    pool, names = contest.entries[0].arm.dataset.pool, list(cells)
    for start in range(0, len(names), _COLUMNS_PER_TABLE):
        shown = names[start : start + _COLUMNS_PER_TABLE]
        yield Table(
            title=f"{contest.title}: {what} {METRIC_NAMES.get(contest.metric, contest.metric)}",
            header=["share", "labels", *shown],
            rows=[
                [f"{cost / pool:.1%}", f"{cost:,}", *(cells[name][row] for name in shown)]
                for row, cost in enumerate(contest.budgets)
            ],
            text_columns=(),
        )


def _number(value: float, form: str = ".3f") -> str:
    return "" if math.isnan(value) else format(value, form)


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else _number(value)
