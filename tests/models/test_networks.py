"""`cnn` and `colstm` as plugins. What holds for every model is in test_contract.py."""

import gc
from functools import partial

import numpy as np
import psutil
import pytest

from alharness_plugins.models.cnn import CNN
from alharness_plugins.models.colstm import CoLSTM
from alharness_plugins.models.networks import embedding, graphs, packing, vocabulary
from alharness_plugins.models.networks.backend import keras


def reviews(n, seed=0, n_classes=2, longest=18):
    """Texts of random words, a third of which belong to the text's class."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n) % n_classes
    texts = [
        " ".join(
            f"class{label}x{rng.integers(4)}" if rng.random() < 1 / 3 else f"w{rng.integers(200)}"
            for _ in range(rng.integers(8, longest))
        )
        for label in labels
    ]
    return texts, labels


TEXTS, LABELS = reviews(64)
HELD_OUT, TRUTH = reviews(100, seed=1)


def fit(model, texts=TEXTS, labels=LABELS, n_classes=2, seed=0, **more):
    rng = np.random.default_rng(seed)
    return model.fit(texts, np.array(labels), n_classes=n_classes, rng=rng, **more)


@pytest.fixture(params=[CNN, CoLSTM])
def make(request):
    return partial(request.param, max_tokens=20)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("network", "steps", "labels"), [(CNN, None, 25), (CoLSTM, 150, 384)], ids=["cnn", "colstm"]
)
def test_the_words_of_each_class_are_learnt(network, steps, labels, n_classes):
    model = fit(network(steps, max_tokens=20), *reviews(labels, n_classes=n_classes), n_classes)
    texts, truth = reviews(100, seed=1, n_classes=n_classes)
    assert (model.predict_proba(texts).argmax(axis=1) == truth).mean() > 0.8


def test_the_cnn_learns_more_classes_than_it_has_features():
    model = fit(CNN(), *reviews(480, n_classes=12), 12)
    texts, truth = reviews(100, seed=1, n_classes=12)
    assert model.embed(texts).shape == (100, 8)
    assert (model.predict_proba(texts).argmax(axis=1) == truth).mean() > 0.8


def test_the_cnn_grows_out_of_its_bag_of_words():
    texts = ["good not bad", "bad not good"]
    assert fit(CNN(), texts, [1, 0]).predict_proba(texts)[[0, 1], [1, 0]].min() > 0.8


@pytest.mark.parametrize("stop_words", ["keep", "remove"])
def test_chinese_is_read_by_character(make, stop_words):
    texts = ["质量很好", "很好用", "好看", "质量很差", "太差了", "差评"]
    model = fit(make(stop_words=stop_words), texts, [1, 1, 1, 0, 0, 0])
    assert model.predict_proba(["好好好", "差差差"]).argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize(("stop_words", "differ"), [("keep", True), ("remove", False)])
def test_stop_words_count_unless_removed(make, stop_words, differ):
    texts = ["who won", "where won"]
    who, where = fit(make(steps=20, stop_words=stop_words), texts, [0, 1]).predict_proba(texts)
    assert (abs(who - where).max() > 0.01) == differ


def test_words_past_max_tokens_and_unknown_words_are_ignored(make):
    start = "w1 w2 class0x1 w3 " * 5
    texts = [start, start + "class1x1 " * 9, "w1 w2", "w1 unheard w2"]
    cut, long, known, mixed = fit(make(steps=5)).embed(texts)
    np.testing.assert_allclose(long, cut, atol=1e-6)
    np.testing.assert_allclose(mixed, known, atol=1e-6)
    assert not np.allclose(cut, known, atol=1e-3)


def test_training_texts_without_any_word_give_one_prediction_for_all(make):
    probabilities = fit(make(steps=3), ["", "!!"], [0, 1]).predict_proba(["", "new words"])
    np.testing.assert_allclose(probabilities, 0.5, atol=0.05)


def test_a_prediction_is_the_same_in_any_chunk_and_call(make, monkeypatch):
    monkeypatch.setattr(packing, "TEXTS_SENT", 700)
    model = fit(make(steps=10))
    many = model.predict_proba(HELD_OUT * 12)
    np.testing.assert_allclose(many, np.tile(model.predict_proba(HELD_OUT), (12, 1)), atol=1e-5)


def test_a_fit_does_not_depend_on_what_the_process_read_before(make, monkeypatch):
    monkeypatch.setattr(vocabulary, "_lexicons", {})
    expected = fit(make(steps=10)).predict_proba(HELD_OUT)
    monkeypatch.setattr(vocabulary, "_lexicons", {})
    fit(make(steps=3), HELD_OUT[::-1], TRUTH[::-1], seed=5)
    np.testing.assert_array_equal(fit(make(steps=10)).predict_proba(HELD_OUT), expected)


def test_the_members_of_a_committee_differ_and_leave_each_other_alone(make, monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_CHARACTERS", 0)  # Every fit starts a new lexicon.
    members, expected = [], []
    for seed in range(3):
        members.append(fit(make(steps=10), seed=seed))
        expected.append(members[-1].predict_proba(HELD_OUT))
    for member, probabilities in zip(members, expected, strict=True):
        np.testing.assert_array_equal(member.predict_proba(HELD_OUT), probabilities)
    assert not np.allclose(expected[0], expected[1])


def test_with_epochs_copies_train_for_longer(make):
    def loss(copies):
        weights = np.full(len(TEXTS) * copies, 1 / copies)
        model = fit(make(epochs=3), TEXTS * copies, np.tile(LABELS, copies), weights=weights)
        return -np.log(model.predict_proba(TEXTS)[np.arange(len(TEXTS)), LABELS]).mean()

    assert loss(6) < loss(1) - 0.05
    assert make(epochs=3).ignores_weights
    assert not make(steps=3).ignores_weights


def test_many_rows_of_small_weight_are_learnt_from_and_those_never_drawn_stay_unknown(make):
    texts, labels = reviews(3000, seed=2)
    texts = [f"{text} only{row}" for row, text in enumerate(texts)]
    weights = np.random.default_rng(0).dirichlet(np.ones(3000)) * 400
    model = fit(make(), texts, labels, weights=weights)
    assert (model.predict_proba(HELD_OUT).argmax(axis=1) == TRUTH).mean() > 0.8
    assert model.fitted.vocabulary.size < 1800


def test_later_fits_trace_nothing(make, monkeypatch):
    fit(make(steps=1)).predict_proba(TEXTS)
    monkeypatch.setattr(graphs.WordNetwork, "features", lambda *_: pytest.fail("traced again"))
    monkeypatch.setattr(graphs.CNNNetwork, "first_layer", lambda _: pytest.fail("traced again"))
    monkeypatch.setattr(graphs.CoLSTMNetwork, "first_layer", lambda _: pytest.fail("traced again"))
    for n in (3, 20, 90):
        assert fit(make(steps=2), *reviews(n, seed=n)).predict_proba(HELD_OUT[:n]).shape == (n, 2)


def test_memory_is_flat_over_100_fits(make):
    def resident_after(seeds):
        for seed in seeds:
            fit(make(steps=1), *reviews(32, seed), seed=seed).predict_proba(HELD_OUT)
        gc.collect()
        return psutil.Process().memory_info().rss

    warm = resident_after(range(20))
    assert resident_after(range(20, 120)) - warm < 20e6


def test_an_update_moves_only_its_rows_and_at_first_by_the_rate():
    parts = embedding.drawn(5, 300, 0.1, np.random.default_rng(0))
    table = embedding.EmbeddingTable.start([parts])
    before = np.array(table.vectors)
    gradient = np.full((2, 300), [[7], [0]], np.float32)
    rate = np.float32(0.01 * np.sqrt(1 - embedding.DECAY))
    after = table.updated(keras.ops.array([2, 4], "int32"), before[[2, 4]], gradient, rate).vectors
    expected = np.zeros_like(before)
    expected[2] = -0.01
    np.testing.assert_allclose(np.asarray(after) - before, expected, atol=1e-6)


def test_a_drawn_table_has_unrelated_uniform_rows():
    parts = embedding.drawn(1000, 300, 0.1, np.random.default_rng(0))
    table = embedding.EmbeddingTable.start([parts])
    padding, rows = np.split(np.asarray(table.vectors)[:1000], [1])
    assert not padding.any()
    assert rows.std() == pytest.approx(0.1 / np.sqrt(3), rel=0.02)
    assert abs(np.corrcoef(rows) - np.eye(999)).max() < 0.45


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"steps": 0}, "steps must be"),
        ({"epochs": 0}, "epochs must be"),
        ({"steps": 1, "epochs": 1}, "not both"),
        ({"max_tokens": 0}, "max_tokens must be"),
        ({"stop_words": "drop"}, "keep or remove"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(make, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**arguments)
