"""MB-CB: MakeBalanced-CostBound (Lin, Mausam and Weld 2018)."""

import math
from statistics import fmean

from alharness import Generate, History, Label
from alharness_plugins.policies.rare import Balanced


class MakeBalancedCostBound(Balanced):
    """Label or generate, whichever may give a positive more cheaply."""

    version = 1

    def __init__(self, c: float = 1.0, negatives: int = 3) -> None:
        super().__init__(negatives)
        if c < 0:
            raise ValueError("c must be 0 or more")
        self.c = c

    def next(self, history: History) -> Label | Generate:
        assert history.generate_price is not None
        if history.purchases and history.generate_price < self.bound(history):
            return self.generate(history)
        return Label(history.batch)

    def bound(self, history: History) -> float:
        """A lower confidence bound on what a positive costs by labelling."""
        labelled = [purchase for purchase in history.purchases if not purchase.generated]
        per_positive = [batch.cost / max(int(batch.labels.sum()), 1) for batch in labelled]
        # With its negatives, a generated batch is several times the size of a labelled one.
        observations = len(labelled) + (1 + self.negatives) * (
            len(history.purchases) - len(labelled)
        )
        return fmean(per_positive) - math.sqrt(self.c * math.log(observations) / len(labelled))
