"""Builds a scikit-activeml strategy, checks that it can be a sampler, and puts a query to it.

Importing this module imports the library, which `skactiveml.py` puts off until it is needed.
"""

import ast
import inspect
import re
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from skactiveml import pool
from skactiveml.base import SingleAnnotatorPoolQueryStrategy, SkactivemlClassifier
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import BatchBALD
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from alharness import Floats, Integers, Query, UsageError, suggest
from alharness_plugins.samplers.uncertainty import bootstrap_predictions

STRATEGIES = {
    name: value
    for name, value in inspect.getmembers(pool, inspect.isclass)
    if issubclass(value, SingleAnnotatorPoolQueryStrategy)
}

_OBSTACLES = {
    pool.ExpectedErrorReduction: "it refits the model on guessed labels of pool texts",
    pool.DropQuery: "it predicts on altered vectors, and the run's model reads texts",
    pool.EpistemicUncertaintySampling: "it needs a Parzen window or logistic model of its own",
    pool.FourDs: "it needs a mixture model of its own",
}


def build(name: str, options: str) -> Any:
    """Return the named strategy, with `options` such as `method=entropy+eps=1e-6`."""
    if name not in STRATEGIES:
        raise ValueError(
            f"scikit-activeml has no pool strategy {name!r}. {suggest(name, STRATEGIES)}"
        )
    cls = STRATEGIES[name]
    _check_class(cls)
    parameters = inspect.signature(cls).parameters
    if "query_strategy" in parameters:
        raise ValueError(f"{name} wraps another strategy: pass it as an object to alharness.bench")
    arguments: dict[str, object] = {"classes": None} if "classes" in parameters else {}
    if cls is pool.ProbabilisticAL:
        arguments["metric"] = "rbf"
    for option in filter(None, re.split(r"\+(?!\d)", options)):  # Not the + of 1e+3.
        key, equals, value = option.partition("=")
        if not equals:
            raise ValueError(f"options are NAME=VALUE, joined by +, and {option!r} is not")
        if key not in parameters:
            raise ValueError(f"{name} has no option {key!r}. {suggest(key, parameters)}")
        arguments[key] = _literal(value)
    return cls(**arguments)


def check(strategy: Any) -> None:
    """Raise `ValueError` unless the strategy can run on what a query offers."""
    strategy = innermost(strategy)
    _check_class(type(strategy))
    if isinstance(strategy, pool.ProbabilisticAL) and strategy.metric is None:
        raise ValueError("ProbabilisticAL needs a kernel to count nearby labels: set metric='rbf'")


def innermost(strategy: Any) -> Any:
    """Return the strategy that is inside any wrappers."""
    while hasattr(strategy, "query_strategy"):
        strategy = strategy.query_strategy
    return strategy


def _check_class(cls: Any) -> None:
    if not issubclass(cls, SingleAnnotatorPoolQueryStrategy):
        obstacle = "it is not a pool strategy for a single annotator"
    elif "reg" in inspect.signature(cls.query).parameters:
        obstacle = "it is for regression"
    else:
        obstacle = next((why for base, why in _OBSTACLES.items() if issubclass(cls, base)), "")
    if obstacle:
        raise ValueError(f"{cls.__name__} cannot be a sampler: {obstacle}")


def _literal(value: str) -> object:
    """Return the number, `True`, `False` or `None` that a text spells, or else the text."""
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value


def ask(strategy: Any, query: Query, members: int, space: str) -> Integers:
    """Return the strategy's batch. The pool comes first in X, so its indices are pool positions."""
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
    if "discriminator" in wanted:
        # It tells labelled from unlabelled texts, so it cannot be the run's model.
        models["discriminator"] = SklearnClassifier(LogisticRegression(), random_state=seed)

    prepared = _prepared(strategy, query.n_classes, seed)
    if isinstance(prepared, BatchBALD):
        _, utilities = prepared.query(x, y, batch_size=query.n, return_utilities=True, **models)
        return _batch_from_utilities(utilities[:, :size])
    return np.asarray(prepared.query(x, y, batch_size=query.n, **models))


def _batch_from_utilities(utilities: Floats) -> Integers:
    """Recover BatchBALD's batch from its utilities, which are NaN at each earlier pick.

    The indices that it returns break ties a second time, differently, and so can repeat.
    """
    earlier = np.argsort(-np.isnan(utilities).sum(axis=0))[: len(utilities) - 1]
    return np.append(earlier, np.nanargmax(utilities[-1]))


def _prepared(strategy: Any, n_classes: int, seed: int) -> Any:
    """Copy a strategy, which caches things about X, and give it this run's classes and seed."""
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
    """Return a function from rows of X to the probabilities of the texts that they stand for."""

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
