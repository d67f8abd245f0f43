"""Any scikit-learn classifier of raw texts, as a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import alharness
from alharness import Floats, Integers
from alharness_plugins.models.weighting import merge_copies


class Sklearn:
    """Your scikit-learn pipeline, named as FILE.py:NAME or MODULE:NAME.

    `pipeline` is an estimator that takes raw texts, or a function that returns one.
    """

    version = 1

    def __init__(self, pipeline: alharness.Importable) -> None:
        estimator = pipeline() if callable(pipeline) and not is_estimator(pipeline) else pipeline
        if not is_estimator(estimator) or not hasattr(estimator, "predict"):
            raise ValueError("pipeline must be a scikit-learn classifier, or a function making one")
        self.pipeline = pipeline
        self._template = estimator
        self.ignores_weights = _weight_parameter(estimator) is None

    def fit(
        self,
        texts: Sequence[str],
        labels: Integers,
        *,
        n_classes: int,
        rng: np.random.Generator,
        weights: Floats | None = None,
    ) -> None:
        from sklearn.base import clone
        from sklearn.dummy import DummyClassifier

        self._n_classes, self._present = n_classes, np.unique(labels)
        # Most classifiers refuse a single class.
        self.fitted = clone(self._template) if len(self._present) > 1 else DummyClassifier()
        seeds = [name for name in self.fitted.get_params() if name.endswith("random_state")]
        self.fitted.set_params(**{name: int(rng.integers(2**31)) for name in seeds})
        extra = {}
        if weights is not None and (parameter := _weight_parameter(self.fitted)):
            texts, labels, extra[parameter] = merge_copies(texts, labels, weights)
        self.fitted.fit(list(texts), np.searchsorted(self._present, labels), **extra)

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        probabilities = np.zeros((len(texts), self._n_classes))
        if len(texts):
            probabilities[:, self._present] = self._of_present_classes(list(texts))
        return probabilities

    def _of_present_classes(self, texts: list[str]) -> Any:
        from scipy.special import softmax

        if hasattr(self.fitted, "predict_proba"):
            return self.fitted.predict_proba(texts)
        if hasattr(self.fitted, "decision_function"):
            scores = self.fitted.decision_function(texts)
            return softmax(np.c_[np.zeros(len(texts)), scores] if scores.ndim == 1 else scores, 1)
        return np.eye(len(self._present))[self.fitted.predict(texts)]


def is_estimator(thing: object) -> bool:
    return hasattr(thing, "get_params") and hasattr(thing, "fit") and not isinstance(thing, type)


def _weight_parameter(estimator: Any) -> str | None:
    """Return the argument of `fit` that takes weights to the final classifier, if it has one."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    inner = _weight_parameter(last)
    return None if inner is None else f"{name}__{inner}"
