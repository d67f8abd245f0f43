"""Trains Word2Vec vectors for each view of the texts, which never include the test set."""

import sys
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

import alharness
from alharness_plugins.models.mda.views import VIEWS, aligned, tag

UNKNOWN = 0
"""The row of zeros that stands for padding, and for a token that Word2Vec has not seen."""

REMEMBERED_TEXTS = 100_000
EPOCHS = 10


class ViewVectors:
    """One table of vectors for the tokens of all views. `encode` turns a text into its rows."""

    def __init__(
        self, texts: tuple[str, ...], views: Sequence[str], width: int, max_tokens: int
    ) -> None:
        self.views, self.max_tokens = views, max_tokens
        self._numbers: list[dict[str, int]] = []
        tables: list[alharness.Floats] = [np.zeros((1, width), np.float32)]
        for view in views:
            tokens, table = vectors(view, texts, width)
            first = sum(map(len, tables))
            self._numbers.append({token: row for row, token in enumerate(tokens, first)})
            tables.append(table)
        self.vectors = np.concatenate(tables)
        self.encode = lru_cache(REMEMBERED_TEXTS)(self._encode)

    def _encode(self, text: str) -> alharness.Integers:
        """Return rows as position × view. An empty text gets one position, for attention."""
        views = aligned(tag(text)[: self.max_tokens], self.views)
        columns = [
            [numbers.get(token, UNKNOWN) for token in tokens[: self.max_tokens]] or [UNKNOWN]
            for tokens, numbers in zip(views, self._numbers, strict=True)
        ]
        return np.array(columns, np.int32).T


view_vectors_of = lru_cache(maxsize=1)(ViewVectors)
"""The members of a committee, and the runs that follow each other on a pool, share a table."""


def vectors(view: str, texts: tuple[str, ...], width: int) -> tuple[list[str], alharness.Floats]:
    """Return a view's tokens and a vector for each, trained once for all runs on these texts."""

    def compute() -> tuple[list[str], alharness.Floats]:
        # Interned, a token takes memory once however often it occurs.
        return _train([list(map(sys.intern, VIEWS[view](tag(text)))) for text in texts], width)

    return alharness.cache.shared(("mda-word2vec", view, width, texts), compute)


def _train(sentences: Sequence[list[str]], width: int) -> tuple[list[str], alharness.Floats]:
    from gensim.models import Word2Vec

    if not any(sentences):
        return [], np.zeros((0, width), np.float32)
    trained = Word2Vec(
        sentences,
        vector_size=width,
        sg=0,  # CBOW
        negative=5,
        window=5,
        min_count=1,
        epochs=EPOCHS,
        seed=0,
        workers=1,  # More would race, and give other vectors each time.
    ).wv
    counts = [trained.get_vecattr(token, "count") for token in trained.index_to_key]
    return trained.index_to_key, _standardise(trained.vectors, counts)


def _standardise(rows: alharness.Floats, counts: Sequence[int]) -> alharness.Floats:
    """Scale to mean 0 and variance 1 over the running text, so that one rate suits every view."""
    centred = rows - np.average(rows, axis=0, weights=counts)
    deviation = np.sqrt(np.average(np.mean(centred**2, axis=1), weights=counts))
    return np.asarray(centred / (deviation or 1), np.float32)
