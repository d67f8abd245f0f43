"""What the policies for a rare class have in common, and the two simplest of them."""

import numpy as np

from alharness import Generate, History, Integers, Label


class Balanced:
    """Keeps the training set at `negatives` per positive, as Lin, Mausam and Weld (2018) do."""

    needs: tuple[str, ...] = ("positive", "generated")

    def __init__(self, negatives: int = 3) -> None:
        if negatives < 1:
            raise ValueError("negatives must be at least 1")
        self.negatives = negatives

    def generate(self, history: History) -> Generate:
        return Generate(history.batch, self.negatives)

    def training_set(self, history: History, rng: np.random.Generator) -> Integers:
        """Each batch's positives, and a random few of its negatives."""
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
