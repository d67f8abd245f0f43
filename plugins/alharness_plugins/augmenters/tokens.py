"""What augmenters share: cutting a text into words and gaps, and dropping repeated variants."""

from collections.abc import Iterable, Sequence

import regex

import alharness

_LETTERS = rf"(?:[a-zA-Z0-9_]++|[[^\x00-\x7f]&&\w--{alharness.text.UNSPACED}]++)++"
_WORD = regex.compile(
    rf"""
    (?: </?[a-zA-Z][^<>]*> | &\#?\w+; ) (*SKIP)(*FAIL)  # Markup belongs to the gaps.
    | (
        (?: https?:// | www\. ) [^\s<>]+
        | [@\#$]? {_LETTERS} (?: [-'’`´./\\@:&=+?\#%*] {_LETTERS} )*+
        | (?= [\w\p{{Extended_Pictographic}}] ) \X
    )
    """,
    regex.VERSION1 | regex.VERBOSE,
)
_SEVERAL_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]+")
_KEPT = alharness.text.STOP_WORDS | {"cannot", "neither", "never", "nobody", "none", "nothing"}

UNSPACED_WORD = regex.compile(rf"(?:[{alharness.text.UNSPACED}&&\p{{L}}]\p{{M}}*)+", regex.VERSION1)


def is_replaceable(word: str) -> bool:
    """Whether it is all letters, and in English neither a stop word nor a negation."""
    return bool(_SEVERAL_LETTERS.fullmatch(word)) and word.lower() not in _KEPT


def split(text: str) -> tuple[list[str], list[str]]:
    """Return the words, and the gaps: one before each word and one after the last.

    A contraction, a compound, an address, `@handle` and `#tag` are one word each. So are an emoji
    and each character of a script that is written without spaces.
    """
    pieces = _WORD.split(text)
    return pieces[1::2], pieces[0::2]


def join(words: Sequence[str], gaps: Sequence[str]) -> str:
    """Put the words and gaps of `split` together again."""
    pieces = [""] * (len(words) + len(gaps))
    pieces[1::2], pieces[0::2] = words, gaps
    return "".join(pieces)


def distinct(results: Iterable[str], original: str) -> list[str]:
    """Return the results in their order, without repeats and without the original."""
    return [result for result in dict.fromkeys(results) if result != original]
