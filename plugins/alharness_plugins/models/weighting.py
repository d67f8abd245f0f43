"""How much each training row counts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from alharness import Floats, Integers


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


def balance(labels: Integers, weights: Floats) -> Floats:
    """The same total weight, shared equally among the classes that are present."""
    per_class = np.bincount(labels, weights)
    equal_share: float = weights.sum() / np.count_nonzero(per_class)
    return weights * equal_share / per_class[labels]
