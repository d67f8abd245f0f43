"""The baseline."""

from collections.abc import Sequence

import numpy as np

import alharness


class NoAugmentation:
    """Train on the labelled texts alone."""

    version = 1
    is_placebo = True

    def augment(
        self, texts: Sequence[str], labels: alharness.Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        return [[] for _ in texts]
