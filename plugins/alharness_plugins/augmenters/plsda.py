"""Part-of-speech lexical substitution."""

from collections.abc import Sequence
from operator import getitem

import numpy as np

import alharness
from alharness_plugins.augmenters.choices import draw_choices
from alharness_plugins.augmenters.slots import find_slots
from alharness_plugins.augmenters.synonyms import PARTS_OF_SPEECH
from alharness_plugins.augmenters.tokens import join


class Plsda:
    """Replace English words with close WordNet synonyms.

    Xiang et al. 2021, "Lexical data augmentation for sentiment analysis", as used by Aarts 2025.

    A word's candidates are its synonyms of the same part of speech whose similarity to it is at
    least `threshold`. Each of `n` variants replaces each word of `pos` with probability `p`, by a
    candidate drawn uniformly.

    Verbs are not in the default `pos`, since a verb's synonym often needs another object or
    preposition. scripts/build_synonyms.py says which words are candidates.
    """

    version = 1

    def __init__(
        self,
        n: int = 5,
        p: float = 0.5,
        threshold: float = 0.3,
        pos: str = "noun+adjective+adverb",
    ) -> None:
        if n < 1:
            raise ValueError("n must be at least 1")
        if not 0 < p <= 1:
            raise ValueError("p must be above 0 and at most 1")
        if not 0 <= threshold <= 1:
            raise ValueError("threshold must be between 0 and 1")
        self.n = n
        self.p = p
        self.threshold = threshold
        self.pos = pos
        self._parts_of_speech = frozenset(pos.split("+"))
        if not self._parts_of_speech <= PARTS_OF_SPEECH:
            valid = ", ".join(sorted(PARTS_OF_SPEECH))
            raise ValueError(f"pos must be one or more of {valid}, joined with +")

    def augment(
        self, texts: Sequence[str], labels: alharness.Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        return [self._variants(text, rng) for text in texts]

    def _variants(self, text: str, rng: np.random.Generator) -> list[str]:
        options, gaps = find_slots(text, self._parts_of_speech, self.threshold)
        choices = draw_choices([len(slot) - 1 for slot in options], self.p, self.n, rng)
        return [join(list(map(getitem, options, choice)), gaps) for choice in choices]
