"""What a word is, in any script, and the vectors built from words."""

from __future__ import annotations

import struct
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count, repeat
from typing import TYPE_CHECKING

import numpy as np
import regex

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from alharness.api import Floats

# NLTK's English list, whose wheel does not include it.
STOP_WORDS = frozenset(
    """
    a about above after again against ain all am an and any are aren as at be because been before
    being below between both but by can couldn d did didn do does doesn doing don down during each
    few for from further had hadn has hasn have haven having he her here hers herself him himself
    his how i if in into is isn it its itself just ll m ma me mightn more most mustn my myself
    needn no nor not now o of off on once only or other our ours ourselves out over own re s same
    shan she should shouldn so some such t than that the their theirs them themselves then there
    these they this those through to too under until up ve very was wasn we were weren what when
    where which while who whom why will with won wouldn y you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""The scripts that are written without spaces, as a character class for `regex`."""

_WORD = regex.compile(
    rf"[{UNSPACED}&&\p{{L}}]\p{{M}}*|\p{{Extended_Pictographic}}"
    rf"|[[\p{{L}}\p{{N}}]--{UNSPACED}][[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]*",
    regex.VERSION1,
)
_WHOLE_WORD_CHARACTER = regex.compile(rf"{UNSPACED}|\p{{Hangul}}")
_LINE_BREAK = regex.compile(r"<br\s*/?>")
_ASCII_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_KEPT_BYTES = 400_000_000
_ENTRY_BYTES = 150  # What Python spends on an entry of a dict, with its objects' headers.


def words(text: str) -> list[str]:
    """The lower-cased runs of letters and digits. `<br />` is a space.

    An emoji is a word, and so is each character of a script that is written without spaces.
    """
    lowered = unicodedata.normalize("NFC", _LINE_BREAK.sub(" ", text.lower()))
    # The pattern is slow, so it sees only those pieces that are not plain ASCII.
    pieces = lowered.encode(errors="replace").translate(_ASCII_SPACES).decode().split()
    if lowered.isascii():
        return pieces
    return [word for p in pieces for word in ([p] if p.isascii() else _WORD.findall(p))]


def content_words(text: str, stop_words: frozenset[str] = STOP_WORDS) -> list[str]:
    """`words` without numbers, symbols, single letters and stop words."""
    return [
        word
        for word in words(text)
        if word not in stop_words
        and (not word.isnumeric() if len(word) > 1 else _WHOLE_WORD_CHARACTER.match(word))
    ]


class TfIdf:
    """scikit-learn's sublinear TF-IDF over `words`, with rows of unit length."""

    def fit_transform(self, texts: Sequence[str]) -> csr_array:
        """Learn the vocabulary and its document frequencies, and return the texts' rows."""
        from sklearn.feature_extraction.text import TfidfTransformer

        counts, found = _count_words(texts)
        self.vocabulary = dict(zip(found, count()))
        self._weighting = TfidfTransformer(sublinear_tf=True)
        if found:
            self._weighting.fit(counts)
        return self._weigh(counts)

    def transform(self, texts: Iterable[str]) -> csr_array:
        """A row per text. Unknown words are dropped."""
        from scipy.sparse import csr_array

        counts, found = _count_words(texts)
        known = np.fromiter(map(self.vocabulary.get, found, repeat(-1)), np.int32, len(found))
        columns = known.take(counts.indices)
        rows = csr_array(
            (counts.data * (columns >= 0), columns.clip(0), counts.indptr),
            shape=(counts.shape[0], max(len(self.vocabulary), 1)),
        )
        rows.eliminate_zeros()
        return self._weigh(rows)

    def _weigh(self, counts: csr_array) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array(self._weighting.transform(counts, copy=False)) if counts.nnz else counts


class _Bags(dict[str, bytes]):
    """For each text that was asked for, its words' numbers and their counts, packed in pairs."""

    def __init__(self) -> None:
        self.lexicon: dict[str, int] = defaultdict(count().__next__)
        self.kept_bytes = 0

    def __missing__(self, text: str) -> bytes:
        counts = Counter(words(text))
        pairs = [0, 0] * len(counts)
        pairs[::2], pairs[1::2] = map(self.lexicon.__getitem__, counts), counts.values()
        bag = self[text] = struct.pack(f"{len(pairs)}i", *pairs)
        self.kept_bytes += _ENTRY_BYTES + len(text) + len(bag)
        return bag


_bags = cache(_Bags)


def _count_words(texts: Iterable[str]) -> tuple[csr_array, list[str]]:
    """A row of counts per text, and the columns' words, in the order in which the texts use them.

    Unlike `CountVectorizer`, this reads a text once, however many seeds' pools it is in. The
    lexicon's numbers depend on what the process has read before, so no order here follows them.
    """
    from scipy.sparse import csr_array

    if _bags().kept_bytes + _ENTRY_BYTES * len(_bags().lexicon) > _KEPT_BYTES:
        _bags.cache_clear()
    kept = _bags()
    bags, met = list(map(kept.__getitem__, texts)), list(kept.lexicon)
    numbers, counts = np.frombuffer(b"".join(bags), np.int32).reshape(-1, 2).T
    starts = np.cumsum([0, *map(len, bags)]) // struct.calcsize("2i")

    first_use = np.full(len(met), len(numbers), np.int32)
    np.minimum.at(first_use, numbers, np.arange(len(numbers), dtype=np.int32))
    found = numbers[np.sort(first_use[first_use < len(numbers)])]
    columns = np.empty(len(met), np.int32)
    columns[found] = np.arange(len(found))
    matrix = csr_array(
        (counts.astype(np.float32), columns[numbers], starts.astype(np.int32)),
        shape=(len(bags), max(len(found), 1)),
    )
    return matrix, list(map(met.__getitem__, found.tolist()))


def lsa(texts: Sequence[str], *, fit_on: Sequence[str] | None = None, size: int = 100) -> Floats:
    """TF-IDF reduced by SVD to `size` dimensions and unit length; zero where no word is known."""
    from sklearn.utils.extmath import randomized_svd

    tfidf = TfIdf()
    fitted = tfidf.fit_transform(texts if fit_on is None else fit_on)
    _, strengths, directions = randomized_svd(fitted, size, n_iter=4, random_state=0)
    # Directions beyond the matrix's rank are arbitrary.
    directions = directions[strengths > 1e-4]
    rows = fitted if fit_on is None else tfidf.transform(texts)
    vectors = np.zeros((len(texts), size), np.float32)
    vectors[:, : len(directions)] = rows @ directions.T
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors /= np.where(lengths > 1e-6, lengths, np.inf)
    return vectors
