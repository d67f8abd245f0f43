"""Word2Vec vectors for one view of some texts, which never include the test set."""

import sys
from collections.abc import Sequence

import numpy as np

import alharness
from alharness_plugins.models.mda.tagging import tag
from alharness_plugins.models.mda.views import VIEWS

EPOCHS = 10


def vectors(view: str, texts: tuple[str, ...], width: int) -> tuple[list[str], alharness.Floats]:
    """The view's tokens and a row for each, trained once for all the runs on these texts."""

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
    """Mean 0 and variance 1 over the running text, so that one rate suits every view and pool."""
    centred = rows - np.average(rows, axis=0, weights=counts)
    deviation = np.sqrt(np.average(np.mean(centred**2, axis=1), weights=counts))
    return np.asarray(centred / (deviation or 1), np.float32)
