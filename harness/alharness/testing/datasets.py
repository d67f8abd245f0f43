"""Conformance checks for data sets."""

import numpy as np

from alharness.data.split import Sizes, Splitter
from alharness.registry.choice import Choice
from alharness.study.datasets import corpus_of
from alharness.testing.examples import expect


def can_be_split(choice: Choice) -> None:
    """It loads texts and labels that give a pool and a test set."""
    corpus = corpus_of(choice)
    size = len(corpus.texts)
    Splitter.of(corpus, np.arange(size), Sizes(pool=size, test=size)).split(0)


def is_repeatable(choice: Choice) -> None:
    """It loads the same data each time."""
    expect(corpus_of(choice).fingerprint == corpus_of(choice).fingerprint, "Two loads differed.")


CHECKS = (can_be_split, is_repeatable)
