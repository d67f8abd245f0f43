"""Measures of how unsure a prediction is, each with a value per row of probabilities."""

import numpy as np

from alharness import Floats


def log(values: Floats) -> Floats:
    """The natural logarithm, kept finite at 0 so that 0 · log 0 is 0."""
    return np.log(np.maximum(values, np.finfo(np.float32).tiny))


def entropy(probabilities: Floats) -> Floats:
    """−Σ p log p, in nats."""
    entropies: Floats = -np.einsum("ij,ij->i", probabilities, log(probabilities))
    return entropies


def margin(probabilities: Floats) -> Floats:
    """The largest probability minus the second largest."""
    first, second = np.zeros((2, len(probabilities)), probabilities.dtype)
    # A pass per class is several times as fast as sorting each short row.
    for column in probabilities.T:
        np.maximum(second, np.minimum(first, column), out=second)
        np.maximum(first, column, out=first)
    margins: Floats = first - second
    return margins
