"""Turns words into numbers. A process tokenises each text once, and a fit only renumbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

import alharness

Tokeniser: TypeAlias = Callable[[str], list[str]]

PADDING = 0
MAX_CHARACTERS = 100_000_000
"""Once a lexicon remembers this much text, later fits start a new one."""


def characters_counted(texts: Sequence[str]) -> int:
    """Return the characters that texts count for in a lexicon. An entry itself takes room too."""
    return sum(map(len, texts)) + 100 * len(texts)


class _Numbers(dict[str, int]):
    """Gives a new word the next number."""

    def __missing__(self, word: str) -> int:
        return self.setdefault(word, len(self) + 1)


class Lexicon:
    """Numbers all the words that a process has read, from 1, and remembers each text's numbers."""

    def __init__(self, tokenise: Tokeniser, max_tokens: int) -> None:
        self.characters = 0
        self._tokenise = tokenise
        self._max_tokens = max_tokens
        self._numbers = _Numbers()
        self._texts: dict[str, alharness.Integers] = {}

    @property
    def size(self) -> int:
        return len(self._numbers) + 1

    def read(self, texts: Sequence[str]) -> tuple[alharness.Integers, alharness.Integers]:
        """Return each text's first `max_tokens` words, end to end, and their counts."""
        rows = list(map(self._read, texts))
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return np.concatenate([np.empty(0, np.int32), *rows]), lengths

    def only(self, numbers: alharness.Integers) -> Lexicon:
        """Return a lexicon without any texts, in which these words have the numbers from 1."""
        words, smaller = ["", *self._numbers], Lexicon(self._tokenise, self._max_tokens)
        smaller._numbers.update((words[old], new) for new, old in enumerate(numbers.tolist(), 1))
        return smaller

    def _read(self, text: str) -> alharness.Integers:
        if text not in self._texts:
            words = self._tokenise(text)[: self._max_tokens]
            numbers = map(self._numbers.__getitem__, words)
            self._texts[text] = np.fromiter(numbers, np.int32, len(words))
            self.characters += characters_counted([text])
        return self._texts[text]


_lexicons: dict[tuple[Tokeniser, int], Lexicon] = {}


def lexicon_for(tokenise: Tokeniser, max_tokens: int) -> Lexicon:
    """Return the lexicon that this process keeps for such a reading of texts."""
    key = tokenise, max_tokens
    if key not in _lexicons or _lexicons[key].characters > MAX_CHARACTERS:
        _lexicons[key] = Lexicon(tokenise, max_tokens)
    return _lexicons[key]


class Vocabulary:
    """The training texts' words, numbered from 1 as they first occur there.

    The lexicon's numbers depend on what the process has read before, and these do not.
    """

    def __init__(self, texts: Sequence[str], lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        words, _ = lexicon.read(texts)
        first = np.full(lexicon.size, len(words))
        np.minimum.at(first, words, np.arange(len(words)))
        seen = words[np.sort(first[first < len(words)])]
        self.size = len(seen) + 1
        self.numbers = np.full(len(first) + 1, PADDING, np.int32)
        """By the lexicon's number. The extra, last entry stands for all words that come later."""
        self.numbers[seen] = np.arange(1, self.size)

    def __getstate__(self) -> dict[str, object]:
        """Keep the lexicon's texts, and its other words, out of a pickle."""
        own = np.flatnonzero(self.numbers)
        numbers = np.pad(self.numbers[own], 1, constant_values=PADDING)
        return vars(self) | {"lexicon": self.lexicon.only(own), "numbers": numbers}

    def encode(self, texts: Sequence[str]) -> tuple[alharness.Integers, alharness.Integers]:
        """Return the texts' known words, end to end, and their counts."""
        words, lengths = self.lexicon.read(texts)
        numbers, ends = self.numbers.take(words, mode="clip"), np.cumsum(lengths)
        unknown = np.flatnonzero(numbers == PADDING)
        lengths = np.diff(ends - np.searchsorted(unknown, ends), prepend=0)
        return np.delete(numbers, unknown), lengths
