import math

import numpy as np
import pytest
from scipy import stats

from alharness.results.contests import contests
from alharness.results.ranking import rankings
from made_up import arm, curves, runs


def ranked(lifts):
    """`lifts` has, for each data set, each sampler's lead."""
    arms = [
        runs(arm(sampler, dataset=dataset), curves(5, lift))
        for dataset, by_sampler in lifts.items()
        for sampler, lift in by_sampler.items()
    ]
    [ranking] = rankings(contests(arms))
    return ranking, {place.arm.sampler.label: place for place in ranking.places}


def test_mean_ranks_are_scipy_s_and_ties_share():
    lifts = np.array([[0, 0.05, 0], [0, -0.05, 0.05], [0, 0.001, 0.1]])
    names = ("random", "a", "b")
    _, places = ranked({f"d{i}": dict(zip(names, row, strict=True)) for i, row in enumerate(lifts)})
    expected = stats.rankdata(-lifts, axis=1).mean(axis=0)
    assert [places[name].mean_rank for name in names] == pytest.approx(expected)
    assert next(iter(places)) == "b"
    assert (places["a"].tally, places["b"].tally) == ((1, 1, 1), (2, 1, 0))


def test_an_arm_cannot_lead_by_running_only_where_it_wins():
    everywhere = {"random": 0, "a": 0.02, "b": -0.02}
    ranking, places = ranked({"x": everywhere | {"picky": 0.1}, "y": everywhere})
    assert ranking.ranked_on == ["x", "y"]
    assert list(places) == ["a", "random", "b", "picky"]
    assert (places["a"].mean_rank, places["picky"].tally) == (1, (1, 0, 0))
    assert math.isnan(places["picky"].mean_rank)


def test_one_new_data_set_does_not_unrank_the_others():
    everywhere = {"random": 0, "a": 0.02, "b": -0.02, "c": 0.04}
    ranking, places = ranked({"x": everywhere, "y": everywhere, "new": {"random": 0, "a": 0.02}})
    assert ranking.ranked_on == ["x", "y"]
    assert (places["a"].mean_rank, places["a"].tally) == (2, (3, 0, 0))
