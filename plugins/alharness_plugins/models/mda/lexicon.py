"""One table of vectors for all of a model's views, and texts as rows of that table."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

import alharness
from alharness_plugins.models.mda.tagging import tag
from alharness_plugins.models.mda.views import aligned
from alharness_plugins.models.mda.word2vec import vectors

UNKNOWN = 0
"""The row of zeros that stands for padding, and for a token that Word2Vec has not seen."""

REMEMBERED_TEXTS = 100_000


class Lexicon:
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
        """Position × view. An empty text has one unknown position, for attention to rest on."""
        views = aligned(tag(text)[: self.max_tokens], self.views)
        columns = [
            [numbers.get(token, UNKNOWN) for token in tokens[: self.max_tokens]] or [UNKNOWN]
            for tokens, numbers in zip(views, self._numbers, strict=True)
        ]
        return np.array(columns, np.int32).T


lexicon_of = lru_cache(maxsize=1)(Lexicon)
"""The members of a committee, and the runs that follow each other on a pool, share a lexicon."""
