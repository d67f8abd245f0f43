"""Finds twins: texts that are the same but for details.

Exact twins differ only in case, punctuation or spacing. Near twins may also differ in numbers,
addresses, handles and a leading `Re:` or `RT`.
"""

import re
import string
import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np
import regex

from alharness.api import Integers

_IGNORED = regex.compile(r"[\p{P}\s]+")
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NO_ASCII_LETTER = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))

_BETWEEN_TEXTS = b"\xff"  # UTF-8 never has this byte.
_MARKED = bytes.maketrans(
    b"123456789@/" + b"\t\n\v\f\r" + _BETWEEN_TEXTS, b"00000000000" + b"     " + b"\n"
)
"""Writes a 0 in each number, address and handle, and puts each text on a line of its own."""
_REST_OF_MARKED_WORD = re.compile(rb"0[!-~]+")
_LEADING_REPLY = re.compile(rb"\n[ 0]*(?:(?:re|fwd?|aw) ?:[ 0]*|rt [ 0:]*)+")
_NOT_COMPARED = (string.punctuation + " 0").encode()
_NOT_COMPARED_BEYOND_ASCII = regex.compile(r"[[^\x00-\x7f]&&[\p{P}\p{Nd}\s]]+", regex.VERSION1)
_AT_ONCE = 2_000


def exact_twins(texts: Sequence[str]) -> Integers:
    """Return for each text the position of the first of its exact twins, which may be its own."""
    # Twins agree in their ASCII letters, which are far quicker to compare.
    rough = [hash(_decomposed(text).encode().translate(_LOWER, _NO_ASCII_LETTER)) for text in texts]
    _, rough_of, sharing = np.unique(rough, return_inverse=True, return_counts=True)
    firsts, found = dict[str, int](), np.arange(len(texts))
    for position in np.flatnonzero(sharing[rough_of] > 1).tolist():
        text = _decomposed(texts[position])
        found[position] = firsts.setdefault(_IGNORED.sub("", text).lower() or text, position)
    return found


def near_twins(texts: Sequence[str]) -> Integers:
    """Return for each text the position of the first of its near twins, which may be its own."""
    chunks = (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
    hashes = np.fromiter(map(hash, chain.from_iterable(map(_wordings, chunks))), np.int64)
    # Texts such as "10/10" and "0/10" have no wording, and so have none in common.
    return np.where(hashes == hash(b""), np.arange(len(texts)), first_equal(hashes))


def first_equal(keys: Integers) -> Integers:
    """Return for each key the position of the first one that equals it."""
    import pandas as pd  # Its hash table is several times as fast as the sort in `np.unique`.

    codes, distinct = pd.factorize(keys)
    firsts = np.full(len(distinct), len(keys))
    np.minimum.at(firsts, codes, np.arange(len(keys)))
    return firsts[codes]


def _wordings(texts: Sequence[str]) -> list[bytes]:
    """Return what is left of each text without the details in which near twins may differ.

    The texts are worked on as the lines of one string, which is several times as fast.
    """
    plain = [
        text if text.isascii() else _NOT_COMPARED_BEYOND_ASCII.sub(" ", _decomposed(text))
        for text in ("", *texts)
    ]
    lines = _BETWEEN_TEXTS.join(map(str.encode, plain)).translate(_MARKED)
    lines = lines.lower().replace(b"www.", b"0")
    # A pattern that begins with a fixed byte is fast, so a word is cut from its mark in each way.
    for _ in ("forward", "backward"):
        lines = _REST_OF_MARKED_WORD.sub(b"0", lines)[::-1]
    return _LEADING_REPLY.sub(b"\n", lines).translate(None, _NOT_COMPARED).split(b"\n")[1:]


def _decomposed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKD", text.casefold())
