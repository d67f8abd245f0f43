import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

import alharness
from alharness_plugins.models.linear import fit_linear, fit_soft
from alharness_plugins.models.logreg import LogReg
from alharness_plugins.models.weighting import balance, by_text, has_soft_labels, merge_copies
from models.tiny import examples, fitted


@pytest.mark.parametrize("form", [csr_array, np.asarray])
@pytest.mark.parametrize("c", [0.01, 3, 1000])
@pytest.mark.parametrize("n_classes", [2, 5, 40])
def test_the_solver_agrees_with_scikit_learn(form, c, n_classes):
    rng = np.random.default_rng(0)
    rows = rng.random((300, 80)) * (rng.random((300, 80)) < 0.2)
    rows[:200, 0] = 0  # A feature that only unseen rows have.
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    labels = (rows[:200] @ rng.normal(size=(80, n_classes))).argmax(axis=1)
    labels[:n_classes] = range(n_classes)
    weights = rng.uniform(0.1, 1, 200)
    # For two classes scikit-learn penalises the difference of the classes' coefficients.
    # Scaling the weights does what its parameter C did, which newer releases deprecate.
    scale = 2 * c if n_classes == 2 else c
    reference = LogisticRegression(tol=1e-10, max_iter=5000)
    reference.fit(rows[:200], labels, scale * balance(labels, weights))

    ours = fit_linear(form(rows[:200]), labels, balance(labels, weights), n_classes=n_classes, c=c)

    np.testing.assert_allclose(
        ours.predict_proba(form(rows)), reference.predict_proba(rows), atol=0.005
    )


@pytest.mark.parametrize("c", [0.01, 3, 100])
@pytest.mark.parametrize("present", [1, 2, 5, 40])
def test_the_solver_for_soft_labels_agrees_with_a_row_for_each_class(c, present):
    rng = np.random.default_rng(0)
    rows = rng.random((300, 20)).astype(np.float32) / 3
    owners = np.tile(np.arange(300), 3)
    scores = rows[owners] @ rng.normal(size=(20, present)) + rng.gumbel(size=(900, present)) / 4
    labels, weights = 1 + scores.argmax(axis=1), rng.uniform(0.1, 1, 900)
    _, table = by_text(list(map(str, owners)), labels, weights, present + 2)
    reference = fit_linear(rows[owners], labels, weights, n_classes=present + 2, c=c)
    np.testing.assert_allclose(
        fit_soft(rows, table, c=c).predict_proba(rows), reference.predict_proba(rows), atol=0.02
    )


@pytest.mark.parametrize(
    ("distinct", "again", "expected"), [(600, 600, True), (20, 20, False), (9000, 600, False)]
)
def test_a_few_conflicts_are_not_taken_for_soft_labels(distinct, again, expected):
    assert has_soft_labels([str(row % distinct) for row in range(distinct + again)]) == expected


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


def test_a_class_of_tiny_weights_keeps_its_share():
    texts, labels, weights = ["goal", "bank", "bank"], np.array([0, 1, 1]), [1, 1e-8, 2e-8]
    np.testing.assert_allclose(merge_copies(texts, labels, weights)[2], [1, 3e-8])
    model = fitted(LogReg(), texts, labels, 2, weights=np.array(weights))
    np.testing.assert_allclose(model.predict_proba(["unknown"]), [[0.5, 0.5]], atol=0.001)


def test_the_arms_of_a_seed_share_the_rows_of_its_pool_and_test_set(monkeypatch):
    weighed, weigh = [], alharness.text.TfIdf._weighted
    monkeypatch.setattr(
        alharness.text.TfIdf,
        "_weighted",
        lambda tfidf, counts: weighed.append(counts.shape[0]) or weigh(tfidf, counts),
    )
    pool = ["shared goal", "shared bank", "shared film"]
    for _ in range(2):
        model = LogReg()
        model.prepare(pool)
        fitted(model, pool[:2], np.array([0, 1]))
        model.predict_proba(["held", "out"])
        model.predict_proba(pool[2:])
    assert weighed == [3, 2]


def test_only_the_seed_s_own_pool_gives_the_vocabulary():
    def of_a_new_word(pool):
        model = LogReg()
        model.prepare(pool)
        return fitted(model, ["goal new", "bank"], np.array([0, 1]), 2).predict_proba(["new", ""])

    known, unknown = of_a_new_word(["goal", "bank", "new"]), of_a_new_word(["goal", "bank"])
    assert known[0, 0] > known[1, 0] + 0.1
    np.testing.assert_array_equal(unknown[0], unknown[1])


def test_a_text_s_probabilities_do_not_depend_on_what_is_asked_with_it():
    texts, labels = examples(40)
    model = LogReg()
    model.prepare(texts[:30])
    of_all = fitted(model, texts[:12], labels[:12]).predict_proba(texts)
    for asked in ([], [7, 3, 3], range(29, 2, -1), [35, 0]):
        probabilities = model.predict_proba([texts[i] for i in asked])
        np.testing.assert_allclose(probabilities, of_all[list(asked)], atol=1e-12)


def test_importing_the_models_imports_no_heavy_library():
    script = """
import sys
from alharness_plugins.models import LogReg
LogReg()
print([name for name in ("sklearn", "scipy", "keras", "nltk") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
