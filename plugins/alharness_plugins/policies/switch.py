"""A policy that changes the sampler partway through a run."""

import alharness
from alharness import History, Label


class Switch:
    """Let another sampler take over, once `at` texts have labels.

    Aarts 2025 proposes it as future work.
    """

    version = 1

    def __init__(self, to: str = "margin", at: int = 256) -> None:
        if at < 1:
            raise ValueError("at must be at least 1; --first chooses the starting set")
        self.to = to
        self.at = at
        self._sampler = alharness.make("sampler", to.replace(";", ","))

    def next(self, history: History) -> Label:
        labels = sum(len(purchase.labels) for purchase in history.purchases)
        return Label(history.batch, self._sampler if labels >= self.at else None)
