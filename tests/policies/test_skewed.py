from collections import Counter

import numpy as np
import pandas as pd
import pytest

import alharness
from alharness import ContractError, Generate, Label, UsageError
from alharness.loop.simulation import Simulation
from alharness_plugins.models.logreg import LogReg
from support import finish, first_run, outcome, plan, toy_frame

DATA = toy_frame(900, shares=[0.45, 0.45, 0.1])
KEYS = {"skew": 9, "test_positives": 20, "batch": 10, "budget": 6, "seeds": 2}


@pytest.fixture
def written(tmp_path):
    frame = toy_frame(150, seed=5)
    frame.assign(text=frame.text + " written").to_csv(tmp_path / "written.csv", index=False)
    return tmp_path / "written.csv"


def skewed(policy="label-only", keys=None, **choices):
    overrides = KEYS | (keys or {})
    return first_run(overrides, protocol="skewed", dataset=DATA, policy=policy, **choices)


def test_pool_and_test_set_have_the_skew_without_repeats():
    _, split, _ = skewed(keys={"positive": "Travel"})
    label_of = dict(zip(DATA.text, DATA.label, strict=True))
    assert np.bincount(split.test.labels).tolist() == [180, 20]
    assert (split.pool.labels == 0).sum() == 9 * split.pool.labels.sum() > 500
    texts = split.pool.texts + split.test.texts
    assert len(set(texts)) == len(texts)
    labels = [*split.pool.labels, *split.test.labels]
    assert [label_of[text] == "travel" for text in texts] == labels


def test_generated_texts_are_the_positive_class_s_and_not_the_test_set_s(tmp_path):
    _, split, _ = skewed()
    rows = [
        ("new", "travel"),
        ("new", "travel"),
        ("other", "film"),
        (split.test.texts[0], "travel"),
    ]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "w.csv", index=False)
    without, with_written = (
        plan(KEYS, protocol="skewed", dataset=DATA, generated=file).arms[0]
        for file in (None, tmp_path / "w.csv")
    )
    assert with_written.splitter.split(0).generated.texts == ("new",)
    assert with_written.arm.dataset.fingerprint != without.arm.dataset.fingerprint


def test_a_generated_batch_costs_more_and_brings_free_negatives(written):
    rounds = finish(Simulation(*skewed("round-robin", generated=written))).rounds
    assert [r.cost for r in rounds] == [1.5, 1.8, 3.3, 3.6, 5.1, 5.4, 6]
    assert [(len(r.generated), len(r.assumed), len(r.picked)) for r in rounds[:2]] == [
        (10, 30, 0),
        (0, 0, 10),
    ]
    assert (rounds[0].train_size, len(rounds[-1].generated)) == (40, 4)
    for kind in ("generated", "assumed", "picked"):
        assert max(Counter(id_ for r in rounds for id_ in getattr(r, kind)).values()) == 1


def test_a_true_label_replaces_an_assumed_one(written):
    trained = []

    class Spy(LogReg):
        def fit(self, texts, labels, *, n_classes, rng):
            trained[:] = texts
            super().fit(texts, labels, n_classes=n_classes, rng=rng)

    class EverythingTwice:
        def next(self, history):
            return Label(10**6) if history.purchases else Generate(5, negatives=10)

    setup, split, seed = skewed(EverythingTwice, {"budget": 100}, generated=written, model=Spy)
    assert finish(Simulation(setup, split, seed)).ending == "pool"
    assert len(trained) == len(set(trained)) == len(split.pool) + 5


def test_running_out_of_written_examples_ends_a_run_cleanly(written):
    setup, split, seed = skewed("guided", {"budget": 100}, generated=written)
    simulation = finish(Simulation(setup, split, seed))
    assert simulation.ending == "generated"
    assert simulation.rounds[-1].cost == pytest.approx(0.15 * len(split.generated))


@pytest.mark.parametrize("policy", ["mb-cb", "guided-hybrid"])
def test_a_resumed_run_ends_like_an_unbroken_one(written, policy):
    setup, split, seed = skewed(policy, {"batch": 4}, generated=written)
    unbroken = Simulation(setup, split, seed)
    for _ in range(7):
        unbroken.step()
    resumed = Simulation(setup, split, seed, unbroken.checkpoint())
    assert len(resumed.rounds) == 7
    assert outcome(finish(resumed).rounds) == outcome(finish(unbroken).rounds)


def test_cross_validation_estimates_the_positive_class_s_f1(written):
    estimates = []

    class Curious:
        def next(self, history):
            if history.purchases:
                estimates.append(history.cross_validate(len(history.purchases), 5))
            return Generate(history.batch, negatives=3)

    finish(Simulation(*skewed(Curious, generated=written)))
    assert 0.5 < estimates[-1] <= 1


def test_an_order_may_bring_its_own_sampler():
    class First:
        def select(self, query):
            return range(query.n)

    class Own:
        def next(self, history):
            return Label(history.batch, First())

    setup, split, seed = skewed(Own)
    start, second, *_ = finish(Simulation(setup, split, seed)).rounds
    assert list(second.picked) == [i for i in split.pool.ids if i not in start.picked][:10]


@pytest.mark.parametrize("order", [None, Label(0), Label(2.5), Generate(5)])
def test_a_policy_s_breach_is_named(order):
    class Wrong:
        def next(self, history):
            return order

    with pytest.raises(ContractError, match="policy Wrong"):
        Simulation(*skewed(Wrong)).step()


def test_tables_run_over_dollars_from_zero_and_carry_scores_forward(here, written):
    results = alharness.bench(
        protocol="skewed", dataset=DATA, policy="guided", generated=written, set=KEYS, jobs=1
    )
    board = results.leaderboard().query("policy == 'guided'").set_index("cost")["mean"]
    scores = results.scores().query("policy == 'guided'").groupby("cost").f1_positive.mean()
    assert board[[0, 0.3, 1.2]].tolist() == [0, 0, 0]
    assert board[[1.5, 2.7, 3]].tolist() == pytest.approx(scores[[1.5, 1.5, 3]].tolist())
    assert "from $0 to $6" in results.render()
    assert results.leaderboard().query("verdict == 'baseline'").policy.unique() == ["label-only"]


@pytest.mark.parametrize(
    ("policy", "keys", "choices", "message"),
    [
        ("mb-cb", {}, {}, "name their file with --generated"),
        ("mb-cb", {}, {"generated": "absent.csv"}, "absent.csv"),
        ("label-only", {"positive": "travle"}, {}, "no class 'travle'. Did you mean 'travel'"),
        ("label-only", {"skew": 99}, {}, "cannot give a skew of 99.* take 2,100 rows"),
    ],
)
def test_a_mistake_is_found_before_any_run(policy, keys, choices, message):
    with pytest.raises(UsageError, match=message):
        skewed(policy, keys, **choices)


def test_a_rare_class_policy_needs_its_protocol():
    with pytest.raises(UsageError, match="needs a protocol with a positive class"):
        plan(policy="label-only")
