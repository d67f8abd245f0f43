"""Measures how unsure a model is of each text, by its probabilities or by an ensemble."""

from collections.abc import Iterator

import numpy as np

from alharness import Floats, Query


def log(values: Floats) -> Floats:
    """Return the natural logarithm, kept finite at 0 so that 0 · log 0 is 0."""
    return np.log(np.maximum(values, np.finfo(np.float32).tiny))


def entropy(probabilities: Floats) -> Floats:
    """Return −Σ p log p for each row, in nats."""
    entropies: Floats = -np.einsum("ij,ij->i", probabilities, log(probabilities))
    return entropies


def margin(probabilities: Floats) -> Floats:
    """Return each row's largest probability minus its second largest."""
    first, second = np.zeros((2, len(probabilities)), probabilities.dtype)
    # A pass per class is several times as fast as sorting each short row.
    for column in probabilities.T:
        np.maximum(second, np.minimum(first, column), out=second)
        np.maximum(first, column, out=first)
    margins: Floats = first - second
    return margins


def bootstrap_predictions(query: Query, members: int, texts: list[str]) -> Iterator[Floats]:
    """Yield the predictions of new models, each fitted on a resample of the labelled set.

    This is bagging (Abe and Mamitsuka 1998). Unlike dropout, it works with every model.
    """
    size = len(query.labelled)
    for _ in range(members):
        model = query.train(query.rng.integers(size, size=size))
        yield np.asarray(model.predict_proba(texts), np.float64)
