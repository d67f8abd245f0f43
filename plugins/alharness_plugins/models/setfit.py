"""A sentence encoder that is trained on pairs of texts, with logistic regression on top."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.exporting import Softmax
from alharness_plugins.models.linear import fit_linear
from alharness_plugins.models.tuning.batches import draw, partners
from alharness_plugins.models.tuning.model import TunedModel


@dataclass(eq=False)
class SetFit(TunedModel):
    """A sentence encoder tuned to draw each class together, then logistic regression.

    Tunstall et al. 2022, "Efficient Few-Shot Learning Without Prompts".

    The paper encodes a text anew for each pair, 80 times in all. Here all the pairs within a batch
    count, so 10 encodings give it about 150.
    """

    max_tokens: int = 256
    c: float = 10.0

    version = 1
    default_epochs = 10
    default_rate = 2e-5

    def __post_init__(self) -> None:
        if self.batch_size < 4 or self.batch_size % 2:
            raise ValueError("batch_size must be an even number, and at least 4")
        if not 0 < self.c < np.inf:
            raise ValueError("c must be a number above 0")
        super().__post_init__()

    def _train(
        self,
        texts: list[str],
        labels: Integers,
        weights: Floats,
        n_classes: int,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        from alharness_plugins.models.tuning.losses import PairLoss

        if len(np.unique(labels)) > 1:
            # Among many classes, few texts would meet one of their own in a batch by chance.
            drawn = draw(weights, steps * self.batch_size // 2, rng).reshape(steps, -1)
            batches = np.hstack([drawn, partners(drawn, labels, weights, rng)])
            self._tune(PairLoss(), texts, labels, batches, rng)
        self._linear = fit_linear(self.embed(texts), labels, weights, n_classes=n_classes, c=self.c)

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        return self._linear.predict_proba(self.embed(texts))

    def _softmax(self) -> Softmax:
        return self._linear.as_softmax()
