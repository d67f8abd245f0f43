"""Finds fonts for names that Matplotlib's own font cannot show, such as Chinese ones."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from alharness.notices import notice


def with_fonts(figure: Figure) -> Figure:
    """Let each text of the figure fall back on installed fonts that have its characters."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            own = font_manager.findfont(text.get_fontproperties())
            if lacking := frozenset(text.get_text()) - _characters(own) - {"\n"}:
                text.set_fontfamily([*text.get_fontfamily(), *_families_for(lacking)])
    return figure


@cache
def _families_for(characters: frozenset[str]) -> list[str]:
    _add_new_fonts()
    upright = (
        font
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith("Last Resort")
    )
    families = []
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, font.name)):
        if found := characters & _characters(font.fname):
            families.append(font.name)
            if not (characters := characters - found):
                return families
    notice(f"No installed font has {''.join(sorted(characters))}, so figures show boxes for it.")
    return families


def _add_new_fonts() -> None:
    """Tell Matplotlib of the fonts that were installed after it made its list, which it keeps."""
    known = {font.fname for font in font_manager.fontManager.ttflist}
    for file in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, NotImplementedError):  # It cannot draw with that one.
            font_manager.fontManager.addfont(file)


@cache
def _characters(font_file: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, FT2Font(font_file).get_charmap()))
    except (OSError, RuntimeError):  # Matplotlib's list of fonts outlives the fonts.
        return frozenset()
