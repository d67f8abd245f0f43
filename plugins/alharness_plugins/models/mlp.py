"""A network with one hidden layer, on the words that a text contains."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

import alharness
from alharness import Floats, Integers
from alharness_plugins.models.networks.schedule import BATCH_SIZE, Schedule

if TYPE_CHECKING:
    from scipy.sparse import csr_array

RATE = 0.003
PENALTY = 1.0


class MLP:
    """One hidden layer over a 0/1 vector of word stems.

    Daudpota et al. (2023). The vector covers the `words` most frequent stems of the training texts.

    The paper gives no layer size or training settings. Twice the default units score the same, and
    a short fit without a penalty scores worse. There is no lemmatiser, which would need a download.
    """

    version = 2

    def __init__(
        self,
        words: int = 10_000,
        hidden: int = 32,
        steps: int | None = None,
        epochs: int | None = None,
    ) -> None:
        if words < 1:
            raise ValueError("words must be at least 1")
        if hidden < 1:
            raise ValueError("hidden must be at least 1")
        self.words = words
        self.hidden = hidden
        self.steps = steps
        self.epochs = epochs
        self.schedule = Schedule(steps, epochs, passes=6, min_steps=200)
        self.ignores_weights = epochs is not None

    def prepare(self, pool_texts: Sequence[str]) -> None:
        """Import scikit-learn and NLTK now, so that a fit's seconds hold no import."""
        import_module("sklearn.neural_network")
        _stemmer()

    def fit(
        self,
        texts: Sequence[str],
        labels: Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> None:
        from sklearn.neural_network import MLPClassifier

        plan = self.schedule.plan(texts, labels, weights, rng)
        frequent = Counter(chain.from_iterable(map(_stems, plan.texts))).most_common(self.words)
        self.vocabulary = {stem: column for column, (stem, _) in enumerate(frequent)}
        self._network = MLPClassifier(
            [self.hidden],
            alpha=PENALTY,
            batch_size=BATCH_SIZE,
            learning_rate_init=RATE,
            shuffle=False,
            random_state=rng.integers(2**32),
        )
        # One unshuffled pass over these rows takes the plan's steps, batch by batch.
        rows = plan.batches.ravel()
        vectors = self._vectors(plan.texts)
        self._network.partial_fit(vectors[rows], plan.labels[rows], classes=range(n_classes))

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        if len(texts) == 0:
            return np.zeros((0, len(self._network.classes_)))
        return np.asarray(self._network.predict_proba(self._vectors(texts)))

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return the hidden layer's output."""
        sums = self._vectors(texts) @ self._network.coefs_[0] + self._network.intercepts_[0]
        return np.asarray(np.maximum(sums, 0))

    def _vectors(self, texts: Sequence[str]) -> csr_array:
        from scipy.sparse import csr_array

        known = self.vocabulary
        rows = [[known[stem] for stem in _stems(text) if stem in known] for text in texts]
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        columns = np.fromiter(chain.from_iterable(rows), np.int32)
        shape = (len(texts), max(len(known), 1))
        return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=shape)


@lru_cache(maxsize=100_000)
def _stems(text: str) -> tuple[str, ...]:
    """Return the distinct stems of a text's content words."""
    return tuple(dict.fromkeys(map(_stemmer(), alharness.text.content_words(text))))


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    return lru_cache(maxsize=200_000)(PorterStemmer().stem)
