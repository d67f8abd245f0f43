"""Variants of reviews that the process has not seen, on one thread. Tables are loaded first."""

from itertools import count

import nltk
import numpy as np
import pytest

from alharness_plugins.augmenters import alharness_augmenters

FRESH = count(1)


def measure(benchmark, group, who, augment, texts, rounds):
    benchmark.group = group
    augment(["a terrible film"])

    def unseen_texts():
        padding = " " * next(FRESH)
        return ([text + padding for text in texts],), {}

    variants = sum(map(len, benchmark.pedantic(augment, setup=unseen_texts, rounds=rounds)))
    assert variants
    benchmark.extra_info.update({"who": who, "variants/s": variants / benchmark.stats["median"]})


@pytest.mark.parametrize("name", ["plsda", "repeat", "eda", "aeda"])
def test_alharness(benchmark, reviews, name):
    augmenter, rng = alharness_augmenters()[name](n=5), np.random.default_rng(0)

    def augment(texts):
        return augmenter.augment(texts, np.zeros(len(texts), int), rng)

    measure(
        benchmark, f"{name}, 5 variants of 200 reviews", "alharness", augment, reviews[0][:200], 5
    )


def test_nlpaug(benchmark, smoke, reviews):
    try:
        nltk.corpus.wordnet.synsets("film")
        nltk.pos_tag(["film"])
    except LookupError:
        pytest.skip("python -m nltk.downloader wordnet omw-1.4 averaged_perceptron_tagger_eng")
    from nlpaug.augmenter.word import SynonymAug

    peer = SynonymAug(aug_src="wordnet")

    def augment(texts):
        return [peer.augment(text, n=5) for text in texts]

    group = "plsda, 5 variants of 200 reviews"
    measure(benchmark, group, "nlpaug", augment, reviews[0][:200], 1 if smoke else 2)
