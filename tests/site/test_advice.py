from alharness.analysis.ranking import rankings
from alharness.analysis.table import result_tables
from alharness.site.advice import Situation, answers
from made_up import arm, curves, runs

FEW, MANY = Situation(True, True), Situation(False, True)


def study(lifts, *, seeds=5, base=0, **how):
    """`lifts` has, for each data set, the lead of each `sampler` or `sampler augmenter`."""
    arms = []
    for dataset, by_arm in lifts.items():
        for name, lift in {"random": 0, **by_arm}.items():
            sampler, _, augmenter = name.partition(" ")
            made = arm(sampler, augmenter=augmenter or "none", dataset=dataset, data=dataset, **how)
            arms.append(runs(made, curves(seeds, base + lift, seed=len(arms))))
    return arms


def answered(arms):
    return {answer.situation: answer for answer in answers(rankings(result_tables(arms)))}


def advice(arms):
    [only] = answered(arms)[FEW].advice
    return only


def test_each_situation_gets_its_own_advice_or_none():
    arms = study({"two": {"a": 0.05, "b": -0.05}})
    arms += study({"fifty": {"a": -0.05, "b": 0.05}}, classes=50)
    found = {
        s: [each.choice.label for each in a.advice] for s, a in answered(arms).items() if a.advice
    }
    assert found == {FEW: ["a + none"], MANY: ["b + none"]}


def test_the_labels_saved_are_those_of_the_curves():
    given = advice(study({"x": {"a": 0.05}, "y": {"a": 0.1}}))
    least, most = (win.saved.cost / 300 for win in given.wins.values())
    assert 0.13 < least < 0.2 < most < 0.37  # The curves rise by 0.1 in a third of the budget.
    assert given.saving == f"It saved {least:.0%} to {most:.0%} of the labels."
    mixed = advice(study({"x": {"a": 0.05}, "y": {"a": 0}}))
    assert mixed.saving.endswith(
        f"{least:.0%} of the labels. Over all, that averages {least / 2:.0%}."
    )


def test_no_part_is_advised_that_adds_nothing():
    lifts = {"a": 0.05, "a eda": 0.052, "a repeat": 0.09}
    assert advice(study({"x": lifts, "y": lifts}, seeds=20)).choice.label == "a + none"
    assert advice(study({"x": {"a": 0.05, "a eda": 0.08}})).choice.label == "a + eda"


def test_neither_skipping_data_sets_nor_losing_on_one_pays():
    lifts = {name: {"steady": 0.04, "risky": 0.15} for name in "xyz"}
    lifts["x"]["picky"], lifts["z"]["risky"] = 0.09, -0.03
    given = advice(study(lifts))
    assert given.choice.label == "steady + none"
    assert "on 3 of the 3 such data sets that it ran on, and lost on none" in given.evidence


def test_confidence_grows_with_the_data_sets():
    def confidence(*lifts):
        return advice(study({f"d{i}": {"a": lift} for i, lift in enumerate(lifts)})).confidence

    assert confidence(0.05) == confidence(0.05, 0, 0) == "Low"
    assert confidence(0.03, 0.15, 0) == "Moderate"
    assert confidence(0.05, 0.04, 0.05, 0.06) == "High"
    assert "one split" in advice(study({"x": {"a": 0.05}}, split="fixed")).certainty


def test_other_situations_alone_give_no_high_confidence():
    arms = study({f"d{i}": {"a": 0.04 + i / 200} for i in range(5)})
    [given] = answered([*arms, *study({"fifty": {"a": 0.05}}, classes=50)])[MANY].advice
    assert given.certainty.startswith("Moderate: a test finds it better across 6 data sets")


def test_without_a_winner_or_without_seeds_it_says_so():
    tied = advice(study({"x": {"a": 0, "b": -0.05}}))
    assert (tied.choice, tied.evidence[:27]) == (None, "Of 2 arms tried on x, none ")
    untested = advice(study({"x": {"a": 0.1}}, seeds=1))
    assert (untested.choice, "enough seeds" in untested.evidence) == (None, True)


def test_the_better_model_comes_first():
    arms = study({"x": {"a": 0.05, "b": 0}, "y": {"a": 0.05}})
    answer = answered([*arms, *study({"x": {"a": 0.05}}, base=0.1, model="sentence")])[FEW]
    assert [each.ranking.first.setting.model for each in answer.advice] == ["sentence", "logreg"]
    assert "on the 1 data set that both ran on" in answer.which_model
