"""Part-of-speech lexical substitution."""

from collections.abc import Sequence
from operator import getitem

import numpy as np

import alharness
from alharness_plugins.augmenters.slots import find_slots
from alharness_plugins.augmenters.synonyms import PARTS_OF_SPEECH
from alharness_plugins.augmenters.tokens import join

Replacements = tuple[int, ...]
"""For each slot, 0 to keep its word, or else the number of the candidate that replaces it."""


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


def draw_choices(
    sizes: Sequence[int], p: float, n: int, rng: np.random.Generator
) -> list[Replacements]:
    """Draw `n` distinct ways to replace some words, or all of them if there are fewer.

    Each slot is replaced with probability `p`, by one of its `sizes[slot]` candidates. The result
    is distributed as if one drew again after each repeat.
    """
    replaced = rng.random((n, len(sizes))) < p
    candidates = 1 + (rng.random((n, len(sizes))) * sizes).astype(int)
    found = dict.fromkeys(tuple(row) for row in (replaced * candidates).tolist() if any(row))
    if len(found) < n:
        # Drawing again could take for ever if p is extreme or n is near the number that exist.
        found |= dict.fromkeys(filter(any, _without_replacement(sizes, p, n + 1, rng)))
    return list(found)[:n]


def _without_replacement(
    sizes: Sequence[int], p: float, n: int, rng: np.random.Generator
) -> list[Replacements]:
    """Draw `n` distinct choices by stochastic beam search (Kool et al. 2019).

    Every choice first turns up after an exponential wait, at the rate of its probability. A prefix
    turns up with its earliest continuation, so only the `n` earliest prefixes need extending.
    Rates and times are logarithms, because a long text's probabilities underflow.
    """
    prefixes: list[Replacements] = [()]
    rates, times = np.zeros(1), np.full(1, -np.inf)
    with np.errstate(divide="ignore"):
        for size in sizes:
            rates = rates[:, None] + np.log([1 - p] + [p / size] * size)
            waits = np.log(rng.exponential(size=rates.shape)) - rates
            after_earliest = waits + np.log1p(-np.exp(waits.min(axis=1, keepdims=True) - waits))
            times = np.logaddexp(times[:, None], after_earliest).ravel()
            kept = np.argsort(times, kind="stable")[:n]
            kept = kept[times[kept] < np.inf]
            prefixes = [(*prefixes[k // (size + 1)], k % (size + 1)) for k in kept.tolist()]
            rates, times = rates.ravel()[kept], times[kept]
    return prefixes
