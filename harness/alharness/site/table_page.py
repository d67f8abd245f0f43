"""What the page of one data set and model shows."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from alharness.analysis.ablations import Parts, what_parts_add
from alharness.analysis.assistants import assistant_results, level_lines
from alharness.analysis.comparisons import Comparison
from alharness.analysis.row import ResultRow
from alharness.analysis.statistics import Difference
from alharness.analysis.sweeps import Sweep, sweeps
from alharness.analysis.table import ResultTable
from alharness.notices import counted
from alharness.records import digest
from alharness.registry.discovery import Registry
from alharness.render.assistant_remarks import assistant_remarks
from alharness.render.styles import COLOURS, Palette, Style
from alharness.render.tables import p_cell
from alharness.site.commands import Commands
from alharness.site.pages import as_number
from alharness.store.files import PluginSource


@dataclass(frozen=True)
class TablePage:
    """Works out what `table.html` shows of one table of results."""

    table: ResultTable
    registry: Registry
    palette: Palette

    @cached_property
    def styles(self) -> dict[ResultRow, Style]:
        """The style of each arm that has run, in order of rank."""
        return self.palette.of(self.table)

    @cached_property
    def featured(self) -> list[ResultRow]:
        """The curves that are drawn at first: the baseline, and up to six others.

        Those are the winner, the last arm and the best ones, without curves that hide another.
        """
        table = self.table
        others = [row for row in table.rows if row.samples and row is not table.baseline]
        if len(others) > len(COLOURS):
            ranked = [r for r in others if not r.is_control and not table.is_short_of_seeds(r)]
            first_with = {row.curves.tobytes(): row for row in reversed(ranked or others)}
            if table.baseline:
                first_with.pop(table.baseline.curves.tobytes(), None)
            others = [row for row in others if row in first_with.values()]
        winner = [table.winner.row] if table.winner else []
        wanted = list(dict.fromkeys([*winner, *others[-1:], *others]))
        shown = {*wanted[: len(COLOURS)], table.baseline}
        return [row for row in table.rows if row.samples and row in shown]

    @property
    def on_assistants(self) -> list[str]:
        """A paragraph on what each assistant is worth."""
        return list(assistant_remarks(self.table))

    @property
    def curves(self) -> dict[str, Any]:
        """The data from which the page's script draws the curves, in the order of `styles`."""
        table = self.table
        levels = [(f"{name}: {score:.3f}", score) for name, score in level_lines(table)]
        if table.ceiling:
            levels.append(
                (f"ceiling: {table.ceiling_score:.3f} with every label", table.ceiling_score)
            )
        return {
            "budgets": table.budgets,
            "spelled": list(map(table.protocol.spell, table.budgets)),
            "unit": table.protocol.unit,
            "levels": [{"name": name, "score": score} for name, score in levels],
            "arms": [
                {
                    "score": _curve(zip(*comparison.row.band, strict=True), ".3f"),
                    "difference": _curve(_differences(comparison), "+.3f"),
                }
                for comparison in self.table.comparisons
                if comparison.row in self.styles
            ],
        }

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The least and greatest Δ AULC to draw, with the intervals of arms that have a band."""
        ends = [0, *(x for each in self.table.comparisons for x in _banded(each, each.area.chosen))]
        return min(ends), max(ends)

    def percent(self, delta: float) -> str:
        """Return the position of a Δ AULC on the small bars in the table's cells."""
        low, high = self.scale
        return f"{5 + 90 * (delta - low) / (high - low) if high > low else 50:.1f}%"

    @cached_property
    def parts(self) -> dict[ResultRow, Parts]:
        return what_parts_add(self.table)

    @cached_property
    def sweeps(self) -> dict[str, Sweep]:
        """The table's sweeps, by the name of the files that hold each one's figure."""
        found: dict[str, Sweep] = {}
        for sweep in sweeps(self.table):
            words = sweep.role, sweep.plugin, sweep.parameter
            name = "-".join(["sweep", *map(file_name, words)])
            found[f"{name}-{digest(words)}" if name in found else name] = sweep
        return found

    @cached_property
    def roles(self) -> list[str]:
        """The roles in which some combination of plugins differs from the baseline."""
        in_use = {role for parts in self.parts.values() for role in parts}
        return [role for role in self.table.rows[0].arm.plugins if role in in_use]

    @property
    def pairs(self) -> dict[str, list[str]]:
        """For the page's script, the test of each pair of arms, by their places in `styles`.

        A pair that the page tests elsewhere keeps that test, so that it has one verdict.
        """
        parts = (each for parts in self.parts.values() for each in parts.values() if each)
        gains = (each.gain for each in assistant_results(self.table))
        places = {row: place for place, row in enumerate(self.styles)}
        found = {}
        for each in (*self.table.pairs, *parts, *gains, *self.table.comparisons):
            if each.row in places and each.other in places and each.row is not each.other:
                first, second = sorted((places[each.row], places[each.other]))
                found[f"{first},{second}"] = each if places[each.row] == first else each.mirrored()
        return {key: _pair_cells(each) for key, each in found.items()}

    @cached_property
    def commands(self) -> Commands:
        return Commands(self.registry, self.table)

    @property
    def environment(self) -> dict[str, list[str]]:
        """The devices, and each library's versions."""
        found: defaultdict[str, list[str]] = defaultdict(list)
        summaries = (row.runs.summary for row in self.table.rows)
        for name, value in sorted({pair for summary in summaries for pair in summary.environment}):
            found[name].append(value)
        return found

    @property
    def origins(self) -> dict[tuple[str | None, ...], list[str]]:
        """The plugins' names, by distribution, version and source."""
        names: defaultdict[tuple[str | None, ...], set[str]] = defaultdict(set)
        for row in self.table.rows:
            for plugin in self._plugin_source(row):
                names[plugin.distribution, plugin.version, plugin.source].add(plugin.name)
        return {origin: sorted(each) for origin, each in names.items()}

    def _plugin_source(self, row: ResultRow) -> Iterable[PluginSource]:
        return row.runs.plugins or [
            PluginSource(
                kind=role, name=p.name, distribution=p.distribution, version=p.version, source=None
            )
            for role, p in row.arm.components.items()
        ]


def file_name(name: str) -> str:
    """Turn a name into one that is safe in any address and file system."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:30].strip("-") or "x"


def _pair_cells(comparison: Comparison) -> list[str]:
    """Write the verdict, and then the cells that `pairs.html` has headings for."""
    area, final = comparison.area, comparison.final
    corrected = p_cell(area.p_holm)
    return [
        comparison.verdict,
        _with_interval(area.chosen),
        p_cell(area.chosen.p),
        corrected and f"{corrected}, for {counted(comparison.family_size, 'test')}",
        _with_interval(final.chosen),
        p_cell(final.welch.p),
    ]


def _with_interval(difference: Difference) -> str:
    delta, low, high = (
        as_number(x, "+.3f") for x in (difference.delta, difference.low, difference.high)
    )
    return f"{delta} ({low} to {high})" if low else delta


Point = tuple[float, float, float]
"""A mean, and the lower and upper end of its band."""


def _curve(points: Iterable[Point], form: str) -> list[list[float | str]]:
    """Round the points for the script, and add each mean as text, so that it is rounded once."""
    return [[*(round(float(x), 5) for x in point), as_number(point[0], form)] for point in points]


def _differences(comparison: Comparison) -> Iterator[Point]:
    return (_banded(comparison, tests.chosen) for tests in comparison.at_budget)


def _banded(comparison: Comparison, difference: Difference) -> Point:
    delta = 0 if math.isnan(difference.delta) else difference.delta
    arms = filter(None, (comparison.row, comparison.other))
    if math.isnan(difference.low) or not all(each.has_band for each in arms):
        return delta, delta, delta
    return delta, difference.low, difference.high
