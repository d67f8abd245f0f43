"""The default policy, which has one batch labelled in every round."""

from alharness import History, Label


class Batch:
    """Label the sampler's batch, and train on everything."""

    version = 1

    def next(self, history: History) -> Label:
        return Label(history.batch)
