"""`mda-bilstm` as a model. What every model must do is in test_contract.py."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest

import alharness
from alharness_plugins.models.mda.model import MDABiLSTM
from alharness_plugins.models.mda.network import dot
from models.tiny import fitted

pytestmark = pytest.mark.skipif(not find_spec("gensim"), reason="mda-bilstm needs gensim")

THINGS = ["房间", "手机", "早餐", "服务", "屏幕", "牛奶"]
VERDICTS = [["很差", "糟糕", "让人失望"], ["很好", "不错", "十分满意"]]


def reviews(n, seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % 2
    clauses = [[rng.choice(THINGS) + rng.choice(VERDICTS[y]) for _ in range(2)] for y in labels]
    return ["，".join(pair) for pair in clauses], labels


TEXTS, LABELS = reviews(64, seed=0)
HELD_OUT, TRUTH = reviews(40, seed=1)


def small(**settings):
    return MDABiLSTM(**{"width": 16, "hidden": 16, "steps": 40, "max_tokens": 32} | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"views": "word", "attention": False},
        {"views": "word"},
        {"views": "char"},
        {"views": "char_4tag_pos"},
        {"views": "char_4tag_pos+word"},
        {"views": "char_4tag_pos+word", "fusion": "dot"},
        {"views": "char+4tag_pos+word"},
        {},
    ],
    ids=str,
)
def test_each_variant_learns_and_ignores_padding(settings):
    model = small(**settings)
    model.prepare(TEXTS)
    probabilities = fitted(model, TEXTS, LABELS, 2).predict_proba(HELD_OUT)
    assert (probabilities.argmax(axis=1) == TRUTH).mean() > 0.9
    assert model.device in ("cpu", "gpu")

    texts = [HELD_OUT[0] * 30, "", HELD_OUT[1], "plain English 😀"]
    alone = np.concatenate([model.embed([text]) for text in texts])
    assert alone.shape == (4, 32)
    np.testing.assert_allclose(model.embed(texts), alone, atol=1e-5, equal_nan=False)


def test_vectors_come_from_the_pool_or_else_from_the_training_texts():
    prepared, unprepared = small(steps=1), small(steps=1)
    prepared.prepare([*TEXTS, "猫"])

    def knows(model, text):
        return not np.array_equal(model.embed([text]), model.embed([""]))

    assert knows(fitted(prepared, [*TEXTS, "狗"], np.r_[LABELS, 0], 2), "猫")
    assert not knows(prepared, "狗")
    assert knows(fitted(unprepared, [*TEXTS, "狗"], np.r_[LABELS, 0], 2), "狗")
    assert not knows(fitted(unprepared, TEXTS, LABELS, 2), "狗")


def test_a_fit_tunes_its_own_copy_of_the_vectors_and_reuses_the_graph():
    first = fitted(small(steps=2), TEXTS, LABELS, 2, seed=0).fitted
    vectors = first.lexicon.vectors.copy()
    second = fitted(small(steps=2), TEXTS, LABELS, 2, seed=1).fitted
    assert first.trained.network is second.trained.network
    assert first.lexicon is second.lexicon
    np.testing.assert_array_equal(first.lexicon.vectors, vectors)
    one, other = (np.asarray(fit.trained.vectors["vectors"]) for fit in (first, second))
    assert not np.array_equal(one[: len(vectors)], vectors)
    assert not np.array_equal(one, other)
    assert not one[0].any()


def test_dropout_changes_a_fit():
    with_it, without = (fitted(small(steps=2, dropout=p), TEXTS, LABELS, 2) for p in (0.5, 0))
    assert not np.allclose(with_it.embed(HELD_OUT), without.embed(HELD_OUT), atol=1e-3)


def test_texts_without_any_token_can_be_trained_on():
    model = fitted(small(steps=2), ["", " "], np.array([0, 1]), 2)
    np.testing.assert_allclose(model.predict_proba(["好"]), 0.5, atol=0.05)


def test_dot_is_the_dot_layer_of_keras_over_the_positions():
    from alharness_plugins.models.networks.backend import keras

    views = np.random.default_rng(0).random((3, 9, 2, 4), np.float32)
    product, _ = dot(keras.ops.convert_to_tensor(views), np.full(3, 9))
    expected = keras.layers.Dot(axes=1)([views[:, :, 0], views[:, :, 1]])
    np.testing.assert_allclose(product, np.asarray(expected) / 3, rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"views": "word+radical"}, "views must be some of word, char"),
        ({"views": "word+word"}, "each once"),
        ({"views": ""}, "views must be"),
        ({"fusion": "sum"}, "fusion must be"),
        ({"fusion": "dot"}, "needs two views"),
        ({"hidden": 0}, "hidden must be"),
        ({"dropout": 1}, "dropout must be"),
        ({"steps": 1, "epochs": 1}, "not both"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        MDABiLSTM(**settings)


@pytest.mark.parametrize("module", ["jieba", "gensim"])
def test_a_missing_extra_gives_the_install_command(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(alharness.UsageError, match=r"\[chinese\]"):
        MDABiLSTM()
