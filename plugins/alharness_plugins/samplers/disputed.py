"""Sampling where the model contradicts the assistant."""

import numpy as np

from alharness import NO_ANSWER, Integers, Query
from alharness_plugins.samplers.ranking import smallest


class Disputed:
    """Pick the texts where the model most prefers another class to the assistant's.

    The model has been trained on the assistant's labels, so these are the ones that it could not
    reconcile with the rest. After them come the texts where it agrees most narrowly. An abstention
    counts as agreement.
    """

    version = 1
    needs = ("assistant",)

    def select(self, query: Query) -> Integers:
        probabilities, suggestions = query.pool.probabilities, query.pool.suggestions
        classes = np.where(suggestions == NO_ANSWER, probabilities.argmax(axis=1), suggestions)
        is_suggested = classes[:, None] == np.arange(probabilities.shape[1])
        best_other = np.where(is_suggested, 0, probabilities).max(axis=1)
        return smallest(probabilities[is_suggested] - best_other, query.n)
