import numpy as np
import pytest
from scipy import stats

from alharness import Results, UsageError
from alharness.analysis.statistics import cost_to_reach, saving
from made_up import arm, curves, results, runs

AREA = [0.25, 0.5, 0.25]


def final(found, by="sampler", **view):
    return found.leaderboard(**view).query("cost == 300").set_index(by)


def wobble(seed, size=0.001):
    return np.random.default_rng(seed).normal(0, size, (10, 3))


def test_the_verdict_is_scipy_s_paired_test_on_the_area():
    base, rival = curves(10, noise=0.03), curves(10, 0.02, noise=0.03) + wobble(1, 0.01)
    row = final(results({"random": base, "rival": rival})).loc["rival"]
    expected = stats.ttest_rel(rival @ AREA, base @ AREA)
    assert row.aulc_p_holm == pytest.approx(expected.pvalue, rel=1e-9, abs=0)
    assert (row.aulc_low, row.aulc_high) == pytest.approx(tuple(expected.confidence_interval()))
    welch = stats.ttest_ind(rival[:, 2], base[:, 2], equal_var=False).pvalue
    assert (row.verdict, row.test, row.p_welch) == ("better", "paired", pytest.approx(welch))


def test_equivalent_comes_first_and_only_over_splits():
    arms = {"random": curves(10), "tiny": curves(10, 0.003) + wobble(1)}
    row = final(results(arms)).loc["tiny"]
    assert row.aulc_p_holm < 0.001
    assert row.verdict == "equivalent"
    assert final(results(arms, split="fixed"), test="paired").verdict["tiny"] == "better"


def test_another_baseline_or_metric_is_only_a_view():
    found = results({name: curves(10, i / 20, seed=i) for i, name in enumerate(["random", *"ab"])})
    verdicts = final(found, baseline="a+none").verdict.to_dict()
    assert verdicts == {"b": "better", "a": "baseline", "random": "worse"}
    assert set(found.leaderboard(metric="accuracy").metric) == {"accuracy"}
    with pytest.raises(UsageError, match=r"no arm 'a \+ non'. Did you mean 'a \+ none'"):
        found.render(baseline="a + non")
    with pytest.raises(UsageError, match="No run stored 'mcc'"):
        found.render(metric="mcc")


def test_fixed_and_redrawn_splits_never_share_a_table():
    old = arm("rival", split="fixed")
    old = old.model_copy(update={"protocol": old.protocol.model_copy(update={"fingerprint": "a"})})
    rows = final(Results([runs(arm(), curves(3)), runs(old, curves(3))]))
    assert rows.protocol.to_dict() == {"random": "quick", "rival": "quick:split=fixed"}


def padded(augmenter, lift, seed, copies=False):
    """With a model that ignores weights."""
    made = arm(augmenter=augmenter, copies=copies)
    made = made.model_copy(
        update={
            "model": made.model.model_copy(update={"ignores_weights": True}),
            "augmenter": made.augmenter.model_copy(update={"is_placebo": augmenter == "repeat"}),
        }
    )
    found = runs(made, curves(10, lift, seed=seed))
    for place, record in enumerate(found.records if augmenter != "none" else ()):
        rounds = [round_.model_copy(update={"augmented": 100}) for round_ in record.rounds]
        found.records[place] = record.model_copy(update={"rounds": rounds})
    return found


def test_an_augmenter_must_beat_copies_where_weights_are_ignored():
    arms = [padded("none", 0, 0), padded("repeat", 0.04, 1), padded("alone", 0.09, 2)]
    arms += [padded("real", 0.08, 3), padded("real", 0.04, 4, copies=True)]
    arms += [padded("hollow", 0.04, 5), padded("hollow", 0.04, 6, copies=True)]
    assert final(Results(arms), "augmenter").verdict.to_dict() == {
        "none": "baseline",
        "real": "better",
        "hollow": "no evidence",
        **dict.fromkeys(["repeat", "alone", "copies for real", "copies for hollow"], "no verdict"),
    }
    assert "must also beat exact copies" in " ".join(Results(arms).render().split())
    assert final(Results(arms), "augmenter", baseline="random + repeat").verdict["none"] != "worse"


def test_a_curve_reaches_a_score_between_its_points():
    costs, curve = np.array([100, 200, 300]), np.array([[0.5, 0.7, 0.6]] * 3)
    found = cost_to_reach(costs, curve, np.array([0.4, 0.65, 0.8]))
    np.testing.assert_allclose(found, [100, 175, np.nan])


def test_the_interval_for_labels_saved_holds_the_truth():
    costs, hits = np.array([100, 200, 300]), 0
    for trial in range(300):
        shared = curves(10, seed=[trial, 0], noise=0.01)
        found = saving(costs, shared + 0.05 + wobble([trial, 1], 0.01), shared, paired=True)
        hits += found.low <= 50 <= found.high
    assert 0.92 <= hits / 300 <= 0.99
