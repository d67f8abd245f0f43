"""Easy data augmentation."""

from collections.abc import Sequence

import numpy as np

import alharness
from alharness_plugins.augmenters.synonyms import synonyms
from alharness_plugins.augmenters.tokens import distinct, join, split


class Eda:
    """Replace, insert, swap or delete a few words at random.

    Wei and Zou 2019, "EDA: Easy data augmentation techniques for boosting performance on text
    classification tasks". The defaults are the paper's advice for 500 labelled texts.

    Each of `n` draws applies one of the four operations to the share `alpha` of a text's words.

    The authors' code strips all but lower-case letters. Here case, punctuation and markup stay, or
    variants would differ from test texts in a second way. Synonyms come from the table of `plsda`,
    with no threshold: it is narrower than WordNet, but needs no download and holds no slurs.
    """

    version = 1

    def __init__(self, n: int = 16, alpha: float = 0.05) -> None:
        if n < 1:
            raise ValueError("n must be at least 1")
        if not 0 < alpha <= 1:
            raise ValueError("alpha must be above 0 and at most 1")
        self.n = n
        self.alpha = alpha

    def augment(
        self, texts: Sequence[str], labels: alharness.Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        return [distinct(self._draws(text, rng), text) for text in texts]

    def _draws(self, text: str, rng: np.random.Generator) -> list[str]:
        words, gaps = split(text)
        candidates = {i: found for i, word in enumerate(words) if (found := synonyms(word))}
        sources = list(candidates)
        changes = max(1, int(self.alpha * len(words)))

        def synonym(i: int) -> str:
            return candidates[i][rng.integers(len(candidates[i]))]

        def replace(words: list[str], gaps: list[str]) -> None:
            for i in rng.permutation(sources)[:changes].tolist():
                words[i] = synonym(i)

        def insert(words: list[str], gaps: list[str]) -> None:
            for i in rng.choice(sources, changes).tolist():
                place = int(rng.integers(len(words) + 1))
                gaps.insert(min(place + 1, len(words)), " ")
                words.insert(place, synonym(i))

        def swap(words: list[str], gaps: list[str]) -> None:
            for _ in range(changes):
                i, j = rng.choice(len(words), 2, replace=False)
                words[i], words[j] = words[j], words[i]

        def delete(words: list[str], gaps: list[str]) -> None:
            deleted = rng.random(len(words)) < self.alpha
            if deleted.all():
                deleted[rng.integers(len(words))] = False
            for i in np.flatnonzero(deleted)[::-1].tolist():
                del words[i]
                gaps[i : i + 2] = [_close_up(gaps[i], gaps[i + 1])]

        operations = []
        if candidates:
            operations += [replace, insert]
        if len(words) > 1:
            operations += [swap, delete]
        if not operations:
            return []
        draws = []
        for _ in range(self.n):
            changed = words.copy(), gaps.copy()
            operations[rng.integers(len(operations))](*changed)
            draws.append(join(*changed))
        return draws


def _close_up(before: str, after: str) -> str:
    """Join the gaps around a deleted word into one, without the word's own space."""
    if before.endswith(" ") and (after or before == " "):
        return before[:-1] + after
    return before + after.removeprefix(" ")
