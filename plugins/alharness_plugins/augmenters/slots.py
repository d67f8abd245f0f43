"""Finds a text's slots: the English words that a synonym can replace."""

import re
from functools import lru_cache
from typing import NamedTuple

from alharness_plugins.augmenters.synonyms import synonyms, table
from alharness_plugins.augmenters.tokens import split

_VERB_FOLLOWS = frozenset(
    """
    i you we they he she who to please not never will would can could shall should may might must
    i'd i'll we'd we'll you'd you'll they'd they'll he'd he'll she'd she'll let's can't cannot won't
    don't doesn't didn't couldn't wouldn't shouldn't cant wont dont doesnt didnt
    """.split()  # noqa: SIM905
)
_ADVERBS = frozenset(["also", "always", "even", "just", "often", "still", "all", "both"])
_TITLES = frozenset(["mr", "mrs", "ms", "dr", "prof", "st", "mt", "sgt", "lt", "capt", "vs"])
_SENTENCE_END = re.compile(r"(?:[.!?\n]|<br\s*/?>)[\s)]*$")
_AFTER_ARTICLE = re.compile(r"(?:\s|<[^<>]*>)+[\"'“‘(*]*")
_VOWEL_SOUND = re.compile(
    r"hour|heir|hono|honest"
    r"|(?!eu|ew|once|one(?!r)|u[bfkrst][aeiou]|unanim|uni(?!m|n|d[e]))[aeiou]",
    re.IGNORECASE,
)


class Slots(NamedTuple):
    """A text as the places where it can vary, and the fixed gaps around them."""

    options: list[tuple[str, ...]]
    """What each place can hold: first what was typed, then the replacements."""
    gaps: list[str]


@lru_cache(maxsize=4096)
def find_slots(text: str, pos: frozenset[str], threshold: float) -> Slots:
    """Find the words of these parts of speech that have a synonym of at least this similarity."""
    words, gaps = split(text)
    lowered = [word.lower() for word in words]
    entries = table().words
    pieces = [gaps[0]]
    slots = Slots([], [])
    for i, word in enumerate(words):
        entry = entries.get(lowered[i])
        if (
            entry is None
            or entry.pos not in pos
            or len(options := _options(word, threshold)) == 1
            or (word.istitle() and _is_name(i, words, gaps))
            or (entry.also_verb and _is_verb(i, lowered, gaps))
            or _is_in_phrase(i, lowered, gaps)
        ):
            pieces += word, gaps[i + 1]
            continue
        if _follows_article(i, words, gaps):
            gap, article = pieces.pop(), pieces.pop()
            agreeing = (_article(new, like=article) + gap + new for new in options[1:])
            options = (article + gap + word, *agreeing)
        slots.options.append(options)
        slots.gaps.append("".join(pieces))
        pieces = [gaps[i + 1]]
    slots.gaps.append("".join(pieces))
    return slots


@lru_cache(maxsize=65536)
def _options(word: str, threshold: float) -> tuple[str, ...]:
    return (word, *synonyms(word, threshold))


def _starts_sentence(i: int, words: list[str], gaps: list[str]) -> bool:
    if i == 0:
        return True
    before = words[i - 1]
    abbreviated = before.lower() in _TITLES or (before.isupper() and len(before) == 1)
    return not abbreviated and _SENTENCE_END.search(gaps[i]) is not None


def _is_name(i: int, words: list[str], gaps: list[str]) -> bool:
    """Return whether a capitalised word is a name: it is in mid-sentence, or before another."""
    second_capital = i + 1 < len(words) and gaps[i + 1] == " " and words[i + 1].istitle()
    return second_capital or not _starts_sentence(i, words, gaps)


def _is_verb(i: int, lowered: list[str], gaps: list[str]) -> bool:
    """Whether the words before it make a verb of it, as in "I really love" and "to film"."""
    while i > 0 and gaps[i].isspace():
        i -= 1
        if lowered[i].replace("’", "'") in _VERB_FOLLOWS:
            return True
        if not (lowered[i].endswith("ly") or lowered[i] in _ADVERBS):
            break
    return False


def _is_in_phrase(i: int, lowered: list[str], gaps: list[str]) -> bool:
    """Whether it is part of a fixed phrase, such as "of course" or "special effects"."""
    phrases = table().phrases
    for start, stop in ((i - 1, i + 1), (i, i + 2), (i - 2, i + 1), (i - 1, i + 2), (i, i + 3)):
        if (
            start >= 0
            and " ".join(lowered[start:stop]) in phrases
            and "".join(gaps[start + 1 : min(stop, len(lowered))]).isspace()
        ):
            return True
    return False


def _follows_article(i: int, words: list[str], gaps: list[str]) -> bool:
    if i == 0 or words[i - 1].lower() not in ("a", "an") or not _AFTER_ARTICLE.fullmatch(gaps[i]):
        return False
    is_letter = (  # As in "vitamin A pills".
        words[i - 1] == "A" and not words[i].isupper() and i > 1 and gaps[i - 1] == " "
    )
    return not is_letter


def _article(word: str, *, like: str) -> str:
    """The indefinite article that goes before a word, in the case of the one that was typed."""
    if not _VOWEL_SOUND.match(word):
        return like[0]
    return like if len(like) == 2 else like + ("N" if like == "A" and word.isupper() else "n")
