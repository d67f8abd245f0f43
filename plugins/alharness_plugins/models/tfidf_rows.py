"""TF-IDF rows that are computed once, however many rounds and arms of a seed ask for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

import alharness
from alharness_plugins.models.standalone import tfidf as standalone

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class TfIdfRows:
    """The rows of the texts that TF-IDF is fitted on, and of the last few other lists of texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._tfidf = alharness.text.TfIdf()
        self._rows = self._tfidf.fit_transform(texts)
        self._positions = dict(zip(texts, count()))

    def locate(self, texts: Sequence[str]) -> tuple[csr_array, alharness.Integers]:
        """A matrix that is not to be changed, and each text's row in it."""
        try:
            found = itemgetter(*texts)(self._positions) if len(texts) else ()
        except KeyError:
            return _other_rows(self._tfidf, tuple(texts)), np.arange(len(texts))
        return self._rows, np.array(found, np.intp, ndmin=1)

    def hashed(self) -> tuple[HashedRows, alharness.Integers]:
        """Return the same rows without the texts, and for each of their columns the one here.

        The columns are sorted anew, since words in the order of their first use spell out texts.
        """
        hashes = standalone.hashed(self._tfidf.vocabulary or [""])  # There is always one column.
        order = hashes.argsort()
        return HashedRows(hashes[order], self._tfidf.idf[order]), order


@dataclass(frozen=True, eq=False)
class HashedRows:
    """Gives TF-IDF rows, but holds no text, and of each word only a hash."""

    hashes: alharness.Integers
    idf: alharness.Floats

    def locate(self, texts: Sequence[str]) -> tuple[csr_array, alharness.Integers]:
        from scipy.sparse import csr_array

        parts = standalone.sparse_rows(texts, self.hashes, self.idf)
        return csr_array(parts, shape=(len(texts), len(self.hashes))), np.arange(len(texts))

    def hashed(self) -> tuple[HashedRows, alharness.Integers]:
        return self, np.arange(len(self.hashes))


@lru_cache(maxsize=4)
def _other_rows(tfidf: alharness.text.TfIdf, texts: tuple[str, ...]) -> csr_array:
    return tfidf.transform(texts)


rows_for_pool = lru_cache(maxsize=1)(TfIdfRows)
