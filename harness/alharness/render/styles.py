"""How an arm's curve looks, in pictures and pages alike."""

from dataclasses import dataclass

# Okabe and Ito's palette. Markers and dashes differ too, so that colour is never the only cue.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^DvP<"
_DASHES = ("-", "-.", ":")


@dataclass(frozen=True)
class Style:
    """In Matplotlib's notation."""

    colour: str
    marker: str
    dash: str


BASELINE = Style("#333333", "x", "--")


def style_of(index: int) -> Style:
    colour, marker = COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)]
    return Style(colour, marker, _DASHES[index // len(COLOURS) % len(_DASHES)])
