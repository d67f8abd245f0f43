"""Ensembles of the run's own model, by bagging (Abe and Mamitsuka 1998)."""

from collections.abc import Iterator

import numpy as np

from alharness import Floats, Query


def bootstrap_predictions(query: Query, members: int, texts: list[str]) -> Iterator[Floats]:
    """The predictions of fresh models, each fitted on a resample of the labelled set.

    Unlike dropout, that works with every model.
    """
    size = len(query.labelled)
    for _ in range(members):
        model = query.train(query.rng.integers(size, size=size))
        yield np.asarray(model.predict_proba(texts), np.float64)
