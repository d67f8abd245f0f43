"""What every built-in model must do."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from alharness.registry.choice import choose
from alharness.registry.discovery import Registry
from alharness_plugins.models import alharness_models
from models.tiny import examples, fitted, skip_if_not_installable, write_encoder

TEXTS, LABELS = examples(36)
HELD_OUT, TRUTH = examples(18, seed=1)
ODD_TEXTS = ["", " ", "!!!", "the", "😀", "质量很好", "unheard-of", "goal " * 2000]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALHARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(params=alharness_models())
def make(request, encoder):
    """Makes the model, small, and prepared as a run would prepare it."""
    skip_if_not_installable(request.param)
    arguments = {
        "cnn": {"steps": 60},
        "colstm": {"steps": 60, "max_tokens": 12},
        "albert": {"encoder": encoder, "max_tokens": 12, "steps": 60},
        "mda-bilstm": {"width": 16, "hidden": 16},
        "sentence": {"encoder": encoder, "max_tokens": 12},
        "finetune": {"encoder": encoder, "max_tokens": 12, "steps": 8},
        "setfit": {"encoder": encoder, "max_tokens": 12, "steps": 8},
        "sklearn": {"pipeline": make_pipeline(TfidfVectorizer(), SGDClassifier())},
    }

    def make():
        model = alharness_models()[request.param](**arguments.get(request.param, {}))
        if hasattr(model, "prepare"):
            model.prepare(TEXTS)
        return model

    return make


def predict(model, texts, n_classes=3):
    probabilities = model.predict_proba(texts)
    assert probabilities.shape == (len(texts), n_classes)
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    return probabilities


@pytest.mark.parametrize(("only", "n_classes"), [(0, 2), (1, 2), (2, 3)])
def test_a_start_with_one_class_predicts_that_class(make, only, n_classes):
    texts, labels = examples(8, [only])
    model = fitted(make(), texts, labels, n_classes)
    assert (predict(model, texts, n_classes).argmax(axis=1) == only).all()


def test_columns_keep_their_meaning_when_a_class_arrives_late(make):
    model = make()
    for classes in ([0, 2], [0, 1, 2]):
        known = np.isin(LABELS, classes)
        fitted(model, np.array(TEXTS)[known].tolist(), LABELS[known])
        right = predict(model, HELD_OUT).argmax(axis=1) == TRUTH
        assert right[np.isin(TRUTH, classes)].mean() > 0.8


def test_texts_without_known_words_train_and_get_a_prediction(make):
    model = fitted(make(), [*ODD_TEXTS[:3], *TEXTS], np.r_[0, 1, 2, LABELS])
    predict(model, ODD_TEXTS)
    predict(model, [""])
    predict(model, [])
    if hasattr(model, "embed"):
        embeddings = model.embed(ODD_TEXTS)
        assert len(embeddings) == len(ODD_TEXTS)
        assert np.isfinite(embeddings).all()
        assert model.embed([]).shape == (0, embeddings.shape[1])


def test_a_fit_depends_on_its_seed_and_data_and_on_no_other_fit(make):
    first = fitted(make(), TEXTS, LABELS)
    expected = predict(first, HELD_OUT)
    second = fitted(make(), HELD_OUT, TRUTH[::-1], seed=1)
    np.testing.assert_array_equal(predict(first, HELD_OUT), expected)
    np.testing.assert_array_equal(predict(fitted(second, TEXTS, LABELS), HELD_OUT), expected)


def test_exact_copies_change_nothing(make):
    plain = fitted(make(), TEXTS, LABELS, weights=np.ones(36))
    copies = np.repeat(TEXTS, 6).tolist()
    copied = fitted(make(), copies, np.repeat(LABELS, 6), weights=np.full(216, 1 / 6))
    np.testing.assert_array_equal(predict(copied, HELD_OUT), predict(plain, HELD_OUT))


def test_a_prediction_does_not_depend_on_its_neighbours(make):
    model = fitted(make(), TEXTS, LABELS)
    texts = HELD_OUT[:3] + ODD_TEXTS
    alone = np.concatenate([predict(model, [text]) for text in texts])
    np.testing.assert_allclose(predict(model, texts), alone, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "parameter"),
    [
        ("logreg", "c"),
        ("mlp", "words"),
        ("mlp", "hidden"),
        ("mlp", "steps"),
        ("sentence", "c"),
        ("sentence", "max_tokens"),
        ("albert", "max_tokens"),
        ("albert", "epochs"),
    ],
)
def test_a_parameter_of_zero_is_refused_by_name(name, parameter):
    with pytest.raises(ValueError, match=f"^{parameter} must be"):
        alharness_models()[name](**{parameter: 0})


@pytest.mark.parametrize("name", ["cnn", "colstm", "mlp", "albert", "mda-bilstm"])
def test_an_object_s_label_shows_its_training_length(name):
    skip_if_not_installable(name)
    model = alharness_models()[name](steps=5)
    assert choose(Registry(), "model", model).component.label == f"{name}:steps=5"
