"""A chosen start, free examples, and the wider query."""

import numpy as np
import pytest

import alharness
from alharness import ContractError, Extra, UsageError
from alharness.data.split import Part, Split
from alharness.loop.simulation import Simulation
from alharness.study import checks
from alharness_plugins.models.logreg import LogReg
from support import (
    SMALL,
    finish,
    first_run,
    naive_bayes,
    outcome,
    plan,
    reachable_from,
    simulate,
    wait_for,
)

SEEN = []


@pytest.fixture(autouse=True)
def _clear():
    SEEN.clear()


class Peeking:
    def select(self, query):
        SEEN.append(query)
        return np.arange(query.n)

    def expand(self, query):
        SEEN.append(query)
        return Extra([], [], 0.5)


class Guessing:
    def expand(self, query):
        part = query.pool.take(query.rng.permutation(len(query.pool))[:40])
        return Extra(part.texts, part.probabilities.argmax(axis=1), 0.25, np.arange(len(part)))


class Spy(LogReg):
    def fit(self, texts, labels, *, n_classes, rng, weights):
        SEEN.append(weights)
        super().fit(texts, labels, n_classes=n_classes, rng=rng, weights=weights)


@pytest.mark.parametrize("role", ["first", "sampler", "augmenter"])
def test_neither_pool_labels_nor_test_texts_can_be_reached_from_a_query(role):
    setup, split, seed = first_run(**{role: Peeking})
    finish(Simulation(setup, split, seed))
    reached = reachable_from(SEEN[-1])
    texts = {thing for thing in reached.values() if isinstance(thing, str)}
    assert set(split.pool.texts) <= texts
    assert not set(split.test.texts) & texts
    assert not any(isinstance(thing, Part | Split) for thing in reached.values())
    assert id(split.pool.labels) not in reached


def test_the_first_sampler_picks_the_start_and_no_more():
    setup, split, seed = first_run(first=Peeking)
    SEEN.clear()
    start, second, *_ = finish(Simulation(setup, split, seed)).rounds
    [query] = SEEN
    assert (len(query.labelled), query.round, query.classes) == (0, 0, ("film", "food", "travel"))
    assert list(start.picked) == split.pool.ids[:12].tolist()
    assert list(second.picked) != split.pool.ids[12:18].tolist()


@pytest.mark.parametrize(("embeds_before_fit", "width"), [(True, 7), (False, None)])
def test_a_start_gets_the_model_s_embeddings_only_if_they_need_no_fit(embeds_before_fit, width):
    class Embedding(LogReg):
        def embed(self, texts):
            return np.ones((len(texts), 7))

    Embedding.embeds_before_fit = embeds_before_fit
    simulate(first=Peeking, model=Embedding)
    pool = SEEN[-1].pool
    assert pool.embeddings.shape[1] == (width or pool.vectors.shape[1])


def test_starts_cross_with_the_other_choices_and_the_baseline_keeps_random(here):
    results = alharness.bench(first="kmeans", sampler="margin", dataset="toy.csv", set=SMALL)
    board = results.leaderboard().query("cost == 30")
    assert len(set(zip(board["first"], board.sampler, strict=True))) == 4
    assert board.query("verdict == 'baseline'")["first"].tolist() == ["random"]
    assert "kmeans then margin + none" in results.render()
    assert set(results.scores()["first"]) == {"random", "kmeans"}


def test_a_sampler_that_needs_predictions_is_refused_as_first():
    with pytest.raises(UsageError, match=r"margin.*starting set.*trained"):
        plan(first="margin")


def test_handing_back_the_labelled_texts_gains_exactly_nothing():
    class Echo:
        def expand(self, query):
            return Extra(query.labelled.texts, query.labels, 0.37)

    plain, echoed = (simulate(sampler="margin", augmenter=a).rounds for a in ("none", Echo))
    assert [(r.picked, r.evaluations) for r in echoed] == [(r.picked, r.evaluations) for r in plain]


def test_extra_examples_divide_their_share_of_an_unchanged_total_for_one_round():
    rounds = simulate(model=Spy, augmenter=Guessing).rounds
    for round_, alone, with_extra in zip(rounds, SEEN[::2], SEEN[1::2], strict=True):
        assert alone.tolist() == [1] * round_.labels
        assert with_extra.sum() == pytest.approx(round_.labels)
        shares = with_extra[round_.labels :] / round_.labels
        assert shares == pytest.approx(0.25 * np.arange(1, 40) / np.arange(40).sum())


def test_a_model_that_ignores_weights_is_refused_with_expand():
    class Deaf(LogReg):
        ignores_weights = True

    with pytest.raises(UsageError, match="model Deaf ignores weights"):
        plan(model=Deaf, augmenter=Guessing)


@pytest.mark.parametrize(
    ("extra", "rule"),
    [
        (None, "alharness.Extra"),
        (Extra("text", [0] * 4, 0.5), "a list of strings"),
        (Extra(["a"], [0], 1), "a share of 0 or more and below 1"),
        (Extra(["a"], [3], 0.5), "labels from 0 to 2"),
        (Extra(["a"], [0, 1], 0.5), "a label for each"),
        (Extra(["a"], [0], 0.5, [np.nan]), "finite weights"),
    ],
)
def test_a_breach_in_expand_is_named(extra, rule):
    class Wrong:
        def expand(self, query):
            return extra

    with pytest.raises(ContractError, match=f"augmenter Wrong must return {rule}"):
        simulate(augmenter=Wrong)


def test_a_part_of_the_pool_is_predicted_alone():
    class Counting(LogReg):
        def predict_proba(self, texts):
            SEEN.append(len(texts))
            return super().predict_proba(texts)

    class Narrow:
        def select(self, query):
            part = query.pool.take([5, 3, 9]).take([0, 2])
            assert part.texts == [query.pool.texts[5], query.pool.texts[9]]
            assert part.probabilities == pytest.approx(query.model.predict_proba(part.texts))
            return range(query.n)

    simulate(model=Counting, sampler=Narrow)
    assert set(SEEN) == {2, 90}


def test_a_run_with_a_start_and_extra_examples_resumes():
    run = first_run(first=Peeking, sampler="margin", augmenter=Guessing)
    unbroken = Simulation(*run)
    unbroken.step()
    unbroken.step()
    resumed = Simulation(*run, unbroken.checkpoint())
    assert len(resumed.rounds) == 2
    assert outcome(finish(resumed).rounds) == outcome(finish(unbroken).rounds)


def test_expand_may_ask_any_model_about_a_pool_that_has_run_out():
    ended = simulate({"start": 120, "batch": 100}, augmenter=Guessing, model=naive_bayes())
    assert not len(ended.ledger.unlabelled)
    assert [round_.extra for round_ in ended.rounds] == [40, 0]


@pytest.mark.parametrize("name", ["random", "ceiling"])
def test_a_start_may_not_go_by_a_name_that_means_another_arm(name):
    with pytest.raises(UsageError, match=f"their own use for the name '{name}'"):
        plan(first={name: Peeking})


def test_a_start_is_not_refused_for_the_smallness_of_its_trial():
    class Spaced:
        def select(self, query):
            return np.arange(0, 210, 210 // query.n + 1)

    assert simulate(first=Spaced).rounds[0].labels == 12


def test_a_start_that_is_slow_in_its_trial_is_named(monkeypatch):
    class Stuck:
        def select(self, query):
            wait_for(lambda: "Stuck is still in select" in str(SEEN), seconds=10)
            raise SystemExit("named")

    monkeypatch.setattr(checks, "_SLOW_TRIAL", 0)
    monkeypatch.setattr(checks, "notice", SEEN.append)
    with pytest.raises(UsageError, match=r"cannot pick the starting set: .*named"):
        plan(first=Stuck)
