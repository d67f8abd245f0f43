"""The picture of what each arm bought, and of how its model behaves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from alharness.explaining import frames
from alharness.explaining.differences import f1_gaps
from alharness.explaining.evidence import Evidence
from alharness.explaining.profile import Profile
from alharness.explaining.tables import most_different
from alharness.render.curves import Picture, add_legend, legend_names, wrapped
from alharness.render.fonts import with_fonts
from alharness.render.styles import Palette

Looks = Mapping[Profile, dict[str, Any]]
Panel = Callable[[Axes, Evidence, Looks], None]


def draw(evidence: Sequence[Evidence]) -> Picture:
    """Draw, for each table, two panels of what was bought and two of the resulting models."""
    heights = [8.0 if any(p.refits for p in each.profiles) else 4.4 for each in evidence]
    figure = Picture(figsize=(11, sum(heights)), dpi=100, layout="constrained")
    parts = figure.subfigures(len(evidence), squeeze=False, height_ratios=heights)
    palette = Palette([each.table for each in evidence])
    for part, each in zip(parts[:, 0], evidence, strict=True):
        _draw_table(part, each, palette)
    with_fonts(figure)
    return figure


def draw_apart(evidence: Evidence, palette: Palette) -> Iterator[Figure]:
    """Draw each panel by itself and without a legend, in a size that can be read on a phone."""
    looks = _looks(evidence, palette)
    for panel in _panels(evidence):
        figure = Figure(figsize=(4.4, 3.3), layout="constrained")
        _draw_panel(figure.add_subplot(), panel, evidence, looks)
        yield with_fonts(figure)


def _draw_table(figure: SubFigure, evidence: Evidence, palette: Palette) -> None:
    table, panels, looks = evidence.table, _panels(evidence), _looks(evidence, palette)
    for place, panel in enumerate(panels, 1):
        _draw_panel(figure.add_subplot(len(panels) // 2, 2, place), panel, evidence, looks)
    figure.suptitle(wrapped(table.title, 90), x=0.01, ha="left", parse_math=False)
    lines = [Line2D([], [], **looks[profile]) for profile in evidence.profiles]
    names = legend_names(table, (profile.row for profile in evidence.profiles))
    add_legend(figure, lines, names, loc="outside lower center", ncols=4, frameon=False)


def _panels(evidence: Evidence) -> list[Panel]:
    has_models = any(profile.refits for profile in evidence.profiles)
    return [_class_shares, _lengths, *([_class_f1, _reliability] if has_models else [])]


def _looks(evidence: Evidence, palette: Palette) -> Looks:
    styles = palette.of(evidence.table)
    return {
        profile: {"color": style.colour, "marker": style.marker, "ls": style.dash, "ms": 5}
        for profile in evidence.profiles[::-1]
        for style in [styles[profile.row]]
    }


def _draw_panel(axes: Axes, panel: Panel, evidence: Evidence, looks: Looks) -> None:
    panel(axes, evidence, looks)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _class_shares(axes: Axes, evidence: Evidence, looks: Looks) -> None:
    """Plot, by round, the share of the class whose count differs most from the baseline's."""
    counts = pd.DataFrame([profile.class_counts.mean() for profile in evidence.profiles])
    name = str((counts - counts.iloc[0]).abs().max().idxmax())
    for profile, look in looks.items():
        shares = frames.classes(evidence, profile)
        shares = shares[shares.label == name]
        axes.plot(shares["round"], shares.share, **look)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    _by_round(axes, f'Share of "{name}" among the texts bought')


def _lengths(axes: Axes, evidence: Evidence, looks: Looks) -> None:
    for profile, look in looks.items():
        lengths = frames.lengths(evidence, profile)
        axes.plot(lengths["round"], lengths.mean_words, **look)
    _by_round(axes, "Words per text bought")


def _by_round(axes: Axes, title: str) -> None:
    axes.set_title(wrapped(title, 46), loc="left", fontsize=10, parse_math=False)
    axes.set_xlabel("round")
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _class_f1(axes: Axes, evidence: Evidence, looks: Looks) -> None:
    gaps = {profile: f1_gaps(profile, evidence.baseline).mean() for profile in evidence.rivals}
    shown = most_different(pd.DataFrame(gaps.values()).abs().max().fillna(0))
    places = np.arange(len(shown))
    offsets = np.linspace(-0.4, 0.4, len(gaps) + 2)[1:-1]
    for (profile, gap), offset in zip(gaps.items(), offsets, strict=True):
        [dots] = axes.plot(gap[shown], places + offset, **looks[profile])
        dots.set(linestyle="", markersize=7)
    axes.axvline(0, **looks[evidence.baseline]).set_marker("")
    axes.set_yticks(places, [wrapped(name, 22) for name in shown], parse_math=False)
    axes.invert_yaxis()
    axes.set_title("Each class's F1, less the baseline's", loc="left", fontsize=10)


def _reliability(axes: Axes, evidence: Evidence, looks: Looks) -> None:
    axes.axline((1, 1), slope=1, color="#999999", linewidth=1)
    for profile in (each for each in evidence.profiles if each.refits):
        bins = profile.reliability.query("share >= 0.01")  # A few texts say little.
        axes.plot(bins.confidence, bins.accuracy, **looks[profile])
    axes.set(xlabel="confidence", ylabel="accuracy")
    axes.set_title("Calibration: on the line, as right as sure", loc="left", fontsize=10)
