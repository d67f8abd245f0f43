"""Twins are texts that differ only in case, punctuation or spacing."""

import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from alharness.api import Integers

_IGNORED = regex.compile(r"[\p{P}\s]+")
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NO_ASCII_LETTER = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))


def families(texts: Sequence[str]) -> Integers:
    """For each text, the position of the first of its twins, which may be its own."""
    # Twins agree in their ASCII letters, which are far quicker to compare.
    rough = [hash(_decomposed(text).encode().translate(_LOWER, _NO_ASCII_LETTER)) for text in texts]
    sharing, firsts, found = Counter(rough), dict[str, int](), np.arange(len(texts))
    for position, key in enumerate(rough):
        if sharing[key] > 1:
            text = _decomposed(texts[position])
            found[position] = firsts.setdefault(_IGNORED.sub("", text).lower() or text, position)
    return found


def _decomposed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKD", text.casefold())
