"""Draws a sweep: each arm's Δ AULC against the value of the parameter in which the arms differ."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from alharness.analysis.sweeps import Sweep, SweepPoint
from alharness.analysis.table import ResultTable
from alharness.render.curves import add_legend, wrapped
from alharness.render.fonts import with_fonts
from alharness.render.styles import BASELINE, Style, style_of

_INCHES_WIDE = 4.6
"""The figure is narrow, so that its text can still be read on a phone."""
_TICK_ROOM = 0.018
"""The share of the axis that one character of a tick's label takes."""


def sweep_figure(table: ResultTable, sweep: Sweep) -> Figure:
    """Draw a line for each set of arms that differ only in the parameter, with 95% intervals."""
    names = [wrapped(label, 50) for label, _ in sweep.lines]
    legend_lines = sum(name.count("\n") + 1 for name in names)
    figure = Figure(figsize=(_INCHES_WIDE, 3.5 + 0.2 * legend_lines), layout="constrained")
    axes = figure.add_subplot()
    points = [point for _, line in sweep.lines for point in line]
    values = sorted({point.value for point in points})
    scale = _choose_scale(axes, values)
    axes.axhline(0, color=BASELINE.colour, linestyle=BASELINE.dash, linewidth=1)
    lines = [_draw_line(axes, line, style_of(turn)) for turn, (_, line) in enumerate(sweep.lines)]
    _set_ticks(axes, values, {point.value for point in points if point.is_default})
    axes.set_xlabel(wrapped(f"{sweep.parameter} of {sweep.plugin}{scale}", 50), parse_math=False)
    axes.set_ylabel("Δ AULC, with its 95% interval")
    title = f"{table.title}: {table.metric_name}", f"against {table.baseline_label}"
    figure.suptitle("\n".join(wrapped(line, 54) for line in title), fontsize=10, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    add_legend(figure, lines, names, loc="outside lower center", frameon=False)
    return with_fonts(figure)


def _draw_line(axes: Axes, points: Sequence[SweepPoint], style: Style) -> Line2D:
    values = [point.value for point in points]
    areas = [point.comparison.area.chosen for point in points]
    # The baseline may be one of the arms. It has no test against itself, and lies at 0.
    deltas = [
        0 if point.comparison.verdict == "baseline" else area.delta
        for point, area in zip(points, areas, strict=True)
    ]
    lows, highs = [area.low for area in areas], [area.high for area in areas]
    axes.vlines(values, lows, highs, style.colour, alpha=0.6)
    [line] = axes.plot(values, deltas, style.marker + style.dash, color=style.colour, ms=5)
    return line


def _choose_scale(axes: Axes, values: Sequence[float]) -> str:
    """Use a log scale if it spreads the rising values more evenly. Return a note for the label."""
    positive = [value for value in values if value > 0]
    if values[0] < 0 or positive[-1] < 4 * positive[0]:
        return ""
    logs = np.log10(positive).tolist()
    step = (logs[-1] - logs[0]) / (len(logs) - 1)
    has_zero = values[0] == 0
    if has_zero:  # It has no logarithm, so it stands one mean step before the smallest value.
        logs.insert(0, logs[0] - step)
    if _unevenness(logs) >= _unevenness(values):
        return ""
    if has_zero:
        axes.set_xscale("symlog", linthresh=positive[0], linscale=step)
        return " (log scale, with 0 added)"
    axes.set_xscale("log")
    return " (log scale)"


def _unevenness(places: Sequence[float]) -> float:
    """Return the spread of the gaps between rising places, as shares of their whole span."""
    return float(np.std(np.diff(places) / (places[-1] - places[0])))


def _set_ticks(axes: Axes, values: Sequence[float], defaults: set[float]) -> None:
    """Put a tick at each value, and label the default and as many others as have room."""
    scaled = axes.xaxis.get_transform().transform(np.array(values, float))
    places = dict(zip(values, (scaled - scaled[0]) / np.ptp(scaled), strict=True))
    labels: dict[float, str] = {}
    for value in [*sorted(defaults), values[0], values[-1], *values]:
        label = f"{value:g}"
        if all(
            abs(places[value] - places[other]) > _TICK_ROOM * (len(label) + len(taken) + 1)
            for other, taken in labels.items()
        ):
            labels[value] = label
    for value in defaults & labels.keys():
        labels[value] += "\ndefault"
    axes.minorticks_off()
    axes.set_xticks(values, [labels.get(value, "") for value in values])
