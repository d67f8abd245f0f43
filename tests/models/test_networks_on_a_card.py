"""What the host asks of a card. test_backends.py runs such calls; here a mock answers them."""

import gc
import weakref
from collections import deque

import numpy as np
import pytest

from alharness_plugins.datasets.embedded import Imdb
from alharness_plugins.models.cnn import CNN
from alharness_plugins.models.colstm import CoLSTM
from alharness_plugins.models.networks import embedding, packing, resident, training, vocabulary
from alharness_plugins.models.networks.backend import backend, keras
from models.tiny import examples, fitted


class OnCard(np.ndarray):
    pass


class Card:
    """Answers with zeros of the right shape. XLA compiles a program for each distinct shape."""

    def __init__(self):
        self.programs, self.groups, self.room = set(), [], 100
        self.sent, self.predictions = [], []

    def send(self, array):
        held = array.view(OnCard)
        self.sent.append(weakref.ref(held))
        return held

    def texts_held(self):
        gc.collect()
        return [held for each in self.sent if (held := each()) is not None and held.ndim == 2]

    def call(self, function, state, inputs, settings):
        shapes = tuple((x.shape, x.dtype) for x in keras.tree.flatten((state, inputs)))
        self.programs.add((function, settings, shapes))
        if function is not training._train:
            leaves = keras.tree.flatten(inputs) + [fit["numbers"] for fit in fits_in(state)]
            self.predictions.append(sum(x.nbytes for x in leaves if not isinstance(x, OnCard)))
            zeros = np.zeros((len(inputs["data"]["lengths"]), 2))
            outputs = np.stack([zeros] * len(state)) if fits_in(state) else zeros
            return {"probabilities": outputs, "features": outputs}
        if len(state.weights) > self.room:
            raise RuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1GiB")
        self.groups.append(len(state.weights))
        rows = len(inputs["tables"][0]["signs"]) * embedding._BLOCK
        return state, [(weights, {"vectors": np.zeros(rows)}) for weights in state.weights]


def fits_in(state):
    return state if isinstance(state, list) else []


@pytest.fixture
def card(monkeypatch):
    card = Card()
    monkeypatch.setattr(backend, "card", "Pretend card")
    monkeypatch.setattr(backend, "_call", card.call)
    monkeypatch.setattr(backend, "send", card.send)
    monkeypatch.setattr(resident, "_recent", deque(maxlen=resident._recent.maxlen))
    return card


@pytest.fixture(scope="module")
def reviews():
    return Imdb().load().text.sample(4000, random_state=0)


@pytest.mark.parametrize("network", [CNN, CoLSTM])
def test_a_standard_run_compiles_at_most_ten_times_and_further_seeds_hardly(card, reviews, network):
    def programs_after(seed, longest_first):
        texts = reviews.sample(3000, random_state=seed).tolist()
        if longest_first:
            texts[128:] = sorted(texts[128:], key=len, reverse=True)
        for bought in range(128, 1025, 64):
            model = fitted(network(), texts[:bought], np.arange(bought) % 2, 2, seed)
            model.predict_proba(texts[bought:])
        return len(card.programs)

    first = programs_after(0, longest_first=True)
    assert 2 <= first <= 10
    assert programs_after(1, longest_first=False) <= first + 1


def play(pool, test, rounds=3):
    """As a run does: each round's model predicts the test set and a shrinking pool."""
    model = CNN()
    model.prepare(pool)
    for bought in range(10, 10 + 10 * rounds, 10):
        fitted(model, pool[:bought], np.arange(bought) % 2, 2)
        model.predict_proba(test)
        model.predict_proba(pool[bought::2])
        model.predict_proba(pool[bought:])
        model.embed(pool[:bought])


def test_a_pool_and_a_test_set_are_read_and_sent_once_for_all_rounds_and_arms(
    card, reviews, monkeypatch
):
    pool, test = reviews[:300].tolist(), reviews[300:400].tolist()
    play(pool, test, rounds=1)
    assert len(card.texts_held()) == 2
    monkeypatch.setattr(packing, "in_calls", lambda *_: pytest.fail("laid out again"))
    play(pool, test)
    assert len(card.texts_held()) == 2
    assert max(card.predictions) < 16 * packing.TEXTS_SENT  # A few numbers for each text.


def test_the_texts_of_earlier_seeds_leave_the_card(card):
    for seed in range(8):
        texts = [f"text {row} of seed {seed}" for row in range(60)]
        play(texts[:40], texts[40:], rounds=1)
    assert len(card.texts_held()) == 4
    assert sum(each() is not None for each in card.sent) == 4


def test_texts_that_are_too_many_to_stay_are_sent_with_each_call(card, monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_CHARACTERS", 1000)
    texts, labels = examples(30)
    assert fitted(CNN(), texts, labels).predict_proba(texts).shape == (30, 2)
    assert not card.sent


def test_restarts_predict_in_one_call_and_get_arrays_of_their_own(card):
    (test, labels), (rest, _) = examples(30), examples(20, seed=1)
    models, rngs = [CNN() for _ in range(3)], np.random.default_rng(0).spawn(3)
    for rounds in (1, 2):
        CNN.fit_together(models, test, labels, n_classes=3, rngs=rngs)
        for model in [*models, models[0]]:
            for texts in (test, rest):
                probabilities = model.predict_proba(texts)
                assert not probabilities.any()
                probabilities += 1
        assert len(card.predictions) == 2 * rounds


def fit_restarts(count):
    models, rngs = [CNN() for _ in range(count)], np.random.default_rng(0).spawn(count)
    models[0].fit_together(models, *examples(30), n_classes=3, rngs=rngs)
    return [model.fitted.trained.weights for model in models]


def test_restarts_share_a_call_and_a_full_card_takes_fewer_of_the_same(card):
    expected = fit_restarts(5)
    card.room = 2
    np.testing.assert_array_equal(fit_restarts(5), expected)
    assert card.groups == [5, 2, 2, 1]


def test_a_card_without_room_for_one_fit_is_a_memory_error(card):
    card.room = 0
    with pytest.raises(MemoryError, match="ran out of memory"):
        fit_restarts(2)


def test_other_errors_are_not_taken_for_a_lack_of_memory(monkeypatch):
    monkeypatch.setattr(backend, "_call", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fit_restarts(1)


def test_a_model_says_where_its_weights_lie(card, monkeypatch):
    model = fitted(CNN(), *examples(30))
    for device, hardware in [("gpu", "Pretend card"), ("cpu", None)]:
        monkeypatch.setattr(backend, "device", lambda _, device=device: device)
        assert (model.device, model.hardware, model.precision) == (device, hardware, "float32")
    assert model.missing_gpu() is None
