"""Variants of reviews that the process has not seen, and what self-training adds to a round.

All runs on one thread. Tables and models are loaded first.
"""

from itertools import count

import nltk
import numpy as np
import pytest

import alharness
from alharness.loop.simulation import Simulation
from alharness_plugins.augmenters import alharness_augmenters
from support import first_run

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


def test_masked_lm(benchmark, smoke, reviews):
    """It has no peer here: nlpaug's `ContextualWordEmbsAug` fails with transformers 5."""
    if smoke:
        pytest.skip("downloads a model")
    augmenter, rng = alharness.make("augmenter", "masked-lm"), np.random.default_rng(0)

    def augment(texts):
        return augmenter.augment(texts, np.zeros(len(texts), int), rng)

    texts = [" ".join(text.split()[:20]) for text in reviews[0][:10]]
    measure(benchmark, "masked-lm, 5 variants of 20 words", "alharness", augment, texts, 1)


@pytest.mark.parametrize("augmenter", ["none", "self-training"])
@pytest.mark.parametrize("classes", [6, 150])
def test_a_round_with_self_training(benchmark, smoke, classes, augmenter):
    """CLINC's intents, as they are or merged into six classes, with `sentence`."""
    if smoke:
        pytest.skip("downloads a model and a data set")
    frame = alharness.make("dataset", "clinc150").load()
    frame = frame[["text"]].assign(label=frame.label.factorize()[0] * classes // 150)
    sizes = {"pool": 20_000, "test": 2000, "start": 512, "budget": 1024}
    run = Simulation(*first_run(sizes, dataset=frame, model="sentence", augmenter=augmenter))
    alharness.make("model", "sentence").embed(run.split.pool.texts)
    run.step()  # Finds the neighbours.
    benchmark.group = f"a round, {classes} classes, pool of {len(run.split.pool):,}"
    benchmark.extra_info["who"] = augmenter
    benchmark.pedantic(run.step, rounds=3)
