"""The tests across data sets and across models."""

import numpy as np
import pytest
from scipy import stats

from alharness import Results, UsageError
from alharness.analysis import across_datasets as across
from alharness.analysis.statistics import holm
from alharness.data.corpus import clean
from alharness.readers.read import from_frame
from alharness.records import sketch_of_texts
from made_up import arm, curves, runs
from support import toy_frame


def study(lifts_by_sampler, **choices):
    """Each sampler has a lift over the baseline for each data set."""
    found = []
    for sampler, lifts in {"random": [0] * 8, **lifts_by_sampler}.items():
        for number, lift in enumerate(lifts):
            of = arm(sampler, dataset=f"set{number}", data=f"{number}", **choices)
            found.append(runs(of, curves(3, lift, seed=number)))
    return found


def verdicts(arms, by="sampler", **view):
    return Results(arms).leaderboard(across="datasets", **view).set_index(by)


def test_the_test_across_data_sets_agrees_with_scipy():
    lifts = {"a": [0.02, 0.03, 0.025, 0.018, 0.03], "b": [0.05, -0.04, 0.06, -0.01]}
    found = verdicts(study(lifts))
    tests = {name: stats.ttest_1samp(each, 0) for name, each in lifts.items()}
    assert found.aulc_p_holm["a"] == pytest.approx(2 * tests["a"].pvalue)
    assert found.aulc_p_holm["b"] == pytest.approx(tests["b"].pvalue)
    interval = found.loc["a", ["aulc_low", "aulc_high"]].tolist()
    assert interval == pytest.approx(list(tests["a"].confidence_interval()))
    assert found.verdict.to_dict() == {"a": "better", "b": "no evidence", "random": "baseline"}


def test_with_enough_data_sets_one_large_gain_does_not_hide_the_rest():
    lifts = [0.022, 0.005, 0.021, 0.094, 0.019, 0.002, 0.01]
    assert stats.ttest_1samp(lifts, 0).pvalue > 0.05
    found = verdicts(study({"a": lifts})).loc["a"]
    assert (found.test, found.verdict) == ("wilcoxon", "better")
    assert found.aulc_p_holm == pytest.approx(stats.wilcoxon(lifts).pvalue)
    assert set(verdicts(study(dict.fromkeys("abcd", lifts))).test.dropna()) == {"t"}


def test_many_seeds_do_not_stand_in_for_data_sets():
    arms = study({"a": [0.1, 0.101]})
    assert verdicts(arms).verdict["a"] == "no verdict"
    assert "on at least 3" in Results(arms).render(across="datasets")


def test_one_data_set_under_three_names_counts_once():
    arms = [
        runs(arm(sampler, dataset=f"copy{number}", data="same"), curves(3, lift * (10 + number)))
        for number in range(3)
        for sampler, lift in (("random", 0), ("a", 0.01))
    ]
    assert verdicts(arms).loc["a", ["datasets", "verdict"]].tolist() == [1, "no verdict"]


def test_data_sets_with_nearly_the_same_texts_count_once():
    frames = {f"saved{n}": toy_frame()[20 * n :] for n in range(3)} | {"other": toy_frame(seed=1)}
    arms = []
    for name, frame in frames.items():
        sketch = {"texts": sketch_of_texts(clean(from_frame(frame), name).hashes)}
        for seed, sampler in enumerate(("random", "a")):
            of = arm(sampler, dataset=name)
            of = of.model_copy(update={"dataset": of.dataset.model_copy(update=sketch)})
            arms.append(runs(of, curves(5, 0.05 * seed, seed)))
    found = verdicts(arms).loc["a"]
    assert (found.datasets, found.wins, found.verdict) == (2, 2, "no verdict")
    text = " ".join(Results(arms).render(across="datasets").split())
    assert "saved2 shares its texts with saved0" in text


def test_each_verdict_is_put_in_words():
    lifts = {"a": [0.03, 0.031, 0.032], "b": [-0.03, -0.031, -0.032], "c": [1e-4, 0, -2e-4]}
    text = " ".join(Results(study(lifts | {"d": [0.1, 0, -0.1]})).render(across="datasets").split())
    assert (
        "a + none is better than random + none in general. b + none is worse than random + none in "
        "general. c + none is equivalent to random + none on average. There is no evidence that "
        "d + none differs"
    ) in text


@pytest.mark.parametrize(("datasets", "studies"), [(3, 1500), (5, 1500), (9, 200)])
def test_equal_arms_are_seldom_called_different(datasets, studies):
    """Five arms share a baseline, and some data sets are far noisier than others."""
    rng = np.random.default_rng(0)
    areas = rng.normal(size=(studies, 6, datasets)) * rng.lognormal(size=(studies, 1, datasets))
    test = across.choose_test(datasets, arms=5)
    p_values = [[across.mean_difference(own - e[0], test).p for own in e[1:]] for e in areas]
    assert np.mean([holm(np.array(p)).min() < across.ALPHA for p in p_values]) <= 0.05


@pytest.mark.parametrize(("of_copies", "verdict"), [(0, "better"), (1, "no evidence")])
def test_an_augmenter_must_beat_copies_across_data_sets_too(of_copies, verdict):
    def weightless(number, lift, **changes):
        of = arm(augmenter=changes.pop("augmenter", "none"), dataset=f"{number}", data=f"{number}")
        model = of.model.model_copy(update={"ignores_weights": True})
        found = runs(of.model_copy(update={"model": model, **changes}), curves(3, lift))
        if of.augmenter.name != "none":
            for place, record in enumerate(found.records):
                rounds = tuple(r.model_copy(update={"augmented": 1}) for r in record.rounds)
                found.records[place] = record.model_copy(update={"rounds": rounds})
        return found

    arms = []
    for number, lift in enumerate([0.03, 0.031, 0.033, 0.032]):
        arms += [weightless(number, 0), weightless(number, lift, augmenter="eda")]
        copied = of_copies * (lift + 0.002 * (-1) ** number)
        arms += [weightless(number, copied, augmenter="eda", copies=True)]
    found = verdicts(arms, by="augmenter").verdict
    assert found["eda"] == verdict
    assert found["copies for eda"] != "better"


def three_models():
    luck = np.random.default_rng(9).normal(0, 0.05, (6, 1))  # Of each seed's split.
    lifts = {"logreg": 0, "cnn": 0.018, "sentence": 0.02}
    return {
        model: runs(arm(model=model), curves(6, lift, seed) + luck)
        for seed, (model, lift) in enumerate(lifts.items())
    }


def test_models_are_paired_by_seed_and_corrected_for_all_pairs():
    arms = three_models()
    found = Results(list(arms.values())).leaderboard(across="models")

    def areas(model):
        scores = [[r.evaluations[0].scores["f1"] for r in x.rounds] for x in arms[model].records]
        return np.array(scores) @ [0.25, 0.5, 0.25]

    tests = [stats.ttest_rel(areas(r.model), areas(r.other_model)) for r in found.itertuples()]
    assert len(found) == 3
    assert found.aulc_p_holm.tolist() == pytest.approx(holm(np.array([t.pvalue for t in tests])))
    assert set(found[found.other_model == "logreg"].verdict) == {"better"}


def test_the_table_across_models_names_the_leader():
    results = Results(list(three_models().values()))
    assert "sentence is better than logreg." in results.render(across="models")
    assert "cnn vs logreg" in results.render(across="models", pairs=True)


def test_comparisons_that_cannot_be_made_are_refused():
    results = Results(study({}))
    with pytest.raises(UsageError, match="two models"):
        results.render(across="models")
    with pytest.raises(UsageError, match="Did you mean 'datasets'"):
        results.leaderboard(across="dataset")
    with pytest.raises(UsageError, match="only compared with"):
        results.render(across="datasets", pairs=True)
