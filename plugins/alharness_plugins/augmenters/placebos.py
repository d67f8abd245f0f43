"""The two augmenters that add no information: the baseline `none`, and the placebo `repeat`."""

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


class Repeat:
    """Add exact copies: a placebo for the other augmenters.

    Copies hold no new information, so whatever they gain is the effect of longer training.
    """

    version = 1
    is_placebo = True

    def __init__(self, n: int = 5) -> None:
        if n < 1:
            raise ValueError("n must be at least 1")
        self.n = n

    def augment(
        self, texts: Sequence[str], labels: alharness.Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        return [[text] * self.n for text in texts]
