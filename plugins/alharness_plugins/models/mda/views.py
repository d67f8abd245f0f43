"""The views of a text, each shown for 真是很好."""

from collections.abc import Callable, Sequence

from alharness_plugins.models.mda.tagging import Tagged


def word(tagged: Tagged) -> list[str]:
    """真是 很 好"""
    return [word for word, _ in tagged]


def char(tagged: Tagged) -> list[str]:
    """真 是 很 好"""
    return [character for word, _ in tagged for character in word]


def four_tag_pos(tagged: Tagged) -> list[str]:
    """B_d E_d S_d S_a"""
    return [f"{place}_{part}" for word, part in tagged for place in _places(word)]


def char_four_tag_pos(tagged: Tagged) -> list[str]:
    """真B_d 是E_d 很S_d 好S_a"""
    return [c + mark for c, mark in zip(char(tagged), four_tag_pos(tagged), strict=True)]


VIEWS: dict[str, Callable[[Tagged], list[str]]] = {
    "word": word,
    "char": char,
    "4tag_pos": four_tag_pos,
    "char_4tag_pos": char_four_tag_pos,
}


def aligned(tagged: Tagged, views: Sequence[str]) -> list[list[str]]:
    """The views at one length: beside characters, a word is repeated for each of its own."""
    if len(views) == 1:
        return [VIEWS[views[0]](tagged)]
    repeated = [word for word, _ in tagged for _ in word]
    return [repeated if view == "word" else VIEWS[view](tagged) for view in views]


def _places(word: str) -> str:
    """Beginning, middle and end, or single."""
    return "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
