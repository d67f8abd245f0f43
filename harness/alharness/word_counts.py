"""Counts the words of each text once, however many pools and workers meet that text."""

from __future__ import annotations

import io
import pickle
import random
import struct
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count, filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from alharness import cache

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BATCH = 500
"""How many texts are counted at a time. Workers hand each other whole batches."""
KEPT_BYTES = 400_000_000
"""The most that a process remembers, and the most that workers hand each other."""

_ENTRY_BYTES = 150  # What Python spends on an entry of a dict, with its objects' headers.
_PAIR = np.dtype([("word", np.int32), ("count", np.int32)])


class _Batch(NamedTuple):
    """Texts with their counts, in a form that any process can use."""

    texts: Sequence[str]
    words: list[str]
    pairs: list[bytes]
    """For each text, its words as positions in `words`, each packed with its count."""


class WordCounts:
    """Remembers the counts of the texts that it was asked for."""

    def __init__(self, tokenise: Callable[[str], list[str]]) -> None:
        self._tokenise = tokenise
        self._shared_files: set[Path] = set()
        self._shared_bytes = 0
        self._forget()

    def matrix(self, texts: Iterable[str]) -> tuple[csr_array, list[str]]:
        """A row of counts per text, and the word of each column.

        The columns are numbered by what this process has met before, so no result may follow their
        order. A row lists its words in the order in which its text first uses them.
        """
        from scipy.sparse import csr_array

        if self._kept_bytes + _ENTRY_BYTES * len(self._lexicon) > KEPT_BYTES:
            self._forget()
        texts = list(texts)
        self._learn(self._unknown(texts))
        rows = list(map(self._pairs_of.__getitem__, texts))
        pairs = np.frombuffer(b"".join(rows), _PAIR)
        starts = np.cumsum([0, *map(len, rows)]) // _PAIR.itemsize
        parts = pairs["count"].astype(np.float32), pairs["word"].copy(), starts.astype(np.int32)
        return csr_array(parts, shape=(len(rows), max(len(self._lexicon), 1))), list(self._lexicon)

    def _forget(self) -> None:
        self._pairs_of: dict[str, bytes] = {}
        self._lexicon: dict[str, int] = defaultdict(count().__next__)
        self._kept_bytes = 0

    def _unknown(self, texts: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filterfalse(self._pairs_of.__contains__, texts)))

    def _learn(self, texts: Sequence[str]) -> None:
        """Count these texts, except for those that another worker counts first."""
        folder = cache.scratch_folder() if len(texts) >= BATCH else None
        starts = list(range(0, len(texts), BATCH))
        random.Random().shuffle(starts)  # Workers that begin together would count the same texts.
        for start in starts:
            if folder:
                self._receive(folder)
            if unknown := self._unknown(texts[start : start + BATCH]):
                self._keep(batch := self._count(unknown))
                if folder and self._shared_bytes < KEPT_BYTES:
                    self._send(batch, folder)

    def _count(self, texts: Sequence[str]) -> _Batch:
        numbers: dict[str, int] = defaultdict(count().__next__)
        pairs = []
        for text in texts:
            counts = Counter(self._tokenise(text))
            flat = [0, 0] * len(counts)
            flat[::2], flat[1::2] = map(numbers.__getitem__, counts), counts.values()
            pairs.append(struct.pack(f"{len(flat)}i", *flat))
        return _Batch(texts, list(numbers), pairs)

    def _keep(self, batch: _Batch) -> None:
        numbers = np.fromiter(map(self._lexicon.__getitem__, batch.words), np.int32)
        pairs = np.frombuffer(bytearray().join(batch.pairs), _PAIR)
        pairs["word"] = numbers[pairs["word"]]
        renumbered = io.BytesIO(pairs.tobytes())
        for text, own in zip(batch.texts, batch.pairs, strict=True):
            self._pairs_of[text] = renumbered.read(len(own))
            self._kept_bytes += _ENTRY_BYTES + len(text) + len(own)

    def _send(self, batch: _Batch, folder: Path) -> None:
        path = folder / f"{uuid.uuid4().hex}.counts"
        self._shared_files.add(path)
        with suppress(OSError):  # On a full disk, each worker counts for itself.
            self._shared_bytes += path.with_suffix(".part").write_bytes(pickle.dumps(batch))
            path.with_suffix(".part").replace(path)

    def _receive(self, folder: Path) -> None:
        for path in set(folder.glob("*.counts")) - self._shared_files:
            pickled = path.read_bytes()
            self._shared_files.add(path)
            self._shared_bytes += len(pickled)
            self._keep(pickle.loads(pickled))
