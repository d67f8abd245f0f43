"""A transformer that is trained whole, with a linear layer on top."""

from collections.abc import Sequence

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.exporting import Softmax
from alharness_plugins.models.tuning.batches import by_length, draw
from alharness_plugins.models.tuning.model import TunedModel


class FineTune(TunedModel):
    """A pretrained transformer, fine-tuned anew in every round.

    Devlin et al. 2019, with the loop and the optimiser of ActiveGLAE (Rauch et al. 2023).

    The default encoder is that of `sentence`, so that the two differ in their training alone.
    """

    version = 1
    default_epochs = 5
    default_rate = 5e-5

    def _train(
        self,
        texts: list[str],
        labels: Integers,
        weights: Floats,
        n_classes: int,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        from alharness_plugins.models.tuning.losses import Head

        drawn = draw(weights, steps * self.batch_size, rng)
        used, times = np.unique(drawn, return_counts=True)
        self._classes, self._n_classes = np.unique(labels[used]), n_classes
        columns = np.searchsorted(self._classes, labels)
        pretrained = self.embed([texts[row] for row in used])
        self._head = Head(pretrained, columns[used], times).requires_grad_(False)
        if len(self._classes) > 1:
            batches = by_length(drawn.reshape(steps, -1), texts, rng)
            self._tune(self._head, texts, columns, batches, rng)

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        probabilities = np.zeros((len(texts), self._n_classes))
        probabilities[:, self._classes] = self._head.probabilities(self.embed(texts))
        return probabilities

    def _softmax(self) -> Softmax:
        return Softmax.of(*self._head.as_arrays(), self._classes, self._n_classes)
