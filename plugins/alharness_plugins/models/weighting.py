"""How much each training row counts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from alharness import Floats, Integers

_MANY_ROWS = 500


def merge_copies(
    texts: Sequence[str], labels: Integers, weights: Floats | None
) -> tuple[list[str], Integers, Floats]:
    """One row per distinct text and label, with their summed weight, so copies change nothing."""
    totals: defaultdict[tuple[str, int], float] = defaultdict(float)
    given = np.ones(len(texts)) if weights is None else np.asarray(weights)
    for text, label, weight in zip(texts, np.asarray(labels).tolist(), given.tolist(), strict=True):
        if weight > 1e-30:
            totals[text, label] += weight
    return (
        [text for text, _ in totals],
        np.array([label for _, label in totals]),
        # Rounded, since six sixths must be exactly one, but with no small weight lost.
        np.array(list(totals.values()), np.float32).astype(float),
    )


def has_soft_labels(texts: Sequence[str]) -> bool:
    """Whether, once copies are merged, many of these rows give a text a second class.

    An assistant's labels do that. The few conflicts among an augmenter's variants do not.
    """
    distinct = len(set(texts))
    return len(texts) - distinct >= max(_MANY_ROWS, distinct / 5)


def by_text(
    texts: Sequence[str], labels: Integers, weights: Floats, n_classes: int
) -> tuple[list[str], Floats]:
    """The distinct texts, and for each a row with its weight in every class."""
    places: dict[str, int] = {}
    rows = np.array([places.setdefault(text, len(places)) for text in texts])
    table = np.zeros((len(places), n_classes))
    np.add.at(table, (rows, labels), weights)
    return list(places), table


def balance(labels: Integers, weights: Floats) -> Floats:
    """The same total weight, shared equally among the classes that are present."""
    per_class = np.bincount(labels, weights)
    equal_share: float = weights.sum() / np.count_nonzero(per_class)
    return weights * equal_share / per_class[labels]
