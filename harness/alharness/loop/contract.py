"""Checks what plugins return. A breach names the plugin, the rule and the value.

The keyword arguments are counts: of the texts, classes and so on that the plugin was given.
"""

import math
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from alharness.api import NO_ANSWER, Answer, Extra, Floats, Generate, Integers, Label
from alharness.errors import ContractError


def checked_picks(plugin: object, returned: Any, *, n: int, pool: int) -> Integers:
    picks = _array(plugin, returned, "a flat list of positions")
    if picks.ndim != 1:
        raise _breach(plugin, "a flat list of positions", reprlib.repr(returned))
    if len(picks) != n:
        raise _breach(plugin, f"exactly {n} positions", f"{len(picks)}")
    if picks.dtype.kind not in "iu":
        raise _breach(plugin, "whole numbers", f"{picks.dtype} such as {picks[0]}")
    if len(outside := picks[(picks < 0) | (picks >= pool)]):
        raise _breach(plugin, f"positions in the range 0 to {pool - 1}", f"{outside[0]}")
    values, counts = np.unique(picks, return_counts=True)
    if counts.max() > 1:
        raise _breach(plugin, "distinct positions", f"repeats of {values[counts.argmax()]}")
    return picks.astype(np.intp)


def checked_order(plugin: object, returned: object) -> Label | Generate:
    if not isinstance(returned, Label | Generate):
        raise _breach(plugin, "Label(n) or Generate(n)", reprlib.repr(returned))
    negatives = getattr(returned, "negatives", 0)
    is_whole = all(isinstance(number, int | np.integer) for number in (returned.n, negatives))
    if not is_whole or returned.n < 1 or negatives < 0:
        raise _breach(plugin, "an order for a whole number above 0", f"{returned}")
    return returned


def checked_training_set(plugin: object, returned: Any, *, examples: int) -> Integers:
    size = _array(plugin, returned, "a flat list of positions").size
    if not size:
        raise _breach(plugin, "at least one example to train on", "none")
    return checked_picks(plugin, returned, n=size, pool=examples)


def checked_variants(plugin: object, returned: Any, *, texts: int) -> list[list[str]]:
    if not isinstance(returned, list | tuple):
        raise _breach(plugin, "a list of variants for each text", reprlib.repr(returned))
    if len(returned) != texts:
        raise _breach(plugin, f"a list for each of the {texts} texts", f"{len(returned)} lists")
    for variants in returned:
        if not isinstance(variants, list | tuple) or not all(isinstance(v, str) for v in variants):
            raise _breach(plugin, "a list of strings for each text", reprlib.repr(variants))
    return [list(variants) for variants in returned]


def checked_extra(plugin: object, returned: object, *, classes: int) -> Extra:
    """Return the extra examples with arrays for their labels and weights."""
    if not isinstance(returned, Extra):
        raise _breach(plugin, "alharness.Extra(texts, labels, share)", reprlib.repr(returned))
    texts, share = returned.texts, returned.share
    is_list = isinstance(texts, list | tuple | np.ndarray)
    if not is_list or not all(isinstance(text, str) for text in texts):
        raise _breach(plugin, "a list of strings as extra texts", reprlib.repr(texts))
    if not isinstance(share, int | float | np.floating) or not 0 <= share < 1:
        raise _breach(plugin, "a share of 0 or more and below 1", reprlib.repr(share))
    labels = _array(plugin, returned.labels, "a label for each extra text")
    weights = np.ones(len(texts)) if returned.weights is None else returned.weights
    weights = _array(plugin, weights, "a weight for each extra text")
    for what, values in (("label", labels), ("weight", weights)):
        if values.shape != (len(texts),):
            rule = f"a {what} for each of the {len(texts)} extra texts"
            raise _breach(plugin, rule, f"shape {values.shape}")
    if not len(texts):
        return Extra((), (), 0)
    if labels.dtype.kind not in "iu" or labels.min() < 0 or labels.max() >= classes:
        raise _breach(plugin, f"labels from 0 to {classes - 1}", reprlib.repr(labels.tolist()))
    if weights.dtype.kind not in "fiub" or not (0 < weights.sum() < np.inf and weights.min() >= 0):
        rule = "finite weights of 0 or more, and not all 0"
        raise _breach(plugin, rule, reprlib.repr(weights.tolist()))
    return Extra(list(map(str, texts)), labels, float(share), weights.astype(float))


def checked_answers(
    plugin: object, returned: Any, *, texts: int, classes: Sequence[str]
) -> list[Answer]:
    """Return an `Answer` for each text, whose label is the number of a class or None."""
    if isinstance(returned, str) or not isinstance(returned, Iterable):
        raise _breach(plugin, "a list with an answer for each text", reprlib.repr(returned))
    given = returned.tolist() if isinstance(returned, np.ndarray) else list(returned)
    if len(given) != texts:
        raise _breach(plugin, f"an answer for each of the {texts} texts", f"{len(given)}")
    numbers: dict[object, int | None] = {None: None, NO_ANSWER: None}
    numbers |= {key: number for number, name in enumerate(classes) for key in (number, name)}
    answers = []
    for each in given:
        answer = each if isinstance(each, Answer) else Answer(each)
        if not isinstance(answer.label, Hashable) or answer.label not in numbers:
            rule = f"a class's name, its number from 0 to {len(classes) - 1}, or None"
            raise _breach(plugin, rule, reprlib.repr(answer.label))
        for what, value, most in ("confidence", answer.confidence, 1), ("cost", answer.cost, 1e9):
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise _breach(plugin, f"a {what} from 0 to {most:g}, or None", reprlib.repr(value))
        answers.append(Answer(numbers[answer.label], answer.confidence, answer.cost))
    return answers


def checked_score(metric: str, returned: object) -> float:
    if not isinstance(returned, Real) or not math.isfinite(returned):
        raise _breach(f"metric {metric}", "a finite number", reprlib.repr(returned))
    return float(returned)


def checked_probabilities(plugin: object, returned: Any, *, texts: int, classes: int) -> Floats:
    rows = _finite_rows(plugin, returned, "probabilities", texts)
    if rows.shape[1] != classes:
        raise _breach(plugin, f"a column for each of the {classes} classes", f"{rows.shape[1]}")
    if (rows < 0).any():
        raise _breach(plugin, "probabilities of 0 or more", f"{rows.min():.4g}")
    sums = rows @ np.ones(classes)
    if len(wrong := sums[abs(sums - 1) > 0.01]):
        raise _breach(plugin, "probabilities that sum to 1", f"a sum of {wrong[0]:.4g}")
    return rows


def checked_embeddings(plugin: object, returned: Any, *, texts: int) -> Floats:
    return _finite_rows(plugin, returned, "embeddings", texts)


def _finite_rows(plugin: object, returned: Any, what: str, texts: int) -> Floats:
    rows = _array(plugin, returned, f"{what} as an array")
    if rows.ndim != 2 or len(rows) != texts or rows.dtype.kind not in "fiub":
        found = f"shape {rows.shape} of {rows.dtype}"
        raise _breach(plugin, f"a row of {what} for each of the {texts} texts", found)
    if not np.isfinite(rows).all():
        raise _breach(plugin, f"finite {what}", "NaN" if np.isnan(rows).any() else "infinity")
    return rows.astype(np.promote_types(rows.dtype, np.float32))


def _array(plugin: object, returned: Any, rule: str) -> Any:
    try:
        return np.asarray(returned)
    except ValueError:
        raise _breach(plugin, rule, reprlib.repr(returned)) from None


def _breach(plugin: object, rule: str, found: str) -> ContractError:
    return ContractError(f"The {plugin} must return {rule}, but returned {found}.")
