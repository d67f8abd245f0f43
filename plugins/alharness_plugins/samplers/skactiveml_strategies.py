"""Finds a scikit-activeml strategy by name, and says why one cannot serve as a sampler."""

import ast
import inspect
import re
from typing import Any

from skactiveml import pool
from skactiveml.base import SingleAnnotatorPoolQueryStrategy

from alharness import suggest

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
    """The named strategy, with `options` such as `method=entropy+eps=1e-6`."""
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
    """The strategy inside any wrappers."""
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
    """A number, `True`, `False` or `None` where the text spells one; otherwise the text."""
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value
