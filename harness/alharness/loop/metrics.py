"""The scores that need no plugin."""

import math

import numpy as np

from alharness.api import Integers
from alharness.data.split import POSITIVE


def standard_scores(truth: Integers, predicted: Integers) -> dict[str, float]:
    """From one count, since three calls of scikit-learn would take as long as a round of `logreg`.

    F1 is the mean over the classes in `truth`, so that all arms are averaged over the same ones.
    """
    size = max(truth.max(), predicted.max()) + 1
    actual, claimed = np.bincount(truth, minlength=size), np.bincount(predicted, minlength=size)
    hits = np.bincount(truth[truth == predicted], minlength=size)
    present, texts, right = actual > 0, len(truth), int(hits.sum())
    spread = math.sqrt((texts**2 - int(claimed @ claimed)) * (texts**2 - int(actual @ actual)))
    return {
        "f1": float(np.mean(2 * hits[present] / (actual + claimed)[present])),
        "accuracy": right / texts,
        "mcc": (right * texts - int(actual @ claimed)) / spread if spread else 0.0,
    }


def positive_f1(truth: Integers, predicted: Integers) -> float:
    actual, claimed = truth == POSITIVE, predicted == POSITIVE
    return float(2 * np.sum(actual & claimed) / max(actual.sum() + claimed.sum(), 1))
