"""Draws learning curves, in the styles that the site's pages use too."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D

from alharness.analysis.assistants import level_lines
from alharness.analysis.forecasts import HORIZON, ForecastQuestion, arm_forecasts
from alharness.analysis.row import ResultRow
from alharness.analysis.table import ResultTable
from alharness.errors import check_name
from alharness.notices import printable
from alharness.render.fonts import with_fonts
from alharness.render.styles import BASELINE, Palette, Style
from alharness.store.folder import write_atomically

# Publishers refuse Type 3 fonts. Without dates and random ids, the same records give the same file.
_SETTINGS: Any = {"pdf.fonttype": 42, "svg.hashsalt": "alharness"}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Picture(Figure):
    """A figure that a notebook shows, whether or not pyplot is in use."""

    def saved(self, path: str | Path | None) -> Self:
        """Save it in the format that the path's suffix names, if there is a path. Return it."""
        if path is not None:
            format = Path(path).suffix.lstrip(".").lower() or "png"
            check_name("picture format", format, self.canvas.get_supported_filetypes())
            write_atomically(Path(path).expanduser(), as_file(self, format))
        return self

    def _repr_png_(self) -> bytes:
        return as_file(self, "png")


def draw(tables: Sequence[ResultTable], question: ForecastQuestion | None = None) -> Picture:
    """Draw a panel per table, with each arm's mean in a band that is its 95% interval.

    With a forecast's question, the curves go on as far as its answers.
    """
    columns = min(len(tables), 2)
    rows = math.ceil(len(tables) / columns)
    figure = Picture(figsize=(7 * columns, 4.5 * rows), dpi=110, layout="constrained")
    palette = Palette(tables)
    for index, table in enumerate(tables):
        styles = palette.of(table)
        axes = figure.add_subplot(rows, columns, index + 1)
        lines = draw_curves(axes, table, styles)
        if question:
            draw_forecasts(axes, table, styles, question)
        names = legend_names(table, styles)
        add_legend(axes, lines, names, loc="lower right", ncols=1 + len(lines) // 9)
    with_fonts(figure)
    return figure


def draw_curves(axes: Axes, table: ResultTable, styles: Mapping[ResultRow, Style]) -> list[Line2D]:
    lines = []
    for row, style in styles.items():
        mean, low, high = row.band
        form, every = style.marker + style.dash, 1 + len(mean) // 20
        lines += axes.plot(table.budgets, mean, form, color=style.colour, ms=4, markevery=every)
        axes.fill_between(table.budgets, low, high, color=style.colour, alpha=0.12, linewidth=0)
    if table.ceiling:
        draw_ceiling(axes, table)
    for name, score in level_lines(table):
        _draw_level(axes, name, score, side=1)
    axes.set_title(wrapped(table.title, 54), loc="left", parse_math=False)
    axes.set_xlabel(
        f"{table.protocol.unit} (bands: 95% interval of the mean over {table.samples_are})"
    )
    axes.set_ylabel(printable(table.metric_name), parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return lines


def draw_ceiling(axes: Axes, table: ResultTable) -> None:
    """Draw the ceiling as a level line with its name on it, so that it needs no legend."""
    assert table.ceiling is not None
    mean, low, high = (float(curve[0]) for curve in table.ceiling.band)
    axes.axhspan(low, high, color=BASELINE.colour, alpha=0.06, linewidth=0)
    _draw_level(axes, f"ceiling: all {table.ceiling.arm.dataset.pool:,} labels", mean, side=0)


def _draw_level(axes: Axes, name: str, score: float, side: int) -> None:
    """Draw a dotted line, with its name below the left end (side 0) or the right one (side 1)."""
    axes.axhline(score, color=BASELINE.colour, linewidth=1, linestyle=":")
    axes.annotate(
        wrapped(name, 60),
        (side, score),
        (-4 if side else 4, -3),
        xycoords=axes.get_yaxis_transform(),
        ha="right" if side else "left",
        parse_math=False,
        textcoords="offset points",
        va="top",
        fontsize=9,
    )


def draw_forecasts(
    axes: Axes, table: ResultTable, styles: Mapping[ResultRow, Style], question: ForecastQuestion
) -> None:
    last, extendable = table.budgets[-1], [o for o in arm_forecasts(table) if not o.obstacle]
    wanted = [*question.costs, *(o.cost_of(t).mean for o in extendable for t in question.targets)]
    end = np.nan_to_num(wanted, nan=np.inf).max(initial=last).clip(max=HORIZON * last)
    costs = np.geomspace(last, end, 40)
    for forecast in extendable if end > last else ():
        (mean, low, high), colour = forecast.extended(costs), styles[forecast.row].colour
        axes.plot(costs, mean, color=colour, linewidth=1, dashes=(1, 1.5))
        axes.fill_between(costs, low, high, color=colour, alpha=0.07, linewidth=0)
    for target in question.targets:
        axes.axhline(target, color="#999999", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel(f"{table.protocol.unit} (dotted: forecast; bands: 95% interval)")


def legend_names(table: ResultTable, rows: Iterable[ResultRow]) -> list[str]:
    return [wrapped(table.marked(row), 50) for row in rows]


def add_legend(
    to: Axes | FigureBase, lines: list[Line2D], names: list[str], **options: Any
) -> None:
    for name in to.legend(lines, names, fontsize=9, title_fontsize=9, **options).get_texts():
        name.set_parse_math(False)


def wrapped(name: str, width: int) -> str:
    return textwrap.fill(printable(name), width, max_lines=4, placeholder="…")


def as_file(figure: Figure, format: str) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.rc_context(_SETTINGS):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # No font has it, as was said.
        figure.savefig(picture, format=format, metadata=_UNDATED.get(format))
    return picture.getvalue()
