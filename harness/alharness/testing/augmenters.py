"""Conformance checks for augmenters."""

from collections.abc import Sequence

import numpy as np

from alharness.loop.contract import checked_variants
from alharness.registry.choice import Choice
from alharness.testing.examples import AWKWARD_TEXTS, expect, expect_repeatable, labelled_texts


def _variants(choice: Choice, texts: Sequence[str]) -> list[list[str]]:
    labels = np.arange(len(texts)) % 2
    returned = choice.build().augment(list(texts), labels, np.random.default_rng(0))
    return checked_variants(choice, returned, texts=len(texts))


def varies_a_batch(choice: Choice) -> None:
    """It returns a list of variants for each text."""
    _variants(choice, labelled_texts(1)[0])
    _variants(choice, labelled_texts(20)[0])


def takes_awkward_texts(choice: Choice) -> None:
    """It takes empty texts, stop words, emoji, Chinese and markup."""
    _variants(choice, AWKWARD_TEXTS)


def keeps_something(choice: Choice) -> None:
    """No variant of a text is empty."""
    texts = ["film", "great film", *labelled_texts(20)[0]]
    for text, variants in zip(texts, _variants(choice, texts), strict=True):
        expect(all(map(str.strip, variants)), f"A variant of {text!r} was empty.")


def is_repeatable(choice: Choice) -> None:
    """The same seed gives the same variants."""
    texts, _ = labelled_texts(20)
    expect_repeatable(_variants(choice, texts) == _variants(choice, texts))


CHECKS = (varies_a_batch, takes_awkward_texts, keeps_something, is_repeatable)
