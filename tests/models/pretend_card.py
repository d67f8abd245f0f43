"""Trains the networks on the code path of a GPU, with a CPU for the card, and prints what it saw.

It runs in a process of its own, since a process has one back end.
"""

import json
import os
import sys
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from alharness_plugins.datasets.embedded import Imdb
from alharness_plugins.models import albert_head
from alharness_plugins.models.cnn import CNN
from alharness_plugins.models.colstm import CoLSTM
from alharness_plugins.models.mda.model import MDABiLSTM
from alharness_plugins.models.networks.backend import backend, keras
from alharness_plugins.models.networks.schedule import Schedule
from models.tiny import examples

TEXTS, LABELS = examples(64, classes=(0, 1))
HELD_OUT, TRUTH = examples(20, classes=(0, 1), seed=1)


def token_vectors(texts):
    """An encoder that gives each word a random vector of its own."""

    def vector(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=32)

    return [np.array([vector(word) for word in text.split()], np.float16) for text in texts]


def _word_round(make):
    model = make().fit(TEXTS, LABELS, n_classes=2, rng=np.random.default_rng(0))
    return model.predict_proba(HELD_OUT)


def _albert_round():
    rng = np.random.default_rng(0)
    plan = Schedule(steps=30).plan(TEXTS, LABELS, None, rng)
    return albert_head.fit(token_vectors, 12, plan, 2, rng).predict(HELD_OUT, "probabilities")


ROUNDS = {
    "cnn": partial(_word_round, partial(CNN, steps=12)),
    "colstm": partial(_word_round, partial(CoLSTM, steps=12, max_tokens=20)),
    "albert": _albert_round,
    "mda-bilstm": partial(_word_round, partial(MDABiLSTM, "word", width=16, hidden=16, steps=20)),
}


def restarts():
    """Each draws other rows, and so has a vocabulary of its own."""
    models, rngs = [CNN(steps=6), CNN(steps=6)], [np.random.default_rng(seed) for seed in (0, 1)]
    texts, labels = examples(400, classes=(0, 1))
    texts = [f"{text} word{row}" for row, text in enumerate(texts)]
    CNN.fit_together(models, texts, labels, n_classes=2, rngs=rngs, weights=np.full(400, 0.1))
    return np.concatenate([model.predict_proba(HELD_OUT) for model in models])


class Spy:
    """Stands between host and device. The host can use a result only by fetching it."""

    def __init__(self):
        self.calls, self.fetched, self.is_idle = 0, [], False
        self._call, backend._call, backend.card = backend._call, self.call, "Pretend card"

    def call(self, function, state, inputs, settings):
        self.calls += 1
        state, inputs = keras.tree.map_structure(lambda x: getattr(x, "held", x), (state, inputs))
        if self.is_idle:  # The same programs are compiled, and their loops end at once.
            inputs["count"] = np.int32(0)
        results = self._call(function, state, inputs, settings)
        return keras.tree.map_structure(lambda x: _OnDevice(x, self.fetched), results)

    def watch(self, work):
        self.calls, self.fetched = 0, []
        return {"probabilities": work().tolist(), "calls": self.calls, "fetched": self.fetched}


class _OnDevice:
    def __init__(self, held, fetched):
        self.held, self._fetched = held, fetched

    def __array__(self, dtype=None, copy=None):
        self._fetched.append(tuple(self.held.shape))
        return np.asarray(self.held)


def compilations():
    """XLA writes a file for every program that it compiles."""
    folder = Path(os.environ["XLA_FLAGS"].split()[0].removeprefix("--xla_dump_to="))
    return len(list(folder.glob("*.before_optimizations.txt")))


def standard_run(reviews, seed):
    """The fits of `standard` on IMDB, for a sampler that prefers long texts."""
    before, pool = compilations(), reviews.sample(3000, random_state=seed)
    texts = [*pool.text[:128], *sorted(pool.text[128:], key=len, reverse=True)]
    for bought in range(128, 1025, 64):
        rng = np.random.default_rng([seed, bought])
        model = CNN().fit(texts[:bought], np.arange(bought) % 2, n_classes=2, rng=rng)
        model.predict_proba(texts[bought:])
    return compilations() - before


if __name__ == "__main__":
    spy = Spy()
    spy.is_idle, reviews = True, Imdb().load()
    report = {"compilations": [standard_run(reviews, seed) for seed in (0, 1)]}
    spy.is_idle = False
    report |= {name: spy.watch(work) for name, work in (ROUNDS | {"restarts": restarts}).items()}
    json.dump(report, sys.stdout)
