"""Query by committee."""

import numpy as np

from alharness import Integers, Query
from alharness_plugins.samplers.ranking import largest
from alharness_plugins.samplers.uncertainty import bootstrap_predictions, entropy


class Committee:
    """Pick the texts on which an ensemble's votes are most split.

    Seung, Opper and Sompolinsky 1992, "Query by Committee", with the vote entropy of Dagan and
    Engelson 1995.
    """

    version = 1

    def __init__(self, members: int = 5) -> None:
        if members < 2:
            raise ValueError("members must be at least 2")
        self.members = members

    def select(self, query: Query) -> Integers:
        votes = np.zeros((len(query.pool), query.n_classes))
        for prediction in bootstrap_predictions(query, self.members, query.pool.texts):
            votes[np.arange(len(votes)), prediction.argmax(axis=1)] += 1
        # Rounded, so that the same split among other classes is a tie.
        return largest(entropy(votes / self.members).round(12), query.n)
