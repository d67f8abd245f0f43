"""Counts the words of many texts at once, and of each text only once for all workers.

Making a Python string of every word would take most of a short study's time. So NumPy finds the
words in a batch's bytes, and only a word that it has not just met goes through a dictionary.
"""

from __future__ import annotations

import pickle
import random
import uuid
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from alharness import cache

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from alharness.api import Integers

KEPT_BYTES = 400_000_000
"""The most that a process remembers, and about the most that workers hand each other."""

_BATCH = 200
_FEWEST_SHARED = 1_000
_ENTRY_BYTES = 150  # What Python spends on an entry of a dict, with its objects' headers.
_PAIR = np.dtype([("word", np.int32), ("count", np.int32)])
_SLOT = np.dtype([("head", "<u8"), ("tail", "<u8"), ("number", np.int64)])
"""Holds a word of up to 16 bytes as two integers, whose hash says which slot it may have."""
_SLOT_BITS = 17
_SCATTERING = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing.
_FIRST_BYTES = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)
"""For each length, the mask that keeps that many of eight bytes."""


class _Counted(NamedTuple):
    texts: Sequence[str]
    pairs: NDArray[np.void]
    """The number and count of each word of each text. The texts lie end to end."""
    bounds: list[int]


class WordCounts:
    """Remembers the counts of the texts that it was asked for."""

    def __init__(self, spaced: Callable[[str], bytes]) -> None:
        """`spaced` turns a text into its words in UTF-8, with spaces between them."""
        self._spaced = spaced
        self._forget()

    def matrix(self, texts: Iterable[str]) -> tuple[csr_array, list[str]]:
        """A row of counts per text, and the word of each column.

        The columns are numbered by what this process has met before, so no result may follow their
        order. A row lists its words in the order in which its text first uses them.
        """
        from scipy.sparse import csr_array

        if self._kept_bytes + _ENTRY_BYTES * len(self._lexicon.words) > KEPT_BYTES:
            self._forget()
        texts = list(texts)
        unknown = list(dict.fromkeys(filterfalse(self._pairs_of.__contains__, texts)))
        if len(unknown) > _FEWEST_SHARED and (folder := cache.scratch_folder()):
            self._count_together(unknown, folder)
        else:
            for start in range(0, len(unknown), _BATCH):
                self._keep(self._count(unknown[start : start + _BATCH]))
        rows, words = list(map(self._pairs_of.__getitem__, texts)), self._lexicon.words
        pairs = np.frombuffer(b"".join(rows), _PAIR)
        starts = np.cumsum([0, *map(len, rows)]) // _PAIR.itemsize
        parts = pairs["count"].astype(np.float32), pairs["word"].copy(), starts.astype(np.int32)
        return csr_array(parts, shape=(len(rows), max(len(words), 1))), words

    def _forget(self) -> None:
        self._pairs_of: dict[str, bytes] = {}
        self._lexicon = _Lexicon()
        self._kept_bytes = 0
        self._exchange: _Exchange | None = None

    def _count_together(self, texts: Sequence[str], folder: Path) -> None:
        """Count these texts, except for those that another worker counts first."""
        exchange = self._exchange = self._exchange or _Exchange(folder, self._lexicon)
        starts = list(range(0, len(texts), _BATCH))
        random.Random().shuffle(starts)  # Workers that begin together would count the same texts.
        for start in starts:
            for counted in exchange.receive():
                self._keep(counted)
            if left := [t for t in texts[start : start + _BATCH] if t not in self._pairs_of]:
                self._keep(counted := self._count(left))
                exchange.send(counted)

    def _keep(self, counted: _Counted) -> None:
        texts, pairs, bounds = counted
        for text, (start, end) in zip(texts, pairwise(bounds), strict=True):
            self._pairs_of[text] = pairs[start:end].tobytes()
        self._kept_bytes += pairs.nbytes + sum(map(len, texts)) + _ENTRY_BYTES * len(texts)

    def _count(self, texts: Sequence[str]) -> _Counted:
        spaced = list(map(self._spaced, texts))
        line = b" ".join([b"", *spaced, b" " * 16])
        is_space = np.frombuffer(line, np.uint8) == ord(" ")
        starts, ends = (np.flatnonzero(is_space[1:] != is_space[:-1]) + 1).reshape(-1, 2).T
        words = self._lexicon.numbers_of(line, starts, ends)
        bounds = np.searchsorted(starts, np.cumsum([0, *(len(each) + 1 for each in spaced)]))
        counts = _counts_at_first_use(words, np.arange(len(texts)).repeat(np.diff(bounds)))

        firsts = np.flatnonzero(counts > 0)
        pairs = np.empty(len(firsts), _PAIR)
        pairs["word"], pairs["count"] = words[firsts], counts[firsts]
        return _Counted(texts, pairs, np.searchsorted(firsts, bounds).tolist())


class _Lexicon(dict[bytes, int]):
    """Numbers the words that it meets."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self._slots = np.zeros(2**_SLOT_BITS, _SLOT)

    def __missing__(self, word: bytes) -> int:
        self.words.append(word.decode())
        return self.setdefault(word, len(self))

    def numbers_of(self, line: bytes, starts: Integers, ends: Integers) -> Integers:
        """The number of each word of a line. Sixteen more bytes must follow the last word."""
        lengths = ends - starts
        eight_bytes_at = np.ndarray(len(line) - 7, "<u8", line, strides=(1,))
        heads = eight_bytes_at[starts] & _FIRST_BYTES.take(lengths, mode="clip")
        tails = eight_bytes_at[starts + 8] & _FIRST_BYTES.take(lengths - 8, mode="clip")
        slots = ((heads + tails) * _SCATTERING >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        found = self._slots.take(slots)
        numbers = found["number"].copy()

        is_other = (found["head"] != heads) | (found["tail"] != tails)
        missed = np.flatnonzero(is_other | (lengths > 16))
        places = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        numbers[missed] = [self[line[start:end]] for start, end in places]

        new = missed[lengths[missed] <= 16]
        self._slots[slots[new]] = np.rec.fromarrays([heads[new], tails[new], numbers[new]], _SLOT)
        return numbers


class _Exchange:
    """Hands counts to the other workers of this machine, through a file that each appends to."""

    def __init__(self, folder: Path, lexicon: _Lexicon) -> None:
        self._own = folder / f"{uuid.uuid4().hex}.counts"
        self._lexicon = lexicon
        self._words_sent = 0
        self._read_up_to: Counter[Path] = Counter()
        self._our_numbers: defaultdict[Path, array[int]] = defaultdict(lambda: array("i"))
        """For each worker's file, what this process numbers each word of that worker."""

    def send(self, counted: _Counted) -> None:
        if self._read_up_to.total() > KEPT_BYTES:
            return
        new_words = self._lexicon.words[self._words_sent :]
        self._words_sent += len(new_words)
        try:
            with self._own.open("ab") as file:
                self._read_up_to[self._own] += file.write(pickle.dumps((new_words, counted)))
        except OSError:  # On a full disk, each worker counts for itself.
            self._read_up_to[self._own] = KEPT_BYTES + 1

    def receive(self) -> Iterator[_Counted]:
        for path in set(self._own.parent.glob("*.counts")) - {self._own}:
            # The last batch in a file may be only half written.
            with path.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
                file.seek(self._read_up_to[path])
                while True:
                    new_words, counted = pickle.load(file)
                    self._read_up_to[path] = file.tell()
                    numbers = self._our_numbers[path]
                    numbers.extend(self._lexicon[word.encode()] for word in new_words)
                    counted.pairs["word"] = np.asarray(numbers).take(counted.pairs["word"])
                    yield counted


def _counts_at_first_use(words: Integers, text_of: Integers) -> Integers:
    """For each place, how often its text has its word. Zero where the text has had it before."""
    by_word = np.sort(words << 32 | np.arange(len(words)))
    places = by_word & 0xFFFFFFFF
    word_and_text = by_word - places + text_of[places]
    starts = np.flatnonzero(np.diff(word_and_text, prepend=-1) != 0)
    counts = np.zeros(len(words), np.int32)
    counts[places[starts]] = np.diff(starts, append=len(words))
    return counts
