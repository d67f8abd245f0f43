import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from alharness_plugins.models import alharness_adapt
from alharness_plugins.models.sklearn_adapter import Sklearn
from models.tiny import examples, fitted


def pipeline(classifier):
    return make_pipeline(CountVectorizer(), classifier)


@pytest.mark.parametrize("classes", [(0, 1, 2), (0, 2)])
@pytest.mark.parametrize(
    "estimator",
    [
        pytest.param(pipeline(MultinomialNB()), id="probabilities"),
        pytest.param(pipeline(LinearSVC()), id="scores only"),
        pytest.param(pipeline(OutputCodeClassifier(LinearSVC(), code_size=9)), id="classes only"),
        pytest.param(pipeline(KNeighborsClassifier(3)), id="no weights"),
        pytest.param(GridSearchCV(pipeline(LinearSVC()), {"linearsvc__C": [1]}, cv=2), id="search"),
        pytest.param(lambda: pipeline(MultinomialNB()), id="function"),
    ],
)
def test_any_classifier_gives_a_column_per_class(estimator, classes):
    model = fitted(Sklearn(estimator), *examples(30, classes), weights=np.ones(30))
    texts, labels = examples(12, classes, seed=1)
    probabilities = model.predict_proba(texts)
    np.testing.assert_allclose(probabilities.sum(axis=1), np.ones(12))
    assert probabilities.argmax(axis=1).tolist() == labels.tolist()


def test_weights_reach_the_classifier_of_a_nested_pipeline():
    model = Sklearn(pipeline(make_pipeline(MultinomialNB())))
    fitted(model, ["goal", "bank"], np.array([0, 1]), 2, weights=np.array([0.75, 0.25]))
    np.testing.assert_allclose(model.predict_proba(["unknown"]), [[0.75, 0.25]])


@pytest.mark.parametrize(
    ("estimator", "ignores"),
    [
        (pipeline(make_pipeline(MultinomialNB())), False),
        (pipeline(KNeighborsClassifier()), True),
        (GridSearchCV(pipeline(LinearSVC()), {}), True),
    ],
)
def test_it_says_when_weights_cannot_reach_the_classifier(estimator, ignores):
    assert Sklearn(estimator).ignores_weights is ignores


def test_the_seed_comes_from_the_run_and_the_original_stays_untouched():
    forest = RandomForestClassifier(3)
    model, (texts, labels) = Sklearn(pipeline(forest)), examples(12)
    first, again, other = (
        fitted(model, texts, labels, seed=seed).predict_proba(examples(30, seed=1)[0])
        for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert forest.random_state is None
    assert not hasattr(forest, "classes_")


@pytest.mark.parametrize("wrong", ["text", TfidfVectorizer(), lambda: None])
def test_what_is_no_classifier_is_refused(wrong):
    with pytest.raises(ValueError, match="must be a scikit-learn classifier"):
        Sklearn(wrong)


def test_the_hook_wraps_only_an_estimator_given_as_a_model():
    estimator = pipeline(MultinomialNB())
    assert alharness_adapt("model", estimator).pipeline is estimator
    assert alharness_adapt("sampler", estimator) is None
    assert alharness_adapt("model", object()) is None
