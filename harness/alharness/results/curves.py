"""The picture of the learning curves."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from alharness.notices import printable
from alharness.results.contests import Contest
from alharness.results.statistics import mean_reach

# Okabe and Ito's palette. Markers and dashes differ too, so that colour is never the only cue.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^Dv"
_DASHES = ("-", "-.", ":")


def draw(contests: Sequence[Contest]) -> Figure:
    """A panel per contest: each arm's mean, in a band that is its 95% interval."""
    columns = min(len(contests), 2)
    rows = math.ceil(len(contests) / columns)
    figure = Figure(figsize=(7 * columns, 4.5 * rows), dpi=110, layout="constrained")
    rivals = sorted({e.arm.label for c in contests for e in c.entries if e is not c.baseline})
    for index, contest in enumerate(contests):
        _panel(figure.add_subplot(rows, columns, index + 1), contest, rivals)
    return figure


def _panel(axes: Axes, contest: Contest, rivals: list[str]) -> None:
    entries = [entry for entry in contest.entries if entry.samples]
    lines = []
    for entry in entries:
        colour, marker, dash = "#333333", "x", "--"
        if entry is not contest.baseline:
            index = rivals.index(entry.arm.label)
            colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
            dash = _DASHES[index // len(_COLOURS) % len(_DASHES)]
        mean, reach = entry.curves.mean(axis=0), mean_reach(entry.curves)
        every = 1 + len(mean) // 20
        lines += axes.plot(
            contest.budgets, mean, dash, color=colour, marker=marker, markersize=4, markevery=every
        )
        low, high = (mean - reach).clip(0, 1), (mean + reach).clip(0, 1)
        axes.fill_between(contest.budgets, low, high, color=colour, alpha=0.12, linewidth=0)
    axes.set_title(textwrap.fill(printable(contest.title), 70), loc="left", parse_math=False)
    axes.set_xlabel(
        f"{contest.protocol.unit} (bands: 95% interval of the mean over {contest.samples_are})"
    )
    axes.set_ylabel(contest.metric_name)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    names = [textwrap.fill(printable(entry.arm.label), 50) for entry in entries]
    legend = axes.legend(lines, names, loc="lower right", fontsize=9, ncols=1 + len(names) // 9)
    for name in legend.get_texts():
        name.set_parse_math(False)
