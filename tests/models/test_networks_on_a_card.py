"""What the host asks of a card. test_backends.py runs such calls; here a mock answers them."""

import numpy as np
import pytest

from alharness_plugins.datasets.embedded import Imdb
from alharness_plugins.models.cnn import CNN
from alharness_plugins.models.colstm import CoLSTM
from alharness_plugins.models.networks import embedding, training
from alharness_plugins.models.networks.backend import backend, keras
from models.tiny import examples, fitted


class Card:
    """Answers with zeros of the right shape. XLA compiles a program for each distinct shape."""

    def __init__(self):
        self.programs, self.groups, self.room = set(), [], 100

    def call(self, function, state, inputs, settings):
        shapes = tuple((x.shape, x.dtype) for x in keras.tree.flatten((state, inputs)))
        self.programs.add((function, settings, shapes))
        if function is training._predict:
            return {"probabilities": np.zeros((len(inputs["data"]["lengths"]), 2))}
        if len(state.weights) > self.room:
            raise RuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1GiB")
        self.groups.append(len(state.weights))
        rows = len(inputs["tables"][0]["signs"]) * embedding._BLOCK
        return state, [(weights, {"vectors": np.zeros(rows)}) for weights in state.weights]


@pytest.fixture
def card(monkeypatch):
    card = Card()
    monkeypatch.setattr(backend, "card", "Pretend card")
    monkeypatch.setattr(backend, "_call", card.call)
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
