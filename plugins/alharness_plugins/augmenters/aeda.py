"""An easier data augmentation."""

from collections.abc import Sequence

import numpy as np

import alharness
from alharness_plugins.augmenters.tokens import distinct, join, split

MARKS = ".;?:!,"


class Aeda:
    """Insert punctuation marks at random.

    Karimi, Rossi and Prati 2021, "AEDA: An easier data augmentation technique for text
    classification".

    Each of `n` draws puts a mark before some words: at least one, and at most the share `ratio`.

    The default ratio is the paper's, and `n` is that of `eda`, so that the two compare.
    """

    version = 1

    def __init__(self, n: int = 16, ratio: float = 1 / 3) -> None:
        if n < 1:
            raise ValueError("n must be at least 1")
        if not 0 < ratio <= 1:
            raise ValueError("ratio must be above 0 and at most 1")
        self.n = n
        self.ratio = ratio

    def augment(
        self, texts: Sequence[str], labels: alharness.Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        return [distinct(self._draws(text, rng), text) for text in texts]

    def _draws(self, text: str, rng: np.random.Generator) -> list[str]:
        words, gaps = split(text)
        if not words:
            return []
        most = max(1, int(self.ratio * len(words)))
        draws = []
        for _ in range(self.n):
            count = rng.integers(1, most, endpoint=True)
            places = rng.choice(len(words), count, replace=False)
            marks = rng.integers(len(MARKS), size=count)
            marked = words.copy()
            for place, mark in zip(places.tolist(), marks.tolist(), strict=True):
                marked[place] = f"{MARKS[mark]} {words[place]}"
            draws.append(join(marked, gaps))
        return draws
