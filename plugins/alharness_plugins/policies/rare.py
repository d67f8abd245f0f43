"""The policies of Lin, Mausam and Weld 2018 for a rare class, whose texts are called positives.

In each round they either have pool texts labelled, or have new positives written. `mb-cb` is the
paper's MakeBalanced-CostBound, and the other two are its baselines.
"""

import math
from statistics import fmean

import numpy as np

from alharness import Generate, History, Integers, Label


class Balanced:
    """A base for policies that train on at most `negatives` negatives for each positive."""

    needs: tuple[str, ...] = ("positive", "generated")

    def __init__(self, negatives: int = 3) -> None:
        if negatives < 1:
            raise ValueError("negatives must be at least 1")
        self.negatives = negatives

    def generate(self, history: History) -> Generate:
        return Generate(history.batch, self.negatives)

    def training_set(self, history: History, rng: np.random.Generator) -> Integers:
        """Keep each batch's positives, and a random few of its negatives."""
        kept, offset = [], 0
        for purchase in history.purchases:
            positives = np.flatnonzero(purchase.labels == 1)
            negatives = rng.permutation(np.flatnonzero(purchase.labels == 0))
            quota = self.negatives * max(len(positives), 1)
            kept += [offset + positives, offset + negatives[:quota]]
            offset += len(purchase.labels)
        return np.sort(np.concatenate(kept))


class LabelOnly(Balanced):
    """Only label, and drop most of a batch's negatives."""

    version = 1
    needs = ("positive",)

    def next(self, history: History) -> Label:
        return Label(history.batch)


class RoundRobin(Balanced):
    """Have a batch written, then one labelled, and so on."""

    version = 1

    def next(self, history: History) -> Label | Generate:
        return Label(history.batch) if len(history.purchases) % 2 else self.generate(history)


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
        """Return a lower confidence bound on what it costs to find a positive by labelling."""
        labelled = [purchase for purchase in history.purchases if not purchase.generated]
        per_positive = [batch.cost / max(int(batch.labels.sum()), 1) for batch in labelled]
        # With its negatives, a generated batch is several times the size of a labelled one.
        generated = len(history.purchases) - len(labelled)
        observations = len(labelled) + (1 + self.negatives) * generated
        return fmean(per_positive) - math.sqrt(self.c * math.log(observations) / len(labelled))
