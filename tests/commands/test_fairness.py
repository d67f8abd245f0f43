"""Verdicts, from real runs."""

import random

import numpy as np
import pytest

import alharness
from alharness_plugins.models.logreg import LogReg
from support import SMALL, outcome, simulate, toy_frame

pytestmark = pytest.mark.usefixtures("here")


def verdicts(**choices):
    found = alharness.bench(dataset="toy.csv", set=SMALL | {"seeds": 10}, jobs=1, **choices)
    return found.leaderboard().query("cost == 30").set_index("augmenter")


def test_an_augmenter_that_returns_real_unseen_texts_wins():
    unseen = toy_frame(3000, seed=9).groupby("label").text.agg(list).tolist()

    class Oracle:
        def augment(self, texts, labels, rng):
            return [rng.choice(unseen[label], 4).tolist() for label in labels]

    found = verdicts(augmenter=[Oracle, "repeat"]).verdict
    assert (found["Oracle"], found["repeat"]) == ("better", "equivalent")


def test_copies_win_nothing_with_a_model_that_ignores_weights():
    class Undertrained:
        """It learns only from enough rows, as a network with a fixed number of epochs does."""

        def fit(self, texts, labels, *, n_classes, rng):
            self.inner, some = LogReg(), slice(len(texts) // 4)
            texts, labels = texts[::-1] * 2, np.tile(labels[::-1], 2)
            first = np.sort(np.unique(texts, return_index=True)[1])[some]
            self.inner.fit([texts[i] for i in first], labels[first], n_classes=n_classes, rng=rng)

        def predict_proba(self, texts):
            return self.inner.predict_proba(texts)

    class Padding:
        def augment(self, texts, labels, rng):
            return [[text] * 4 for text in texts]

    found = verdicts(model=Undertrained, augmenter=["repeat", Padding])
    assert set(found.index) == {"none", "repeat", "Padding", "copies for Padding"}
    assert (found.aulc_p_holm.drop("none") < 0.05).all()
    assert (found.aulc_delta.drop("none") > 0).all()
    assert "better" not in set(found.verdict)


def test_a_careless_plugin_repeats_and_leaves_the_global_generators_as_they_were():
    class Careless:
        def select(self, query):
            return np.random.permutation(len(query.pool))[: query.n]  # noqa: NPY002

        def augment(self, texts, labels, rng):
            return [[text] * random.randrange(3) for text in texts]

    state = random.getstate()
    first, second = (simulate(sampler=Careless, augmenter=Careless).rounds for _ in range(2))
    assert outcome(first) == outcome(second)
    assert random.getstate() == state
