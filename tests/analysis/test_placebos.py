"""A gain is credited to an augmenter only if it beats its placebo."""

from pathlib import Path

import numpy as np
import pytest

import alharness
from alharness import Extra, Results
from alharness.analysis.table import result_tables
from made_up import arm, curves, runs
from support import SMALL, TOPICS, toy_frame

FIXTURES = Path(__file__).parents[1] / "fixtures"


def verdicts(arms, **view):
    return Results(arms).leaderboard(**view).set_index("augmenter").verdict.to_dict()


def said(arms, **view):
    return " ".join(Results(arms).render(**view).split())


def study(lift, of_placebo, name="expander", seed=1, **where):
    """An augmenter that expands, and its placebo unless that has no lift."""
    found = [runs(arm(augmenter=name, **where), curves(10, lift, seed))]
    if of_placebo is not None:
        placebo = arm(augmenter=name, copies=True, **where)
        found.append(runs(placebo, curves(10, of_placebo, seed + 1000)))
    return found


BASELINE = runs(arm(), curves(10))


@pytest.mark.usefixtures("here")
def test_extra_examples_that_say_nothing_win_nothing_though_they_move_the_threshold():
    class Threshold:
        """It answers with the rare class only if that has a third of the weight."""

        def fit(self, texts, labels, *, n_classes, rng, weights):
            self.is_bold = weights[labels == 0].sum() > weights.sum() / 3
            self.knows_names = "film" in texts

        def predict_proba(self, texts):
            words = TOPICS["film"].split()[: None if self.knows_names else 4]
            least = 4 if self.knows_names else 2
            is_rare = [self.is_bold and sum(map(text.count, words)) >= least for text in texts]
            return np.eye(2)[np.where(is_rare, 0, 1)]

    class Dots:
        def expand(self, query):
            return Extra([".", "."], [0, 1], 0.8)

    class Names:
        def expand(self, query):
            return Extra(query.classes, [0, 1], 0.8)

    data = toy_frame(1500, shares=[0.25, 0.75, 0])
    found = alharness.bench(
        model=Threshold, augmenter=[Dots, Names], dataset=data, set=SMALL | {"seeds": 5}, jobs=1
    )
    table = found.leaderboard().query("cost == 30").set_index("augmenter")
    assert table.aulc_p_holm["Dots"] < 0.05
    assert table.aulc["Dots"] == table.aulc["placebo for Dots"] > table.aulc["none"]
    assert table.verdict.to_dict() == {
        "Names": "better",
        "Dots": "no evidence",
        "none": "baseline",
        "placebo for Dots": "no verdict",
        "placebo for Names": "no verdict",
    }
    assert "must also beat its placebo" in said(found.arms)


def test_a_placebo_neither_wins_nor_leads_nor_ranks():
    arms = [BASELINE, *study(0.03, 0.06)]
    [table] = result_tables(arms)
    assert table.winner is None
    assert table.rows[-1].arm.copies
    ranks = Results(arms).leaderboard(across="datasets").set_index("augmenter").mean_rank
    assert ranks.dropna().to_dict() == {"expander": 1, "none": 2}


def test_a_sure_lead_over_the_placebo_that_may_be_negligible_is_no_win():
    placebo = curves(10, 0.03, seed=1)
    lead = np.random.default_rng(0).normal(0.006, 0.004, placebo.shape)
    arms = [BASELINE, runs(arm(augmenter="expander"), placebo + lead)]
    arms.append(runs(arm(augmenter="expander", copies=True), placebo))
    assert verdicts(arms)["expander"] == "no evidence"


def test_among_many_hollow_augmenters_none_wins_by_luck():
    """All beat the baseline, so only the tests against their placebos stand in the way."""
    arms = [runs(arm(), curves(10, -0.15, noise=0.03))]
    for number in range(100):
        for copies in (False, True):
            of = arm(augmenter=f"expander{number}", copies=copies)
            arms.append(
                runs(of, curves(10, 0.005 * (not copies), 1 + 2 * number + copies, noise=0.03))
            )
    [table] = result_tables(arms)
    assert {each.verdict for each in table.comparisons} == {
        "baseline",
        "no evidence",
        "no verdict",
    }


def test_there_is_no_verdict_until_the_placebo_that_was_asked_for_has_run():
    unfinished = runs(arm(augmenter="expander", copies=True), [], seeds_asked=10)
    assert verdicts([BASELINE, *study(0.05, None), unfinished])["expander"] == "no verdict"


@pytest.mark.parametrize("across", [None, "datasets"])
def test_the_table_of_a_stored_arm_says_that_it_lacks_its_placebo(across):
    arms = alharness.load(FIXTURES / "format-2" / "board").arms
    assert "No placebo has run for random + label-names" in said(arms, across=across)
    assert "No placebo" not in said([BASELINE, *study(0.05, 0)], across=across)


@pytest.mark.parametrize(
    ("of_placebos", "verdict"),
    [
        ([0, 0, 0, 0], "better"),
        ([0.06, 0.04, 0.07, 0.03], "no evidence"),
        ([0.06, 0.04, 0.07, None], "no evidence"),
        ([0, None, None, None], "better"),
    ],
)
def test_it_must_beat_its_placebo_across_data_sets_too(of_placebos, verdict):
    arms = []
    for number, of_placebo in enumerate(of_placebos):
        where = {"dataset": f"set{number}", "data": f"{number}"}
        arms += [runs(arm(**where), curves(10)), *study(0.05, of_placebo, seed=number + 1, **where)]
    assert verdicts(arms, across="datasets")["expander"] == verdict
