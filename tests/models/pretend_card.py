"""Trains the networks on the code path of a GPU, with a CPU for the card, and prints what it saw.

It runs in a process of its own, since a process has one back end.
"""

import json
import sys
import zlib
from copy import deepcopy
from importlib.util import find_spec

import numpy as np

from alharness_plugins.models import albert_head
from alharness_plugins.models.cnn import CNN
from alharness_plugins.models.colstm import CoLSTM
from alharness_plugins.models.mda import fitted as mda_fits
from alharness_plugins.models.mda.model import MDABiLSTM
from alharness_plugins.models.networks import embedding, packing, shapes
from alharness_plugins.models.networks import fitted as word_fits
from alharness_plugins.models.networks.backend import backend, keras
from alharness_plugins.models.networks.network import Network
from alharness_plugins.models.networks.schedule import Schedule
from models.tiny import examples, fitted

TEXTS, LABELS = examples(64, classes=(0, 1))
HELD_OUT, TRUTH = examples(20, classes=(0, 1), seed=1)


def token_vectors(texts):
    """An encoder that gives each word a random vector of its own."""

    def vector(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=32)

    return [np.array([vector(word) for word in text.split()], np.float16) for text in texts]


def _round(model):
    return fitted(model, TEXTS, LABELS, 2).predict_proba(HELD_OUT)


def _albert_round(steps):
    rng = np.random.default_rng(0)
    plan = Schedule(steps).plan(TEXTS, LABELS, None, rng)
    return albert_head.fit(token_vectors, 12, plan, 2, rng).predict(HELD_OUT, "probabilities")


def _restarts(steps):
    """Each draws other rows, and so has a vocabulary of its own."""
    models, rngs = [CNN(steps), CNN(steps)], [np.random.default_rng(seed) for seed in (0, 1)]
    texts, labels = examples(400, classes=(0, 1))
    texts = [f"{text} word{row}" for row, text in enumerate(texts)]
    CNN.fit_together(models, texts, labels, n_classes=2, rngs=rngs, weights=np.full(400, 0.1))
    return np.stack([model.predict_proba(HELD_OUT) for model in models])


def parts_of_a_pool(model):
    """Features of texts in no order, with repeats, unknown words and words past `max_tokens`."""
    texts = [text.replace(" ", f" odd{row} ", row % 4) * 3 for row, text in enumerate(HELD_OUT)]
    pool = [*TEXTS, *texts, "", "unheard of"]
    model.prepare(pool)
    fitted(model, TEXTS, LABELS, 2)
    rows = np.random.default_rng(0).integers(len(pool), size=40)
    return model.embed([*pool[-2:], *(pool[row] for row in rows)])


ROUNDS = {
    "cnn": lambda steps: _round(CNN(steps)),
    "colstm": lambda steps: _round(CoLSTM(steps, max_tokens=20)),
    "albert": _albert_round,
    "restarts": _restarts,
}
if find_spec("gensim"):
    ROUNDS["mda-bilstm"] = lambda steps: _round(MDABiLSTM("word", width=16, hidden=16, steps=steps))
STEPS = 12
WORD_MODELS = {"cnn": CNN(STEPS, max_tokens=20), "colstm": CoLSTM(STEPS, max_tokens=20)}


class Spy:
    """Stands between host and device. The host can use a result only by fetching it."""

    def __init__(self):
        call, logits = backend._call, Network.logits

        def watched_call(function, state, inputs, settings):
            self.seen["calls"] += 1
            sent = keras.tree.map_structure(lambda x: getattr(x, "held", x), (state, inputs))
            results = call(function, *sent, settings)
            return keras.tree.map_structure(lambda x: _OnDevice(x, self), results)

        def traced_logits(network, features):
            self.seen["traces"] += 1
            return logits(network, features)

        backend._call, Network.logits = watched_call, traced_logits

    def watch(self, round, steps):
        self.seen = {"calls": 0, "traces": 0, "fetched": []}
        return {"probabilities": round(steps).tolist()} | deepcopy(self.seen)


class _OnDevice:
    def __init__(self, held, spy):
        self.held, self._spy = held, spy

    def __array__(self, dtype=None, copy=None):
        self._spy.seen["fetched"].append(self.held.shape[-1])
        return np.asarray(self.held)


def _at_most(n_texts, in_calls):
    def in_smaller_calls(words, lengths):
        cuts = np.arange(n_texts, len(lengths), n_texts)
        parts = np.split(words, np.cumsum(lengths)[cuts - 1]), np.split(lengths, cuts)
        return [sent for part in zip(*parts, strict=True) for sent in in_calls(*part)]

    return in_smaller_calls


if __name__ == "__main__":
    report = {"advice": CNN().missing_gpu(), "cpu path": ROUNDS["cnn"](STEPS).tolist()}
    spy, backend.card = Spy(), "Pretend card"
    shapes.capacity_for.__kwdefaults__["least_on_card"] = 512  # A CPU pays for a card's padding.
    word_fits.CARD_CHUNK = albert_head.CARD_CHUNK = (32, 8)
    mda_fits.CARD_CHUNK, embedding._LEAST_BLOCKS = 8, 1
    for name, round in ROUNDS.items():
        report[name] = [spy.watch(round, steps) for steps in (STEPS, 1)]
    # Blocks of a pool end where a call is full, but keep the shape that has been compiled.
    packing.in_calls = _at_most(30, packing.in_calls)
    report["pool"] = {name: parts_of_a_pool(model).tolist() for name, model in WORD_MODELS.items()}
    json.dump(report, sys.stdout)
