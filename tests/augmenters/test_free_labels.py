"""The augmenters that have `expand`."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from alharness import UsageError
from alharness.testing import make_query
from alharness_plugins.augmenters import self_training
from alharness_plugins.augmenters.label_names import LabelNames
from alharness_plugins.augmenters.self_training import SelfTraining
from support import SMALL, plan, run, simulate, toy_frame


def noisy_query(size=300):
    rng = np.random.default_rng(0)
    pool, labelled = rng.standard_normal((size, 3)), rng.standard_normal((30, 3))
    predicted = (pool + rng.normal([1, 0, -1], 1, (size, 3))).argmax(axis=1)
    return make_query(
        0,
        embeddings=pool,
        probabilities=np.eye(3)[predicted] * 0.1 + 0.3,
        labelled_embeddings=labelled,
        labels=labelled.argmax(axis=1),
    )


@pytest.mark.parametrize("k", [4, 15])
def test_self_training_matches_the_literal_version(k):
    query = noisy_query()
    classes = np.append(query.pool.probabilities.argmax(axis=1), query.labels)
    everything = np.vstack([query.pool.embeddings, query.labelled.embeddings])
    nearest = cdist(query.pool.embeddings, everything, "cosine").argsort()[:, :k]
    kept = [i for i, near in enumerate(nearest) if np.mean(classes[near] == classes[i]) > 0.5]
    extra = SelfTraining(neighbours=k).expand(query)
    assert 100 < len(kept) < 280
    assert extra.texts == [query.pool.texts[i] for i in kept]
    assert extra.labels.tolist() == classes[kept].tolist()
    assert np.bincount(extra.labels, extra.weights) == pytest.approx([1, 1, 1])


def test_self_training_cuts_the_largest_classes_first():
    everything = Counter(SelfTraining(neighbours=4).expand(noisy_query()).labels)
    rarest = min(everything.values())
    cut = SelfTraining(neighbours=4, n=rarest + 2 * (rarest + 5)).expand(noisy_query())
    assert sorted(Counter(cut.labels).values()) == [rarest, rarest + 5, rarest + 5]


def test_self_training_trusts_no_text_without_words():
    query = make_query(0, vectors=np.zeros((40, 5)), probabilities=[[1, 0]] * 40, labels=[0])
    assert not SelfTraining().expand(query).texts


@pytest.mark.parametrize("limit", [100, 20_000])
def test_a_run_finds_the_neighbours_once_among_a_limited_number(limit, monkeypatch):
    sizes, nearest = [], self_training.nearest
    monkeypatch.setattr(self_training, "_latest", {})
    monkeypatch.setattr(self_training, "_MOST_COMPARED", limit)
    monkeypatch.setattr(
        self_training,
        "nearest",
        lambda rows, *rest: sizes.append(len(rows)) or nearest(rows, *rest),
    )
    run = simulate(augmenter="self-training")
    assert sizes == [min(limit, len(run.split.pool))]
    assert all(round_.extra for round_ in run.rounds)


@pytest.mark.parametrize(("name", "labels"), [("self-training", 30), ("label-names", 6)])
def test_free_labels_raise_the_score(name, labels):
    def f1(augmenter):
        runs = (
            simulate(SMALL | {"start": labels, "budget": labels}, seed=s, augmenter=augmenter)
            for s in range(4)
        )
        return np.mean([run.rounds[0].evaluations[0].scores["f1"] for run in runs])

    assert f1(name) > f1("none") + 0.01


def test_a_name_becomes_words_and_weighs_as_much_as_one_text():
    classes = ["card_arrival", "lostCard", "Sci/Tech", "7", "好评"]
    extra = LabelNames().expand(make_query(0, classes=classes, labelled_size=12))
    assert extra.texts == ["card arrival", "lost Card", "Sci/Tech", "好评"]
    assert (extra.labels, extra.share) == ([0, 1, 2, 4], 4 / 16)


def test_a_template_and_a_name_are_only_text():
    query = make_query(0, classes=["{0}x", "b"], labelled_size=12)
    extra = LabelNames("{it} is {name}", weight=2).expand(query)
    assert (extra.texts, extra.share) == (["{it} is {0}x", "{it} is b"], 4 / 16)


@pytest.mark.parametrize("classes", [["0", "1"], ["-1", "2.5"], ["LABEL_0", "LABEL_1"]])
def test_classes_that_are_only_numbered_are_refused(classes):
    with pytest.raises(UsageError, match="only numbered"):
        LabelNames().expand(make_query(0, classes=classes))


def test_numbered_classes_are_refused_before_any_label_is_bought(here):
    frame = toy_frame()
    with pytest.raises(UsageError, match="only numbered"):
        plan(dataset=frame.assign(label=frame.label.factorize()[0]), augmenter="label-names")
    frame[["text"]].to_csv("new.csv", index=False)
    asked = ["label", "new.csv", "--classes", "0,1", "--next", "5"]
    assert "only numbered" in run(*asked, "--augmenter", "label-names", status=2).stderr
    assert "--augmenter none" in run(*asked).stderr


@pytest.mark.parametrize(
    ("kind", "parameter", "value"),
    [
        (SelfTraining, "share", 1),
        (SelfTraining, "neighbours", 0),
        (SelfTraining, "n", 0),
        (LabelNames, "template", "About {}"),
        (LabelNames, "weight", 0),
    ],
)
def test_a_bad_parameter_is_named(kind, parameter, value):
    with pytest.raises(ValueError, match=f"^{parameter} must"):
        kind(**{parameter: value})
