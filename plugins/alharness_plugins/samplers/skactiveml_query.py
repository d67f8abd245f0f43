"""Puts a query to a scikit-activeml strategy, in the terms that the library expects."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from skactiveml.base import SkactivemlClassifier
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import BatchBALD
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from alharness import Floats, Integers, Query, UsageError
from alharness_plugins.samplers.ensemble import bootstrap_predictions
from alharness_plugins.samplers.skactiveml_strategies import innermost


def ask(strategy: Any, query: Query, members: int, space: str) -> Integers:
    """The strategy's batch. The pool comes first in X, so its indices are pool positions."""
    size = len(query.pool)
    x = np.vstack([getattr(query.pool, space), getattr(query.labelled, space)], dtype=np.float64)
    y = np.concatenate([np.full(size, np.nan), query.labels])
    seed = int(query.rng.integers(2**31))

    def classifier(probabilities: Floats) -> _Predictions:
        return _Predictions(_by_row(x, size, probabilities), query.n_classes, seed)

    wanted = inspect.signature(innermost(strategy).query).parameters
    models: dict[str, Any] = {}
    for name in wanted.keys() & {"clf", "estimator"}:
        models[name] = classifier(
            np.vstack([query.pool.probabilities, query.labelled.probabilities])
        )
    if "ensemble" in wanted:
        texts = query.pool.texts + query.labelled.texts
        models["ensemble"] = list(map(classifier, bootstrap_predictions(query, members, texts)))
    models |= {f"fit_{name}": False for name in models if f"fit_{name}" in wanted}
    if (
        "discriminator" in wanted
    ):  # It tells labelled from unlabelled, so it is not the run's model.
        models["discriminator"] = SklearnClassifier(LogisticRegression(), random_state=seed)

    prepared = _prepared(strategy, query.n_classes, seed)
    if isinstance(prepared, BatchBALD):
        _, utilities = prepared.query(x, y, batch_size=query.n, return_utilities=True, **models)
        return _batch_behind(utilities[:, :size])
    return np.asarray(prepared.query(x, y, batch_size=query.n, **models))


def _batch_behind(utilities: Floats) -> Integers:
    """The batch that BatchBALD built: each step's row has NaN at the earlier picks.

    The indices that it returns break ties a second time, differently, and so can repeat.
    """
    earlier = np.argsort(-np.isnan(utilities).sum(axis=0))[: len(utilities) - 1]
    return np.append(earlier, np.nanargmax(utilities[-1]))


def _prepared(strategy: Any, n_classes: int, seed: int) -> Any:
    """A copy, since strategies cache things about X, set to this run's labels and randomness."""
    copy = clone(strategy)
    settings = {"random_state": seed, "missing_label": np.nan, "classes": np.arange(n_classes)}
    for path, value in copy.get_params().items():
        name = path.rpartition("__")[2]
        if name in settings:
            copy.set_params(**{path: settings[name]})
        elif name == "n_classes" and value is None:
            copy.set_params(**{path: n_classes})
        elif name == "cluster_algo" and "random_state" in inspect.signature(value).parameters:
            # Clue does not hand its own seed on to its clustering.
            arguments = copy.get_params()[f"{path}_dict"] or {}
            copy.set_params(**{f"{path}_dict": arguments | {"random_state": seed}})
    return copy


def _by_row(x: Floats, pool_size: int, probabilities: Floats) -> Callable[[Floats], Floats]:
    """A function from rows of X to the probabilities of the texts that they stand for."""

    def look_up(rows: Floats) -> Floats:
        # Whole parts first: they are the usual request, and keep apart texts with equal rows.
        for part in slice(pool_size), slice(pool_size, None), slice(None):
            if np.array_equal(rows, x[part]):
                return probabilities[part].astype(np.float64)
        positions = {row.tobytes(): position for position, row in enumerate(x)}
        try:
            return probabilities[[positions[row.tobytes()] for row in rows]].astype(np.float64)
        except KeyError:
            raise UsageError(
                "the strategy asked for a prediction on a vector that belongs to no text"
            ) from None

    return look_up


class _Predictions(SkactivemlClassifier):  # type: ignore[misc]
    """A text model's predictions, in the shape of a fitted classifier of vectors."""

    def __init__(self, look_up: Callable[[Floats], Floats], n_classes: int, seed: int) -> None:
        super().__init__(classes=np.arange(n_classes), random_state=seed)
        self.look_up = look_up
        self.n_classes = n_classes
        self.seed = seed
        self._validate_data([], [])  # Sets `classes_`, and what `predict` needs.

    def fit(self, *_: object, **__: object) -> NoReturn:
        raise UsageError("the strategy tried to fit the run's model on vectors, but it reads texts")

    def predict_proba(self, rows: Floats) -> Floats:
        return self.look_up(rows)
