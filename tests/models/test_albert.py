"""`albert`'s head. What holds for every model is in test_contract.py."""

from types import SimpleNamespace

import numpy as np
import pytest

from alharness_plugins.models import albert_head
from alharness_plugins.models.albert import Albert
from alharness_plugins.models.albert_head import AlbertHead
from alharness_plugins.models.networks.backend import keras
from alharness_plugins.models.networks.schedule import Schedule
from models.pretend_card import token_vectors
from models.tiny import examples

TEXTS, LABELS = examples(90)


def fit(encode=token_vectors):
    rng = np.random.default_rng(0)
    return albert_head.fit(encode, 32, Schedule(steps=12).plan(TEXTS, LABELS, None, rng), 3, rng)


def test_the_head_has_the_thesis_parameter_counts_on_albert_large():
    head = AlbertHead(1024, n_classes=2)
    layers = [head.conv1, head.conv2, head.conv3, head.output]
    assert [layer.count_params() for layer in layers] == [196_672, 3_088, 392, 9]
    assert sum(np.prod(variable.shape) for variable in head.variables) == 200_161


def test_packed_texts_give_what_the_plain_layers_give_for_each_alone():
    fitted, layers = fit(), keras.layers
    head = fitted.trained.network
    pool = [layers.ZeroPadding1D((0, 2)), layers.MaxPooling1D(3)]  # A short last window counts.
    plain = [head.conv1, *pool, head.conv2, head.conv3, layers.GlobalAveragePooling1D()]
    texts = [TEXTS[0], "goal", " ".join(TEXTS[:5]) + " bank"]

    for features, x in zip(fitted.predict(texts, "features"), token_vectors(texts), strict=True):
        x = x[None] - fitted.supply.centre
        with head.using(fitted.trained.weights):
            for layer in plain:
                x = layer(x)
        assert features.any()
        np.testing.assert_allclose(features, x[0], atol=1e-5)


def test_texts_are_read_in_bounded_amounts_with_the_same_result(monkeypatch):
    expected, read = fit().predict(TEXTS, "probabilities"), []

    def encode(texts):
        read.append(len(texts))
        return token_vectors(texts)

    monkeypatch.setattr(albert_head.VectorSupply, "texts_at_once", 70)
    np.testing.assert_allclose(fit(encode).predict(TEXTS, "probabilities"), expected, atol=1e-5)
    assert len(read) > 5
    assert max(read[1:]) <= 70


@pytest.mark.parametrize(
    ("card", "encoder", "expected"),
    [
        (None, (None, "float32"), ("cpu", None, "float32")),
        ("H100", ("H100", "float32"), ("gpu", "H100", "float32")),
        ("H100", (None, "float32"), ("gpu", "head on H100, encoder on cpu", "float32")),
        (
            None,
            ("H100", "bfloat16"),
            ("gpu", "head on cpu, encoder on H100", "head in float32, encoder in bfloat16"),
        ),
    ],
)
def test_the_model_says_where_each_of_its_parts_ran(card, encoder, expected):
    model = Albert.__new__(Albert)
    model._encode = SimpleNamespace(hardware=encoder[0], precision=encoder[1])
    trained = SimpleNamespace(device="gpu" if card else "cpu", card=card)
    model.fitted = SimpleNamespace(trained=trained)
    assert (model.device, model.hardware, model.precision) == expected
