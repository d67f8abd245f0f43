"""Texts as word numbers. A process tokenises each text once, and a fit only renumbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeAlias

import numpy as np

import alharness

Tokeniser: TypeAlias = Callable[[str], list[str]]

PADDING = 0
MAX_CHARACTERS = 100_000_000
"""Once a lexicon remembers this much text, later fits start a new one."""


class Lexicon:
    """A number for every word met so far, and the numbers of every text."""

    def __init__(self, tokenise: Tokeniser) -> None:
        self.tokenise = tokenise
        self.numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.characters = 0
        self._texts: dict[str, alharness.Integers] = {}

    def read(self, text: str) -> alharness.Integers:
        if text not in self._texts:
            words = self.tokenise(text)
            numbers = map(self.numbers.__getitem__, words)
            self._texts[text] = np.fromiter(numbers, np.int32, len(words))
            self.characters += len(text) + 100  # An entry itself takes room too.
        return self._texts[text]


_lexicons: dict[Tokeniser, Lexicon] = {}


def _lexicon(tokenise: Tokeniser) -> Lexicon:
    if tokenise not in _lexicons or _lexicons[tokenise].characters > MAX_CHARACTERS:
        _lexicons[tokenise] = Lexicon(tokenise)
    return _lexicons[tokenise]


class Vocabulary:
    """The training texts' words, numbered from 1 as they first occur there.

    The lexicon's numbers depend on what the process has read before, and these do not.
    """

    def __init__(self, texts: Sequence[str], tokenise: Tokeniser, max_tokens: int) -> None:
        self._lexicon = _lexicon(tokenise)
        self._max_tokens = max_tokens
        words, _ = self._read(texts)
        first = np.full(len(self._lexicon.numbers), len(words))
        np.minimum.at(first, words, np.arange(len(words)))
        seen = words[np.sort(first[first < len(words)])]
        self.size = len(seen) + 1
        # The extra, last entry stands for every word that the lexicon meets later.
        self._numbers = np.full(len(first) + 1, PADDING, np.int32)
        self._numbers[seen] = np.arange(1, self.size)

    def encode(self, texts: Sequence[str]) -> tuple[alharness.Integers, alharness.Integers]:
        """The known words among each text's first `max_tokens`, end to end, and their counts."""
        words, ends = self._read(texts)
        numbers = self._numbers.take(words, mode="clip")
        unknown = np.flatnonzero(numbers == PADDING)
        lengths = np.diff(ends - np.searchsorted(unknown, ends), prepend=0)
        return np.delete(numbers, unknown), lengths

    def _read(self, texts: Sequence[str]) -> tuple[alharness.Integers, alharness.Integers]:
        rows = [self._lexicon.read(text)[: self._max_tokens] for text in texts]
        ends = np.cumsum([len(row) for row in rows], dtype=np.int64)
        return np.concatenate([np.empty(0, np.int32), *rows]), ends
