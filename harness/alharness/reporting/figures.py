"""Figures at the size of a paper's text."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from alharness.reporting.selection import featured, styles
from alharness.results.contests import Contest
from alharness.results.curves import add_legend, draw_curves, legend_names, wrapped
from alharness.results.standings import Comparison
from alharness.results.styles import COLOURS

_INCHES_WIDE = 6
_CHARACTERS_WIDE = 80
_CHARACTERS_PER_MARK = 8
_MARKS = {
    "better": ("^", COLOURS[0]),
    "equivalent": ("s", "#666666"),
    "no evidence": ("o", "#666666"),
    "no verdict": ("o", "#666666"),
    "worse": ("v", COLOURS[1]),
}


def curves_figure(contest: Contest) -> Figure:
    """The legend stands below the curves, where it can hide none."""
    every, shown = styles(contest), featured(contest)
    names = legend_names(shown)
    widest = max((len(line) for name in names for line in name.splitlines()), default=0)
    columns = max(1, _CHARACTERS_WIDE // (widest + _CHARACTERS_PER_MARK))
    tallest = max((name.count("\n") + 1 for name in names), default=0)
    height = 3.6 + 0.2 * tallest * math.ceil(len(names) / columns)
    figure = Figure(figsize=(_INCHES_WIDE, height), layout="constrained")
    lines = draw_curves(
        figure.add_subplot(), contest, {contender: every[contender] for contender in shown}
    )
    title = f"Best, last and baseline of {len(every)} arms" if len(shown) < len(every) else None
    add_legend(
        figure, lines, names, loc="outside lower center", ncols=columns, frameon=False, title=title
    )
    return figure


def differences_figure(contest: Contest, comparisons: Sequence[Comparison]) -> Figure | None:
    """Every arm's difference from the baseline, or None where there is none."""
    compared = [
        comparison for comparison in comparisons if not math.isnan(comparison.area.chosen.delta)
    ]
    if not compared or contest.baseline is None:
        return None
    names = [wrapped(comparison.contender.arm.label, 36) for comparison in compared]
    lines = len(names) * max(name.count("\n") + 1 for name in names)
    title = wrapped(f"{contest.title}: {contest.metric_name}", 56)
    against = f"Δ AULC from {contest.baseline.arm.label}, with its uncorrected 95% interval"
    against = wrapped(against, 40)
    height = 1.6 + 0.18 * lines + 0.22 * (title + against).count("\n")
    figure = Figure(figsize=(_INCHES_WIDE, height), layout="constrained")
    axes = figure.add_subplot()
    legend = {}
    for row, comparison in enumerate(compared):
        area, (marker, colour) = comparison.area.chosen, _MARKS[comparison.verdict]
        axes.hlines(row, area.low, area.high, colour)
        [legend[comparison.verdict]] = axes.plot(
            area.delta, row, marker, color=colour, markersize=5
        )
    axes.axvline(0, color="#333333", linestyle="--", linewidth=1)
    axes.set_yticks(range(len(names)), names, fontsize=9, parse_math=False)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel(against, parse_math=False)
    axes.locator_params("x", nbins=6)
    figure.suptitle(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
    return figure
