"""Which back end the networks take, by what is installed. test_backends.py starts the real ones."""

import os

import jax
import pytest

import alharness
from alharness_plugins.models.networks import backend_choice

ALL = ("tensorflow", "jax", "jax_plugins")


@pytest.fixture
def install(monkeypatch):
    monkeypatch.delenv("KERAS_BACKEND", raising=False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    return lambda *modules: monkeypatch.setattr(
        backend_choice, "_is_installed", modules.__contains__
    )


@pytest.mark.parametrize(
    ("installed", "cards", "expected"),
    [
        (ALL, ["jax"], "jax"),
        (ALL, ["jax", "tensorflow"], "tensorflow"),
        (ALL, [], "tensorflow"),
        (["jax"], [], "jax"),
    ],
)
def test_jax_is_the_default_if_only_it_is_there_or_has_a_card(
    install, monkeypatch, installed, cards, expected
):
    install(*installed)
    monkeypatch.setattr(backend_choice, "jax_card", lambda: "jax" in cards)
    monkeypatch.setattr(backend_choice, "tensorflow_card", lambda: "tensorflow" in cards)
    assert backend_choice.default_backend() == expected


@pytest.mark.parametrize(
    ("installed", "variables"),
    [
        (["tensorflow", "jax"], {}),
        (ALL, {"CUDA_VISIBLE_DEVICES": "-1"}),
        (ALL, {"KERAS_BACKEND": "tensorflow"}),
    ],
)
def test_no_card_is_looked_for_where_none_could_matter(install, monkeypatch, installed, variables):
    install(*installed)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for search in ("jax_card", "tensorflow_card"):
        monkeypatch.setattr(backend_choice, search, lambda: pytest.fail("looked for a card"))
    with backend_choice.chosen_for_keras():
        assert os.environ.get("KERAS_BACKEND") != "jax"


def test_a_full_card_is_not_taken_for_none(install, monkeypatch):
    def devices(_):
        raise RuntimeError("Unable to initialize backend 'cuda': CUDA_ERROR_OUT_OF_MEMORY")

    install(*ALL)
    monkeypatch.setenv("NPROC", "1")
    monkeypatch.setattr(jax, "devices", devices)
    with pytest.raises(MemoryError):
        backend_choice.jax_card.__wrapped__()


@pytest.mark.parametrize(
    ("installed", "wanted", "message"),
    [
        ([], "", "TensorFlow or JAX, and neither is installed.*pip install jax"),
        (["tensorflow"], "jax", "KERAS_BACKEND names jax, which is not installed"),
        (["jax"], "", "needs Keras"),
        (ALL, "torch", "must be tensorflow or jax, not torch"),
    ],
)
@pytest.mark.parametrize("model", ["cnn", "colstm", "mda-bilstm"])
def test_a_network_says_what_it_lacks_before_any_run(
    here, install, monkeypatch, model, installed, wanted, message
):
    install(*installed)
    monkeypatch.setenv("KERAS_BACKEND", wanted)
    with pytest.raises(alharness.UsageError, match=message):
        alharness.bench(dataset="toy.csv", model=model, out="out")
    assert not list(here.rglob("seed-*"))
