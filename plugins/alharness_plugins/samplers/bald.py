"""Bayesian active learning by disagreement."""

import numpy as np

from alharness import Integers, Query
from alharness_plugins.samplers.ranking import largest
from alharness_plugins.samplers.uncertainty import bootstrap_predictions, entropy


class Bald:
    """Pick texts on which an ensemble's members confidently differ.

    Houlsby et al. 2011, "Bayesian Active Learning for Classification and Preference Learning".
    """

    version = 1

    def __init__(self, members: int = 5) -> None:
        if members < 2:
            raise ValueError("members must be at least 2")
        self.members = members

    def select(self, query: Query) -> Integers:
        mean_prediction = np.zeros((len(query.pool), query.n_classes))
        mean_entropy = np.zeros(len(query.pool))
        for prediction in bootstrap_predictions(query, self.members, query.pool.texts):
            mean_prediction += prediction / self.members
            mean_entropy += entropy(prediction) / self.members
        information = entropy(mean_prediction) - mean_entropy
        return largest(information.round(12), query.n)  # Full agreement is 0, not ±1e-16.
