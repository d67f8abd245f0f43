"""Gives each arm a colour, a marker and a dash of its own, which it keeps in every figure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from alharness.analysis.row import ResultRow
from alharness.analysis.table import ResultTable
from alharness.api import Floats

# Okabe and Ito's palette. Markers and dashes differ too, so that colour is never the only cue.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^DvP<"
_DASHES = ("-", "-.", ":")
_LIGHTNESS = (0.5, 0.78)
"""The range in which a line shows on both a white and a dark page."""
_MOST_CHROMA = 0.17
"""Beyond this, a screen has little but glaring purples."""


@dataclass(frozen=True)
class Style:
    """How an arm's curve looks, in Matplotlib's notation."""

    colour: str
    marker: str
    dash: str


BASELINE = Style("#333333", "x", "--")


class Palette:
    """The styles for the arms of some tables. Those in the most tables get the clearest colours."""

    def __init__(self, tables: Sequence[ResultTable]) -> None:
        uses = Counter(
            (row.is_placebo, row.arm.label)
            for table in tables
            for row in table.rows
            if row.samples and row is not table.baseline
        )
        in_turn = sorted(uses, key=lambda arm: (arm[0], -uses[arm], arm[1]))
        self._styles = {label: style_of(turn) for turn, (_, label) in enumerate(in_turn)}

    def of(self, table: ResultTable) -> dict[ResultRow, Style]:
        """Return the style of each of the table's arms that has run, in order of rank."""
        return {
            row: BASELINE if row is table.baseline else self._styles[row.arm.label]
            for row in table.rows
            if row.samples
        }


def style_of(turn: int) -> Style:
    colours = COLOURS if turn < len(COLOURS) else _all_colours()
    marker, dash = _MARKERS[turn % len(_MARKERS)], _DASHES[turn // len(COLOURS) % len(_DASHES)]
    return Style(colours[turn % len(colours)], marker, dash)


@cache
def _all_colours() -> list[str]:
    """Continue the palette, each time with the colour that looks least like any before it."""
    grid = [
        "#" + "".join(parts) for parts in product([f"{17 * n:02X}" for n in range(16)], repeat=3)
    ]
    looks = _oklab(grid)
    is_visible = (looks[:, 0] > _LIGHTNESS[0]) & (looks[:, 0] < _LIGHTNESS[1])
    is_visible &= np.hypot(looks[:, 1], looks[:, 2]) < _MOST_CHROMA
    room = np.where(is_visible, np.inf, 0)
    for taken in _oklab(COLOURS):
        room = np.minimum(room, np.linalg.norm(looks - taken, axis=1))
    colours = list(COLOURS)
    while room.any():
        colours.append(grid[best := int(room.argmax())])
        room = np.minimum(room, np.linalg.norm(looks - looks[best], axis=1))
    return colours


def _oklab(colours: Sequence[str]) -> Floats:
    """Place colours in Ottosson's Oklab, where distance is how different they look."""
    light = (np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255) ** 2.2
    to_cones = np.array([[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]])
    to_axes = np.array([[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]])
    return np.asarray(np.cbrt(light @ to_cones.T) @ to_axes.T)
