import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

import alharness
from alharness_plugins.models import tfidf_rows
from alharness_plugins.models.linear import fit_linear
from alharness_plugins.models.logreg import LogReg
from alharness_plugins.models.weighting import balance
from models.tiny import examples, fitted


@pytest.mark.parametrize("form", [csr_array, np.asarray])
@pytest.mark.parametrize("c", [0.01, 3, 1000])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_solver_agrees_with_scikit_learn(form, c, n_classes):
    rng = np.random.default_rng(0)
    rows = rng.random((300, 80)) * (rng.random((300, 80)) < 0.2)
    rows[:200, 0] = 0  # A feature that only unseen rows have.
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    labels = (rows[:200] @ rng.normal(size=(80, n_classes))).argmax(axis=1)
    weights = rng.uniform(0.1, 1, 200)
    # For two classes scikit-learn penalises the difference of the classes' coefficients.
    reference = LogisticRegression(C=c * (2 if n_classes == 2 else 1), tol=1e-10, max_iter=5000)
    reference.fit(rows[:200], labels, balance(labels, weights))

    ours = fit_linear(form(rows[:200]), labels, balance(labels, weights), n_classes=n_classes, c=c)

    np.testing.assert_allclose(
        ours.predict_proba(form(rows)), reference.predict_proba(rows), atol=0.005
    )


def test_balancing_gives_each_present_class_the_same_weight():
    weights = balance(np.array([0, 0, 0, 2]), np.array([1, 0.5, 0.5, 1]))
    np.testing.assert_allclose(weights, [0.75, 0.375, 0.375, 1.5])


@pytest.mark.parametrize(("balanced", "expected"), [(True, [0.5, 0.5]), (False, [0.75, 0.25])])
def test_without_any_word_it_predicts_the_class_weights(balanced, expected):
    model = fitted(LogReg(balanced=balanced), ["", "!", "?", "..."], np.array([0, 0, 0, 1]), 2)
    np.testing.assert_allclose(model.predict_proba(["anything"]), [expected], atol=0.01)


def test_it_reads_chinese():
    texts = ["质量很好", "非常好用", "太差了", "质量很差"]
    model = fitted(LogReg(), texts, np.array([1, 1, 0, 0]), 2)
    assert model.predict_proba(["好极", "真差"]).argmax(axis=1).tolist() == [1, 0]


def test_a_text_is_tokenised_once_for_all_runs_on_a_pool(monkeypatch):
    seen, words = [], alharness.text.words
    monkeypatch.setattr(alharness.text, "words", lambda text: seen.append(text) or words(text))
    pool = ["tokenised once: goal", "tokenised once: bank", "tokenised once: film"]
    for _ in range(2):
        model = LogReg()
        model.prepare(pool)
        fitted(model, [*pool[:2], "goal variant"], np.array([0, 1, 0]))
        model.predict_proba(["held out", *pool, "held out"])
    assert sorted(seen) == sorted([*pool, "goal variant", "held out"])


@pytest.mark.parametrize("kept_bytes", [0, 10**9])
def test_kept_rows_equal_fresh_ones_in_any_order(monkeypatch, kept_bytes):
    monkeypatch.setattr(tfidf_rows, "KEPT_BYTES", kept_bytes)
    texts, _ = examples(60)
    tfidf, matrix = tfidf_rows.fit_tfidf(texts[:20])
    rows = tfidf_rows.TfIdfRows(texts[:20], tfidf, matrix)
    rng = np.random.default_rng(0)
    for size in (5, 0, 30, 1, 80):
        asked = rng.choice(texts, size).tolist()
        np.testing.assert_array_equal(rows(asked).toarray(), tfidf.transform(asked).toarray())


def test_past_the_bound_other_texts_are_forgotten(monkeypatch):
    monkeypatch.setattr(tfidf_rows, "KEPT_BYTES", 0)
    tfidf, matrix = tfidf_rows.fit_tfidf(["pool"])
    rows = tfidf_rows.TfIdfRows(["pool"], tfidf, matrix)
    seen, transform = [], tfidf.transform
    monkeypatch.setattr(tfidf, "transform", lambda texts: seen.extend(texts) or transform(texts))
    for text in ("one", "two", "pool", "one"):
        rows([text])
    assert seen == ["one", "two", "one"]


def test_a_fit_imports_no_heavy_library():
    script = """
import sys
from alharness_plugins.models import LogReg
LogReg().fit(["good", "bad"], [0, 1], n_classes=2, rng=None)
print([name for name in ("sklearn", "scipy.optimize", "keras", "nltk") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
