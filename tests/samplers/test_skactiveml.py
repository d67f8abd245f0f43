"""The adapter for scikit-activeml's strategies."""

import dataclasses
import pickle
import sys

import numpy as np
import pytest
from skactiveml import pool
from skactiveml.stream import StreamRandomSampling

from alharness import UsageError
from alharness.testing import make_query
from alharness_plugins.samplers import alharness_adapt, alharness_samplers
from alharness_plugins.samplers.skactiveml import Skactiveml

WORKING = """
    Badge BatchBALD Clue ContrastiveAL CoreSet CostEmbeddingAL DiscriminativeAL Falcun GreedyBALD
    GreedySamplingX MaxHerding ProbCover ProbabilisticAL QueryByCommittee Quire RandomSampling
    TypiClust UncertaintySampling
""".split()  # noqa: SIM905


def query(n=5):
    return make_query(n, pool_size=60)


def built_in(name, query, **parameters):
    return alharness_samplers()[name](**parameters).select(query).tolist()


@pytest.mark.parametrize("strategy", WORKING)
def test_a_strategy_gives_a_repeatable_batch(strategy):
    sampler = Skactiveml(strategy)
    picks = sampler.select(query()).tolist()
    assert len(set(picks) & set(range(60))) == 5
    assert sampler.select(query()).tolist() == picks
    assert len(set(sampler.select(make_query(7, pool_size=7, labels=[1], n_classes=3)))) == 7


@pytest.mark.parametrize(
    ("parameters", "name", "own"),
    [
        ({}, "least-confidence", {}),
        ({"options": "method=margin_sampling"}, "margin", {}),
        ({"options": "method=entropy"}, "entropy", {}),
        ({"strategy": "CoreSet"}, "coreset", {}),
        ({"strategy": "ContrastiveAL", "options": "eps=1e-9"}, "cal", {"neighbours": 5}),
    ],
)
def test_it_agrees_with_the_built_in(parameters, name, own):
    assert Skactiveml(**parameters).select(query()).tolist() == built_in(name, query(), **own)


def test_an_ensemble_comes_from_the_querys_train():
    def with_fixed_members():
        plain, resamples = query(), iter(np.random.default_rng(0).integers(12, size=(3, 12)))
        return dataclasses.replace(plain, train=lambda _: plain.train(next(resamples)))

    picks = Skactiveml("GreedyBALD", members=3).select(with_fixed_members())
    assert picks.tolist() == built_in("bald", with_fixed_members(), members=3)


def test_batch_bald_starts_with_balds_pick_and_never_repeats_a_tie():
    def first_pick(strategy):
        return Skactiveml(strategy).select(query())[0]

    assert first_pick("BatchBALD") == first_pick("GreedyBALD")
    assert len(set(Skactiveml("BatchBALD").select(make_query(10, vectors=np.ones((50, 4)))))) == 10


def test_texts_with_equal_embeddings_keep_their_own_probabilities():
    probabilities = [[0.9, 0.1], [0.5, 0.5], [0.8, 0.2]]
    same = make_query(1, embeddings=np.zeros((3, 4)), probabilities=probabilities)
    assert Skactiveml().select(same).tolist() == [1]


@pytest.mark.parametrize(
    ("strategy", "options", "message"),
    [
        ("probcover", "", "Did you mean 'ProbCover'"),
        ("xyz", "", "Choose from: .*TypiClust"),
        ("TypiClust", "k", "NAME=VALUE"),
        ("Falcun", "gama=1e+1", "Did you mean 'gamma'"),
        ("MonteCarloEER", "", "refits the model"),
        ("ValueOfInformationEER", "", "refits the model"),
        ("DropQuery", "", "altered vectors"),
        ("FourDs", "", "mixture model"),
        ("EpistemicUncertaintySampling", "", "Parzen"),
        ("GreedySamplingTarget", "", "regression"),
        ("SubSamplingWrapper", "", "as an object"),
        ("ProbabilisticAL", "metric=None", "needs a kernel"),
    ],
)
def test_what_cannot_work_is_refused_at_once(strategy, options, message):
    with pytest.raises(ValueError, match=message):
        Skactiveml(strategy, options)


def test_a_missing_library_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "skactiveml", None)
    with pytest.raises(UsageError, match=r"\[skactiveml\]"):
        Skactiveml("ProbCover")
    with pytest.raises(UsageError, match=r"\[skactiveml\]"):
        Skactiveml()


def test_a_configured_object_keeps_its_settings_and_is_left_alone():
    strategy = pool.UncertaintySampling(method="margin_sampling", missing_label=-1)
    before = dict(vars(strategy))
    sampler = pickle.loads(pickle.dumps(alharness_adapt("sampler", strategy)))
    assert sampler.select(query()).tolist() == built_in("margin", query())
    alharness_adapt("sampler", strategy).select(query())
    assert vars(strategy) == before


def test_the_runs_seed_replaces_the_objects():
    sampler = alharness_adapt("sampler", pool.RandomSampling(random_state=0))
    assert set(sampler.select(make_query(5, seed=1))) != set(sampler.select(make_query(5, seed=2)))


def test_a_wrapped_strategy_gets_the_right_probabilities():
    inner = pool.UncertaintySampling(method="entropy")
    wrapper = pool.SubSamplingWrapper(inner, max_candidates=1.0)
    picks = alharness_adapt("sampler", wrapper).select(query())
    assert picks.tolist() == built_in("entropy", query())


def test_a_prediction_on_altered_vectors_is_refused():
    wrapper = pool.SubSamplingWrapper(pool.Falcun(), embed_samples_func=lambda x: x + 1)
    with pytest.raises(UsageError, match="belongs to no text"):
        alharness_adapt("sampler", wrapper).select(query())


@pytest.mark.parametrize(
    "strategy", [StreamRandomSampling(), pool.SubSamplingWrapper(pool.MonteCarloEER())]
)
def test_an_object_that_cannot_work_is_refused(strategy):
    with pytest.raises(UsageError, match="cannot be a sampler"):
        alharness_adapt("sampler", strategy)


def test_other_objects_and_kinds_are_left_to_other_plugins():
    assert alharness_adapt("sampler", object()) is None
    assert alharness_adapt("model", pool.CoreSet()) is None
