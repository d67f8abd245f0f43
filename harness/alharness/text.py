"""What a word is, in any script, and the vectors built from words."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count, repeat
from typing import TYPE_CHECKING

import numpy as np
import regex

from alharness.word_counts import WordCounts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from alharness.api import Floats, Integers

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
_LINE_BREAK = re.compile(r"<br[^\S\x1c-\x1f]*/?>")  # Those four are no spaces to Unicode.
_ASCII_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))


def words(text: str) -> list[str]:
    """The lower-cased runs of letters and digits. `<br />` is a space.

    An emoji is a word, and so is each character of a script that is written without spaces.
    """
    return _spaced_words(text).decode().split()


def _spaced_words(text: str) -> bytes:
    """A text's words in UTF-8, with nothing but spaces between them."""
    lowered = unicodedata.normalize("NFC", _LINE_BREAK.sub(" ", text.lower()))
    spaced = lowered.encode(errors="replace").translate(_ASCII_SPACES)
    if lowered.isascii():
        return spaced
    # The pattern is slow, so it sees only those pieces that are not plain ASCII.
    pieces = spaced.split()
    for at in [at for at, piece in enumerate(pieces) if not piece.isascii()]:
        pieces[at] = " ".join(_WORD.findall(pieces[at].decode())).encode()
    return b" ".join(pieces)


def content_words(text: str, stop_words: frozenset[str] = STOP_WORDS) -> list[str]:
    """`words` without numbers, symbols, single letters and stop words."""
    return [
        word
        for word in words(text)
        if word not in stop_words
        and (not word.isnumeric() if len(word) > 1 else _WHOLE_WORD_CHARACTER.match(word))
    ]


class TfIdf:
    """Sublinear TF-IDF over `words`, with rows of unit length.

    The numbers are those of scikit-learn, which takes longer to import than a short run takes.
    """

    def fit_transform(self, texts: Sequence[str]) -> csr_array:
        """Learn the vocabulary and its document frequencies, and return the texts' rows."""
        counts, lexicon = _word_counts.matrix(texts)
        used = _in_order_of_first_use(counts.indices, len(lexicon))
        self.vocabulary = dict(zip(map(lexicon.__getitem__, used.tolist()), count()))
        columns = np.empty(len(lexicon), np.int32)
        columns[used] = np.arange(len(used))
        rows = self._renumbered(counts, columns.take(counts.indices))
        frequencies = np.bincount(rows.indices, minlength=rows.shape[1]).astype(np.float32)
        self.idf = np.log((len(texts) + 1) / (frequencies + 1)) + 1
        return self._weighted(rows)

    def transform(self, texts: Iterable[str]) -> csr_array:
        """A row per text. Unknown words are dropped."""
        counts, lexicon = _word_counts.matrix(texts)
        met = np.flatnonzero(np.bincount(counts.indices))
        columns = np.empty(len(lexicon), np.int32)
        columns[met] = list(
            map(self.vocabulary.get, map(lexicon.__getitem__, met.tolist()), repeat(-1))
        )
        indices = columns.take(counts.indices)
        counts.data[indices < 0] = 0
        rows = self._renumbered(counts, indices.clip(0))
        rows.eliminate_zeros()
        return self._weighted(rows)

    def _renumbered(self, counts: csr_array, indices: Integers) -> csr_array:
        shape = counts.shape[0], max(len(self.vocabulary), 1)
        return type(counts)((counts.data, indices, counts.indptr), shape=shape)

    def _weighted(self, rows: csr_array) -> csr_array:
        """Turn counts into weights, in place."""
        weights = np.log(rows.data, out=rows.data)
        weights += 1
        weights *= self.idf.take(rows.indices)
        squares = type(rows)((weights * weights, rows.indices, rows.indptr), shape=rows.shape)
        lengths = np.sqrt(squares @ np.ones(rows.shape[1]))
        weights /= lengths.repeat(np.diff(rows.indptr))
        return rows


_word_counts = WordCounts(_spaced_words)


def _in_order_of_first_use(numbers: Integers, bound: int) -> Integers:
    """The distinct numbers, which are all below `bound`. `np.unique` would sort every one."""
    first_use = np.full(bound, len(numbers), np.int32)
    np.minimum.at(first_use, numbers, np.arange(len(numbers), dtype=np.int32))
    return numbers[np.sort(first_use[first_use < len(numbers)])]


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
