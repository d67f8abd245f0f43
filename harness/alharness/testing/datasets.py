"""Conformance checks for data sets."""

import numpy as np

from alharness.data.split import split
from alharness.registry.choice import Choice
from alharness.running.datasets import corpus_of
from alharness.testing.examples import expect


def can_be_split(choice: Choice) -> None:
    """It loads texts and labels that give a pool and a test set."""
    corpus = corpus_of(choice)
    size = len(corpus.texts)
    split(corpus, np.arange(size), pool=size, test=size)


def is_repeatable(choice: Choice) -> None:
    """It loads the same data each time."""
    expect(corpus_of(choice).fingerprint == corpus_of(choice).fingerprint, "Two loads differed.")


CHECKS = (can_be_split, is_repeatable)
