"""An augmenter plugin as the loop uses it, and the placebo that stands in for one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from alharness.api import Extra, Integers, Query
from alharness.loop.contract import checked_extra, checked_variants
from alharness.loop.randomness import seeded_like
from alharness.loop.stopwatch import Stopwatch
from alharness.registry.choice import Choice

Variants = Sequence[Sequence[str]]
"""A list of variants for each text."""


class CheckedAugmenter:
    """Calls the plugin seeded and timed, and checks what it returns."""

    def __init__(self, choice: Choice, stopwatch: Stopwatch) -> None:
        self.plugin = choice.build()
        self._choice = choice
        self._stopwatch = stopwatch

    def augment(self, texts: Sequence[str], labels: Integers, rng: np.random.Generator) -> Variants:
        if not hasattr(self.plugin, "augment"):
            return [()] * len(texts)
        with self._stopwatch.timing("augment"), seeded_like(rng):
            returned = self.plugin.augment(list(texts), labels.copy(), rng)
        return checked_variants(self._choice, returned, texts=len(texts))

    def expand(self, query: Query) -> Extra:
        with self._stopwatch.timing("augment"), seeded_like(query.rng):
            returned = self.plugin.expand(query)
        return checked_extra(self._choice, returned, classes=query.n_classes)


class Placebo:
    """Adds the labels and weights that an augmenter adds, but no new text."""

    def __init__(self, augmenter: CheckedAugmenter) -> None:
        self.plugin = augmenter.plugin
        self._augmenter = augmenter

    def augment(self, texts: Sequence[str], labels: Integers, rng: np.random.Generator) -> Variants:
        """Return an exact copy of its text in the place of each variant."""
        variants = self._augmenter.augment(texts, labels, rng)
        return [[text] * len(own) for text, own in zip(texts, variants, strict=True)]

    def expand(self, query: Query) -> Extra:
        """Return an empty text in the place of each extra example's."""
        extra = self._augmenter.expand(query)
        return replace(extra, texts=[""] * len(extra.texts))
