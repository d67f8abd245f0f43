"""Figures at the size of a paper's text."""

import math

from matplotlib.figure import Figure

from alharness.render.curves import add_legend, draw_curves, legend_names, wrapped
from alharness.render.fonts import with_fonts
from alharness.render.styles import COLOURS
from alharness.site.table_page import TablePage

_INCHES_WIDE = 6
_CHARACTERS_WIDE = 80
_CHARACTERS_PER_MARK = 8
_MOST_ROWS = 30
_LAST_ROWS = 5
_MARKS = {
    "better": ("^", COLOURS[0]),
    "equivalent": ("s", "#666666"),
    "no evidence": ("o", "#666666"),
    "no verdict": ("x", "#666666"),
    "worse": ("v", COLOURS[1]),
}


def curves_figure(page: TablePage) -> Figure:
    """Draw the featured curves, with the legend below them, where it can hide none."""
    table, every, shown = page.table, page.styles, page.featured
    names = legend_names(table, shown)
    widest = max((len(line) for name in names for line in name.splitlines()), default=0)
    columns = max(1, _CHARACTERS_WIDE // (widest + _CHARACTERS_PER_MARK))
    tallest = max((name.count("\n") + 1 for name in names), default=0)
    height = 3.6 + 0.2 * tallest * math.ceil(len(names) / columns)
    figure = Figure(figsize=(_INCHES_WIDE, height), layout="constrained")
    lines = draw_curves(figure.add_subplot(), table, {row: every[row] for row in shown})
    title = f"Best, last and baseline of {len(every)} arms" if len(shown) < len(every) else None
    add_legend(
        figure, lines, names, loc="outside lower center", ncols=columns, frameon=False, title=title
    )
    return with_fonts(figure)


def differences_figure(page: TablePage) -> Figure | None:
    """Draw each arm's Δ AULC with its interval, or return None if no arm has one."""
    table = page.table
    every = [each for each in page.table.comparisons if not math.isnan(each.area.chosen.delta)]
    if not every or table.baseline is None:
        return None
    kept = {*every[: _MOST_ROWS - _LAST_ROWS], *every[-_LAST_ROWS:], table.winner}
    compared = [comparison for comparison in every if comparison in kept]
    names = [wrapped(table.marked(comparison.row), 46) for comparison in compared]
    lines = len(names) * max(name.count("\n") + 1 for name in names)
    title = wrapped(f"{table.title}: {table.metric_name}", 56)
    if len(compared) < len(every):
        title += f"\nThe best and the last of {len(every)} arms"
    against = f"Δ AULC from {table.baseline.arm.label}, with its uncorrected 95% interval"
    against = wrapped(against, 34)
    height = 1.6 + 0.18 * lines + 0.22 * (title + against).count("\n")
    figure = Figure(figsize=(_INCHES_WIDE, height), layout="constrained")
    axes = figure.add_subplot()
    legend = {}
    for verdict, (marker, colour) in _MARKS.items():
        if rows := [row for row, each in enumerate(compared) if each.verdict == verdict]:
            areas = [compared[row].area.chosen for row in rows]
            axes.hlines(rows, [area.low for area in areas], [area.high for area in areas], colour)
            deltas = [area.delta for area in areas]
            [legend[verdict]] = axes.plot(deltas, rows, marker, color=colour, markersize=5)
    axes.axvline(0, color="#333333", linestyle="--", linewidth=1)
    axes.set_yticks(range(len(names)), names, fontsize=9, parse_math=False)
    axes.set_ylim(len(names) - 0.4, -0.6)
    low, high = page.scale
    room = (high - low) / 20 or 0.01
    axes.set_xlim(low - room, high + room)
    axes.set_xlabel(against, parse_math=False)
    axes.locator_params("x", nbins=6)
    figure.suptitle(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
    return with_fonts(figure)
