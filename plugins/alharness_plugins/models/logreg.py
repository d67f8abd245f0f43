"""The default model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.exporting import export_words
from alharness_plugins.models.linear import Linear, fit_linear
from alharness_plugins.models.tfidf_rows import HashedRows, TfIdfRows, rows_for_pool
from alharness_plugins.models.weighting import balance, merge_copies


class LogReg:
    """TF-IDF and logistic regression: fast, and needs no download.

    `c` is the inverse strength of the L2 penalty. `balanced` gives every class the same weight.
    For two classes, scikit-learn's `C` is twice `c`. Unbalanced, a model with few labels mostly
    predicts the largest class; balanced, it hardly depends on `c`.
    """

    version = 1

    def __init__(self, c: float = 3.0, balanced: bool = True) -> None:
        if not 0 < c < np.inf:
            raise ValueError("c must be a number above 0")
        self.c = c
        self.balanced = balanced
        self._pool_rows: TfIdfRows | HashedRows | None = None

    def prepare(self, pool_texts: Sequence[str]) -> None:
        self._pool_rows = rows_for_pool(tuple(pool_texts))

    def fit(
        self,
        texts: Sequence[str],
        labels: Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> None:
        texts, labels, weights = merge_copies(texts, labels, weights)
        if self.balanced:
            weights = balance(labels, weights)
        self._rows = self._pool_rows or TfIdfRows(texts)
        rows, positions = self._rows.locate(texts)
        self._linear = fit_linear(rows[positions], labels, weights, n_classes=n_classes, c=self.c)

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        rows, positions = self._rows.locate(texts)
        if 2 * len(positions) < rows.shape[0]:
            return self._linear.predict_proba(rows[positions])
        # To copy most of the rows would take longer than to predict them all.
        return self._linear.predict_proba(rows).take(positions, axis=0)

    def export(self, folder: Path) -> str:
        rows, linear = self._without_texts()
        return export_words(folder, rows, linear.as_softmax())

    def __getstate__(self) -> dict[str, object]:
        """Keep the texts out of a fitted model's pickle."""
        if not hasattr(self, "_linear"):
            return vars(self)
        rows, linear = self._without_texts()
        pool_rows = rows if self._pool_rows else None
        return vars(self) | {"_pool_rows": pool_rows, "_rows": rows, "_linear": linear}

    def _without_texts(self) -> tuple[HashedRows, Linear]:
        rows, columns = self._rows.hashed()
        return rows, replace(self._linear, coefficients=self._linear.coefficients[columns])
