"""Lays out the table that a paper prints: arms by data sets, at the last budget."""

import math
import re
from collections.abc import Iterator, Sequence

from alharness.analysis.comparisons import Comparison
from alharness.analysis.ranking import RankedArm, Ranking
from alharness.notices import counted, listed
from alharness.render.tables import TextTable, duration, number_cell, p_cell

_DATASETS_PER_TABLE = 5


def paper_tables(ranking: Ranking) -> Iterator[TextTable]:
    """Lay out a ranking with up to five data sets side by side. Placebos are left out."""
    names = list(ranking.tables)
    widest_first = sorted(
        ranking.arms, key=lambda arm: (not arm.is_baseline, -len(arm.comparisons))
    )
    for start in range(0, len(names), _DATASETS_PER_TABLE):
        shown = names[start : start + _DATASETS_PER_TABLE]
        arms = [
            ranked
            for ranked in widest_first
            if not ranked.arm.copies and ranked.comparisons.keys() & shown
        ]
        machine = next(filter(None, (ranking.tables[name].machine for name in shown)), None)
        height = 4 if machine else 3
        yield TextTable(
            title=f"{ranking.title} on {listed(shown, 'and')}",
            caption=_caption(ranking, shown, machine),
            header=["arm", *shown],
            rows=[row for ranked in arms for row in _rows(ranked, shown)[:height]],
            rows_per_entry=height,
        )


def _rows(ranked: RankedArm, datasets: Sequence[str]) -> list[list[str]]:
    names = [_short(ranked.label), "", "", ""]
    columns = (_cells(ranked.comparisons.get(dataset)) for dataset in datasets)
    return [list(row) for row in zip(names, *columns, strict=True)]


def _cells(comparison: Comparison | None) -> list[str]:
    """Write the mean with its std, the max, Welch's p and the time, one below the other."""
    if comparison is None:
        return [""] * 4
    row, p = comparison.row, p_cell(comparison.final.welch.p)
    spread = "" if math.isnan(row.final.std) else f" ±{row.final.std:.3f}"
    seeds = lead = ""
    if comparison.table.seeds_mark(row):  # Its mean may be below the baseline's by luck alone.
        seeds, lead = f" ({len(row.samples)})", number_cell(comparison.final.welch.delta, "+.3f")
    return [
        number_cell(row.final.mean) + spread,
        f"max {row.final.max:.3f}{seeds}",
        ", ".join(filter(None, (lead, p and f"p {p}"))),
        duration(row.seconds[-1], in_minutes=False),
    ]


def _caption(ranking: Ranking, datasets: Sequence[str], machine: str | None) -> str:
    tables = [ranking.tables[dataset] for dataset in datasets]
    ends = [table.protocol.spell(table.budgets[-1]) for table in tables]
    seeds = [counted(table.most_seeds, table.samples_are[:-1]) for table in tables]
    sentences = [
        f"Mean ± std and max over {_one_or_each(seeds)}, at "
        f"{_one_or_each(ends)}. p is Welch's, against {_short(ranking.first.baseline_label)}, and "
        "is not corrected for the number of arms."
    ]
    if any(table.seeds_mark(row) for table in tables for row in table.methods):
        sentences.append(
            "An arm with fewer seeds has their number in brackets. Its p, and the difference from "
            "the baseline before it, are on those seeds alone."
        )
    if machine:
        sentences.append(f"The seconds are those of one run from a cold start, on {machine}.")
    return " ".join(sentences)


def _one_or_each(values: Sequence[str]) -> str:
    return values[0] if len(set(values)) == 1 else listed(values, "and")


def _short(label: str) -> str:
    return re.sub(r" \+ none(?=$| with |#)", "", label)
