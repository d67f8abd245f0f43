"""The rule that weighs an assistant's labels."""

from types import SimpleNamespace

import numpy as np
import pytest

from alharness import NO_ANSWER
from alharness.loop.classifier import TrainingSet
from alharness.loop.weighing import weighed
from models import tiny
from support import simulate, toy_frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

POOL = 1000


def added(truth, suggestions, labelled, *, predicted=None):
    """Each text's weight by class beyond the first `labelled`, or None if none is added.

    The model leans toward the `predicted` classes, and without them knows nothing.
    """
    n_classes, texts = truth.max() + 1, [str(position) for position in range(len(truth))]
    leanings = np.ones((len(truth), n_classes))
    if predicted is not None:
        leanings[np.arange(len(truth)), predicted] = 3
    probabilities = leanings / leanings.sum(axis=1, keepdims=True)
    model = SimpleNamespace(predict_proba=lambda asked: probabilities[list(map(int, asked))])
    bought = TrainingSet(texts[:labelled], truth[:labelled], np.ones(labelled))
    rows = weighed(
        bought,
        picked=np.arange(labelled),
        labels=truth[:labelled],
        open_positions=np.arange(labelled, len(truth)),
        texts=texts,
        suggestions=suggestions,
        n_classes=n_classes,
        train=lambda rows: model,
    )
    if rows is bought:
        return None
    table = np.zeros((len(truth), n_classes))
    np.add.at(table, (list(map(int, rows.texts)), rows.labels), rows.weights)
    np.testing.assert_array_equal(table[:labelled], np.eye(n_classes)[truth[:labelled]])
    return table[labelled:]


def classes(n_classes, seed=0, shares=None):
    return np.random.default_rng(seed).choice(n_classes, POOL, p=shares)


def guessing(truth, share):
    is_guess = np.random.default_rng(1).random(POOL) < share
    return np.where(is_guess, classes(truth.max() + 1, seed=2), truth)


@pytest.mark.parametrize("n_classes", [2, 6, 77])
def test_a_good_assistant_adds_about_a_label_for_each_answer(n_classes):
    truth = classes(n_classes)
    suggestions = guessing(truth, 0.2)
    suggestions[::10] = NO_ANSWER
    table, answers = added(truth, suggestions, 100), suggestions[100:]
    assert not table[answers == NO_ANSWER].any()
    table, answers = table[answers != NO_ANSWER], answers[answers != NO_ANSWER]
    assert (table.argmax(axis=1) == answers).all()
    assert 0.7 < table.sum(axis=1).mean() <= 1 + 1e-9


@pytest.mark.parametrize(("n_classes", "shares"), [(2, None), (2, [0.95, 0.05]), (77, None)])
def test_a_random_assistant_is_rarely_let_in_however_often_it_is_tested(n_classes, shares):
    let_in = 0
    for seed in range(0, 80, 2):
        truth, suggestions = classes(n_classes, seed, shares), classes(n_classes, seed + 1, shares)
        tables = (added(truth, suggestions, labelled) for labelled in range(20, 220, 20))
        let_in += any(table is not None for table in tables)
    assert let_in <= 1


@pytest.mark.parametrize("answer", [0, 1, NO_ANSWER])
def test_a_constant_answer_is_left_out_though_it_is_mostly_right(answer):
    assert added(classes(2, shares=[0.97, 0.03]), np.full(POOL, answer), 500) is None


def test_an_assistant_that_finds_a_rare_class_is_let_in():
    truth = classes(2, shares=[0.95, 0.05])
    assert (added(truth, truth, 100).argmax(axis=1) == truth[100:]).all()


def test_a_lucky_start_is_forgotten():
    truth, suggestions = classes(2), classes(2, seed=1)
    suggestions[:20] = truth[:20]
    assert added(truth, suggestions, 20, predicted=truth) is not None
    assert added(truth, suggestions, 300, predicted=truth) is None


def test_picks_that_seek_out_its_mistakes_do_not_discredit_an_assistant():
    truth = classes(2)
    suggestions = guessing(truth, 0.2)
    suggestions[100:300] = 1 - truth[100:300]
    table = added(truth, suggestions, 300, predicted=guessing(truth, 0.6))
    assert np.mean(table.argmax(axis=1) == suggestions[300:]) > 0.8


def test_a_habitual_mistake_is_corrected():
    truth = classes(4)
    suggestions = np.array([0, 1, 3, 2])[truth]
    assert (added(truth, suggestions, 200).argmax(axis=1) == truth[200:]).all()


def test_the_model_decides_between_classes_that_the_assistant_merges():
    truth = classes(3)
    table = added(truth, np.minimum(truth, 1), 100, predicted=truth)
    assert (table.argmax(axis=1) == truth[100:]).all()


def test_nothing_is_added_once_every_text_has_a_label():
    assert added(classes(3), classes(3), POOL) is None


def scores(**choices):
    rounds = simulate({"start": 24, "batch": 6, "budget": 36}, **choices).rounds
    return np.array([each.evaluations[0].scores["f1"] for each in rounds])


def test_in_a_run_a_good_assistant_helps_and_a_random_one_changes_nothing():
    alone = scores()
    assert scores(assistant="noisy:rate=0.1").mean() > alone.mean() + 0.03
    np.testing.assert_array_equal(scores(assistant="noisy:rate=0.667"), alone)


def test_sentence_learns_from_an_assistant_for_a_large_pool(tmp_path):
    texts, labels = tiny.examples(1200)
    choices = {
        "dataset": toy_frame(1200).assign(text=texts, label=labels),
        "model": f"sentence:encoder={tiny.write_encoder(tmp_path)}",
    }
    assert scores(assistant="noisy:rate=0.05", **choices).mean() > scores(**choices).mean()
