"""A fit on 1,000 reviews and then 5,000 predictions, on one thread.

Every round gets texts that the process has not seen, so that no cache of tokens helps.
"""

import subprocess
import sys
from itertools import count
from pathlib import Path
from time import perf_counter

import numpy as np
import pytest
from sklearn.metrics import f1_score

from alharness.registry.choice import choose
from alharness.registry.discovery import Registry
from literal import LITERAL

FRESH = count(1)


def measure(benchmark, build, reviews, rounds):
    train, labels, test, truth = reviews
    scores, fits = [], []

    def unseen_texts():
        padding = " " * next(FRESH)
        return ([text + padding for text in train], [text + padding for text in test]), {}

    def fit_and_predict(train, test):
        model, started = build(), perf_counter()
        model.fit(train, labels, n_classes=2, rng=np.random.default_rng(len(scores)))
        fits.append(perf_counter() - started)
        scores.append(f1_score(truth, model.predict_proba(test).argmax(axis=1), average="macro"))

    benchmark.pedantic(fit_and_predict, setup=unseen_texts, rounds=rounds)
    benchmark.extra_info.update({"fit s": np.median(fits), "F1": np.mean(scores)})


def built_in(name):
    choice = choose(Registry(), "model", name)
    choice.fetched()
    return choice.build


@pytest.mark.parametrize("name", LITERAL)
@pytest.mark.parametrize("who", ["stop_words=keep", "stop_words=remove", "literal Keras"])
def test_against_the_literal_version(benchmark, smoke, reviews, name, who):
    """The literal version removes stop words, and so reads half as many words as the default."""
    steps = 1 if smoke else 96
    benchmark.group = f"{name}:steps=96, 1,000 reviews, 5,000 predictions"
    benchmark.extra_info["who"] = who
    if who == "literal Keras":
        measure(benchmark, lambda: LITERAL[name](steps), reviews, rounds=1 if smoke else 2)
    else:
        measure(benchmark, built_in(f"{name}:steps={steps},{who}"), reviews, 1 if smoke else 5)


@pytest.mark.parametrize("name", ["logreg", "mlp", "cnn", "colstm"])
def test_with_defaults(benchmark, smoke, reviews, name):
    benchmark.group = "models with their defaults, 1,000 reviews, 5,000 predictions"
    benchmark.extra_info["who"] = name
    measure(benchmark, built_in(name), reviews, rounds=1 if smoke else 3)


@pytest.mark.parametrize("name", ["sentence", "albert", "mda-bilstm"])
def test_costly_models(benchmark, smoke, reviews, name, tmp_path, monkeypatch):
    """Encoding dominates the first two, so the cache starts empty and the texts are few."""
    monkeypatch.setenv("ALHARNESS_CACHE", str(tmp_path))
    few = [part[: 4 if smoke else 50] for part in reviews]
    benchmark.group = "costly models with their defaults, 50 reviews, 50 predictions"
    benchmark.extra_info["who"] = name
    short = ":steps=1" if smoke and name != "sentence" else ""
    measure(benchmark, built_in(name + short), few, rounds=1)


def test_the_gpu_check_can_be_rehearsed(users_environment):
    command = [sys.executable, Path(__file__).with_name("gpu.py"), "--rehearse", "--seeds=1"]
    printed = subprocess.check_output([*command, "--jobs=2"], env=users_environment, text=True)
    assert printed.count("× |") == 7
    assert "The CPU verified" in printed
