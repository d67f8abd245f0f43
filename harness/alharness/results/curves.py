"""The picture of the learning curves."""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from alharness.notices import printable
from alharness.results.contests import Contest, Entry
from alharness.results.styles import BASELINE, Style, style_of

# Publishers refuse Type 3 fonts. Without dates and random ids, the same records give the same file.
_SETTINGS: Any = {"pdf.fonttype": 42, "svg.hashsalt": "alharness"}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def draw(contests: Sequence[Contest]) -> Figure:
    """A panel per contest: each arm's mean, in a band that is its 95% interval."""
    columns = min(len(contests), 2)
    rows = math.ceil(len(contests) / columns)
    figure = Figure(figsize=(7 * columns, 4.5 * rows), dpi=110, layout="constrained")
    rivals = sorted({e.arm.label for c in contests for e in c.entries if e is not c.baseline})
    for index, contest in enumerate(contests):
        styles = {
            entry: BASELINE
            if entry is contest.baseline
            else style_of(rivals.index(entry.arm.label))
            for entry in contest.entries
            if entry.samples
        }
        draw_curves(figure.add_subplot(rows, columns, index + 1), contest, styles)
    return figure


def draw_curves(axes: Axes, contest: Contest, styles: Mapping[Entry, Style]) -> None:
    lines = []
    for entry, style in styles.items():
        mean, low, high = entry.band
        form, every = style.marker + style.dash, 1 + len(mean) // 20
        lines += axes.plot(contest.budgets, mean, form, color=style.colour, ms=4, markevery=every)
        axes.fill_between(contest.budgets, low, high, color=style.colour, alpha=0.12, linewidth=0)
    axes.set_title(wrapped(contest.title, 54), loc="left", parse_math=False)
    axes.set_xlabel(
        f"{contest.protocol.unit} (bands: 95% interval of the mean over {contest.samples_are})"
    )
    axes.set_ylabel(printable(contest.metric_name), parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    names = [wrapped(entry.arm.label, 50) for entry in styles]
    legend = axes.legend(lines, names, loc="lower right", fontsize=9, ncols=1 + len(names) // 9)
    for name in legend.get_texts():
        name.set_parse_math(False)


def wrapped(name: str, width: int) -> str:
    return textwrap.fill(printable(name), width, max_lines=4, placeholder="…")


def as_file(figure: Figure, format: str) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.rc_context(_SETTINGS):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name in another script.
        figure.savefig(picture, format=format, metadata=_UNDATED.get(format))
    return picture.getvalue()
