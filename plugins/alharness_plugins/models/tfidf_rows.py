"""TF-IDF rows that are computed once, however many rounds and runs ask for them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

import alharness

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KEPT_BYTES = 400_000_000


class TfIdfRows:
    """The rows of the texts that TF-IDF was fitted on, and of others that were asked for since."""

    def __init__(self, texts: Sequence[str], tfidf: alharness.text.TfIdf, rows: csr_array) -> None:
        self._fitted_texts, self._tfidf, self._fitted_rows = texts, tfidf, rows
        self._forget_others()

    def __call__(self, texts: Sequence[str]) -> csr_array:
        """A row per text."""
        from scipy.sparse import vstack

        if unseen := [text for text in texts if text not in self._positions]:
            if self._kept_bytes > KEPT_BYTES:
                self._forget_others()
                return self(texts)
            self._add(list(dict.fromkeys(unseen)))
        positions = np.fromiter(map(self._positions.__getitem__, texts), np.intp, len(texts))
        blocks = np.searchsorted(self._starts, positions, side="right") - 1
        parts = [
            self._blocks[block][positions[blocks == block] - self._starts[block]]
            for block in np.flatnonzero(np.bincount(blocks))
        ]
        if len(parts) <= 1:
            return parts[0] if parts else self._fitted_rows[:0]
        stacked: csr_array = vstack(parts, format="csr")
        return stacked[np.argsort(np.argsort(blocks, kind="stable"))]

    def _add(self, texts: list[str]) -> None:
        self._positions.update(zip(texts, count(self._starts[-1])))
        self._blocks.append(self._tfidf.transform(texts))
        self._starts.append(self._starts[-1] + len(texts))
        self._kept_bytes += sum(200 + 2 * len(text) for text in texts)  # A text and its row.

    def _forget_others(self) -> None:
        self._positions = dict(zip(self._fitted_texts, count()))
        self._blocks = [self._fitted_rows]
        self._starts = [0, len(self._fitted_texts)]
        self._kept_bytes = 0


def fit_tfidf(texts: Sequence[str]) -> tuple[alharness.text.TfIdf, csr_array]:
    tfidf = alharness.text.TfIdf()
    return tfidf, tfidf.fit_transform(texts)


@lru_cache(maxsize=1)
def rows_for_pool(pool: tuple[str, ...]) -> TfIdfRows:
    """One fit for all workers, and one memory of other texts for all of a worker's runs."""
    return TfIdfRows(pool, *alharness.cache.shared(("logreg-tfidf", pool), lambda: fit_tfidf(pool)))
