"""What a word is, in any script, and the vectors built from words."""

from __future__ import annotations

import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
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
_ASCII_SPACES = bytes(
    byte if chr(byte) in string.ascii_letters + string.digits else 32 for byte in range(256)
)


def words(text: str) -> list[str]:
    """The lower-cased runs of letters and digits. `<br />` is a space.

    An emoji is a word, and so is each character of a script that is written without spaces.
    """
    lowered = _LINE_BREAK.sub(" ", text.lower())
    if lowered.isascii():  # The same result, several times as fast.
        return lowered.encode().translate(_ASCII_SPACES).decode().split()
    return _WORD.findall(unicodedata.normalize("NFC", lowered))


def content_words(text: str, stop_words: frozenset[str] = STOP_WORDS) -> list[str]:
    """`words` without numbers, symbols, single letters and stop words."""
    return [
        word
        for word in words(text)
        if word not in stop_words
        and (not word.isnumeric() if len(word) > 1 else _WHOLE_WORD_CHARACTER.match(word))
    ]


class TfIdf:
    """Sublinear TF-IDF over `words`, with rows of unit length, as scikit-learn defines it."""

    def fit_transform(self, texts: Sequence[str]) -> csr_array:
        """Learn the vocabulary and its document frequencies, and return the texts' rows."""
        vocabulary: defaultdict[str, int] = defaultdict(count().__next__)
        columns = [list(map(vocabulary.__getitem__, words(text))) for text in texts]
        self.vocabulary = dict(vocabulary)
        counts = self._count(columns)
        frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
        self.idf = (np.log((1 + len(texts)) / (1 + frequencies)) + 1).astype(np.float32)
        return self._weigh(counts)

    def transform(self, texts: Iterable[str]) -> csr_array:
        """A row per text. Unknown words are dropped."""
        known = self.vocabulary
        columns = [[known[word] for word in words(text) if word in known] for text in texts]
        return self._weigh(self._count(columns))

    def _count(self, columns: list[list[int]]) -> csr_array:
        from scipy.sparse import csr_array

        starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        flat = np.fromiter(chain.from_iterable(columns), np.int32, starts[-1])
        shape = (len(columns), max(len(self.vocabulary), 1))
        counts = csr_array((np.ones(len(flat), np.float32), flat, starts), shape=shape)
        counts.sum_duplicates()
        return counts

    def _weigh(self, rows: csr_array) -> csr_array:
        rows.data = (1 + np.log(rows.data)) * self.idf[rows.indices]
        lengths = np.sqrt(rows.power(2).sum(axis=1))
        rows.data /= np.repeat(lengths, np.diff(rows.indptr))
        return rows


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
