"""The scores of a prediction."""

import numpy as np

from alharness.api import Integers


def macro_f1(truth: Integers, predicted: Integers) -> float:
    """The mean F1 of the classes in `truth`, so that all arms are averaged over the same ones."""
    size = max(truth.max(), predicted.max()) + 1
    actual, claimed = np.bincount(truth, minlength=size), np.bincount(predicted, minlength=size)
    hits = np.bincount(truth[truth == predicted], minlength=size)
    present = actual > 0
    return float(np.mean(2 * hits[present] / (actual + claimed)[present]))


def accuracy(truth: Integers, predicted: Integers) -> float:
    return float(np.mean(truth == predicted))
