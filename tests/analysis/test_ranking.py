import math

import numpy as np
import pytest
from scipy import stats

from alharness.analysis.ranking import rankings
from alharness.analysis.table import result_tables
from made_up import arm, curves, results, runs


def ranked(lifts):
    """`lifts` has, for each data set, each sampler's lead. Rolled, it varies by seed."""
    arms = [
        runs(arm(sampler, dataset=dataset), np.roll(curves(5, lift), bool(lift), axis=0))
        for dataset, by_sampler in lifts.items()
        for sampler, lift in by_sampler.items()
    ]
    [ranking] = rankings(result_tables(arms))
    return ranking, {each.arm.sampler.label: each for each in ranking.arms}


def test_mean_ranks_are_scipy_s_and_ties_share():
    lifts = np.array([[0, 0.05, 0], [0, -0.05, 0.05], [0, 0.001, 0.1]])
    names = ("random", "a", "b")
    _, arms = ranked({f"d{i}": dict(zip(names, row, strict=True)) for i, row in enumerate(lifts)})
    expected = stats.rankdata(-lifts, axis=1).mean(axis=0)
    assert [arms[name].mean_rank for name in names] == pytest.approx(expected)
    assert next(iter(arms)) == "b"
    assert (arms["a"].tally, arms["b"].tally) == ((1, 1, 1), (2, 1, 0))


def test_an_arm_cannot_lead_by_running_only_where_it_wins():
    everywhere = {"random": 0, "a": 0.02, "b": -0.02}
    ranking, arms = ranked({"x": everywhere | {"picky": 0.1}, "y": everywhere})
    assert ranking.ranked_on == ["x", "y"]
    assert list(arms) == ["a", "random", "b", "picky"]
    assert (arms["a"].mean_rank, arms["picky"].tally) == (1, (1, 0, 0))
    assert math.isnan(arms["picky"].mean_rank)


def test_one_new_data_set_does_not_unrank_the_others():
    everywhere = {"random": 0, "a": 0.02, "b": -0.02, "c": 0.04}
    ranking, arms = ranked({"x": everywhere, "y": everywhere, "new": {"random": 0, "a": 0.02}})
    assert ranking.ranked_on == ["x", "y"]
    assert (arms["a"].mean_rank, arms["a"].tally) == (2, (3, 0, 0))


def test_neither_a_placebo_nor_a_lucky_seed_is_ranked():
    arms = [runs(arm(), curves(5)), runs(arm("good"), curves(5, 0.02, seed=1))]
    arms += [runs(arm("lucky"), curves(1, 0.1)), runs(arm(augmenter="repeat"), curves(5, 0.01))]
    [table] = result_tables(arms)
    [ranking] = rankings([table])
    ranked = [each.label for each in ranking.arms if not math.isnan(each.mean_rank)]
    assert ranked == ["good + none", "random + none"]
    assert table.rows[-1].arm.label == "lucky + none"


def test_arms_that_all_have_few_seeds_are_ranked():
    arms = [runs(arm(), curves(2)), runs(arm("good"), curves(2, 0.02, seed=1))]
    [ranking] = rankings(result_tables(arms))
    assert [each.mean_rank for each in ranking.arms] == [1, 2]


def test_an_arm_without_a_test_has_no_verdict():
    found = results({"random": curves(5), "crashed": [], "single": curves(1, 0.1)})
    assert set(found.leaderboard().query("sampler != 'random'").verdict) == {"no verdict"}
    said = " ".join(found.render().split())
    assert "has only 1 seed, so it is listed last. No run of crashed + none has finished." in said


def test_two_versions_of_a_plugin_are_two_arms():
    arms = [runs(arm(dataset=name), curves(5)) for name in "xy"]
    arms += [runs(arm("mine", dataset=name, code=name), curves(5, 0.02, seed=1)) for name in "xy"]
    [ranking] = rankings(result_tables(arms))
    mine = [each for each in ranking.arms if each.label.startswith("mine + none#")]
    assert sorted(list(each.comparisons) for each in mine) == [["x"], ["y"]]


def test_differences_from_two_baselines_share_no_ranking():
    def against(baseline, made):
        rules = {"baseline": made.protocol.baseline | {"sampler": baseline}}
        return made.model_copy(update={"protocol": made.protocol.model_copy(update=rules)})

    arms = [
        runs(against(baseline, arm(sampler, dataset=dataset)), curves(5))
        for dataset, baseline in {"x": "random", "y": "margin"}.items()
        for sampler in ("random", "margin")
    ]
    assert {ranking.title: list(ranking.tables) for ranking in rankings(result_tables(arms))} == {
        "logreg, protocol quick: F1 against random + none": ["x"],
        "logreg, protocol quick: F1 against margin + none": ["y"],
    }


def test_a_fixed_split_shares_no_ranking_with_splits_per_seed():
    arms = [runs(arm(dataset=split, split=split), curves(5)) for split in ("fixed", "per-seed")]
    assert len(rankings(result_tables(arms))) == 2
