"""The front page's answer to "which model, at what cost?", in Chromium."""

from dataclasses import replace

import numpy as np
import pytest

from alharness.store.files import Timing
from browsing import address, front_html, rows
from made_up import arm, curves, runs


def study(lifts, *, seeds=5, base=0, **how):
    """`lifts` has, for each data set, the lead of each `sampler` or `sampler augmenter`."""
    arms = []
    for dataset, by_arm in lifts.items():
        for name, lift in {"random": 0, **by_arm}.items():
            sampler, _, augmenter = name.partition(" ")
            made = arm(sampler, augmenter=augmenter or "none", dataset=dataset, data=dataset, **how)
            arms.append(runs(made, curves(seeds, base + np.array(lift), seed=len(arms))))
    return arms


def ask(page, classes, labels):
    page.get_by_label("Classes", exact=True).fill(str(classes))
    page.get_by_label("Labels", exact=True).fill(str(labels))
    return said(page)


def said(page):
    return " ".join(page.locator("#advice").inner_text().split())


def table(page):
    return rows(page, ".answer:visible table")


def test_the_front_page_opens_with_an_answer(page, show):
    show(front_html(study({"x": {"margin": 0.05}})))
    assert page.locator(".answer:visible .lead").bounding_box()["y"] < 500
    assert "With 200 labels, use margin + none and the model logreg." in said(page)
    assert {"Arm", "AULC", "Baseline", "Verdict"} <= set(page.locator("dt").all_inner_texts())
    assert "pip install" in page.locator("#take-part").inner_text()


def test_the_answer_follows_the_classes_and_the_budget_and_has_an_address(page, show):
    arms = study({"two": {"a": 0.05}})
    arms += study({"many": {"early": [0.2, 0.1, 0.03], "late": [0, 0.03, 0.1]}}, classes=77)
    show(front_html(arms))
    assert "use a + none" in ask(page, 2, 300)
    assert "use early + none" in ask(page, 50, 200)
    assert "use late + none" in ask(page, 50, 300)  # Though the other has the larger area.
    before, link = said(page), address(page)
    page.goto("data:,")
    page.goto(link)
    assert said(page) == before


@pytest.mark.parametrize(
    ("classes", "labels", "note", "answers"),
    [
        (2, 210, "No score was taken at 210 labels. This is the answer for 200", 1),
        (2, 5000, "Not tried: 5,000 labels. This is the answer for 300", 1),
        (5, 200, "Not tried: no data set here has about 5 classes.", 0),
        ("", 200, "Give at least 2 classes", 0),
    ],
)
def test_it_says_when_it_cannot_answer_what_was_asked(page, show, classes, labels, note, answers):
    show(front_html(study({"x": {"a": 0.05}})))
    assert note in ask(page, classes, labels)
    assert page.locator(".answer:visible").count() == answers


def test_a_row_has_the_score_the_saving_and_the_measured_time(page, show):
    exact = [runs(arm(), [[0.6, 0.7, 0.8]] * 5), runs(arm("a"), [[0.6, 0.8, 0.9]] * 5)]
    timing = Timing(machine="a laptop", device="cpu", seed=0, seconds=(30, 41, 600))
    show(front_html([exact[0], replace(exact[1], timing=timing)]))
    assert table(page) == [
        ["logreg a + none", "0.800", "50", "41 s", "1 of 1"],
        ["random + none", "0.700", "", "not timed", "1 of 1"],
    ]
    assert "on a laptop" in ask(page, 2, 300)
    assert table(page)[0][2:4] == ["100", "10 min"]
    show(front_html(exact))  # The records' own seconds may come from a cache, and are not shown.
    assert table(page)[0] == ["logreg a + none", "0.800", "50", "1 of 1"]


def test_every_model_is_shown_with_its_holes_and_reversals(page, show):
    arms = study({"x": {"a": 0.05}, "y": {"a": 0.05}, "z": {"a": 0.05}})
    arms += study({name: {"a": 0.05} for name in "xy"}, base=0.1, model="frozen")
    arms += study({"z": {"a": 0.05}}, base=-0.13, model="frozen")
    arms += study({"x": {}}, base=0.18, model="tuned")
    arms += study({"many": {}}, classes=77, model="elsewhere")
    show(front_html(arms))
    assert "use a + none and the model frozen" in said(page)
    assert "On x, frozen trails tuned by 0.03. On z, frozen trails logreg by 0.13." in said(page)
    assert "elsewhere did not run on such data" in said(page)
    assert "The figures for tuned lack y and z." in said(page)
    name, score, _, datasets = table(page)[-1]  # Last, though its one score is the highest.
    assert (name, datasets) == ("tuned random + none", "1 of 3")
    assert float(score.split()[1]) == pytest.approx(0.03, abs=0.006)
    assert page.locator(".answer:visible .dots .marker").count() == 7


def test_neither_skipping_data_sets_nor_a_placebo_nor_luck_is_advised(page, show):
    lifts = {"x": {"a": 0.04, "picky": 0.1, "a repeat": 0.1}, "y": {"a": 0.04, "a repeat": 0.1}}
    show(front_html(study(lifts)))
    assert "use a + none" in said(page)
    assert "seeds or data sets are lacking for picky + none" in said(page)
    lucky = runs(arm("a"), curves(5) + np.array([[0.1], [-0.05], [0.05], [0], [-0.02]]))
    show(front_html([runs(arm(), curves(5)), lucky]))
    assert table(page)[0][0] == "logreg a + none"
    assert "keep random + none" in said(page)


def test_a_report_of_one_file_says_how_sure_it_is_on_that_file(page, show):
    show(front_html(study({"reviews": {"margin": 0.05}}), submitted=False))
    assert "beats random + none on reviews (p Holm <0.001, with 5 seeds)" in said(page)
    whole = page.locator("main").inner_text()
    assert not any(words in whole for words in ("pull request", "take part", "across data sets"))


def test_records_without_a_baseline_give_no_advice(page, show):
    show(front_html([runs(arm("a"), curves(5))]))
    assert "no advice" in said(page)


def test_a_lucky_arm_neither_picks_the_model_nor_hides_a_proven_arm(page, show):
    lucky = runs(
        arm("lucky", dataset="x"), curves(5) + np.array([[0.19], [-0.05], [0.19], [0], [0.15]])
    )
    show(front_html([*study({"x": {"proven": 0.03}}), lucky]))
    assert "use proven + none" in said(page)
    assert "lucky + none scores higher, but it is not shown to beat" in said(page)
    show(front_html([*study({"x": {}}), lucky, *study({"x": {}}, base=0.04, model="frozen")]))
    assert "keep random + none and use the model frozen" in said(page)


def test_an_arm_that_leads_only_at_this_budget_is_advised_there(page, show):
    show(front_html(study({"x": {"late": [-0.1, 0, 0.1]}})))
    assert "use late + none" in ask(page, 2, 300)
    assert "keep random + none" in ask(page, 2, 100)


def test_one_more_data_set_does_not_make_the_weaker_model_lead(page, show):
    arms = study({name: {} for name in "xyz"}) + study({"x": {}, "y": {}}, base=0.1, model="frozen")
    show(front_html(arms))
    assert "use the model frozen" in said(page)


def test_a_data_set_that_repeats_another_is_named_and_counts_once(page, show):
    show(front_html([runs(arm(dataset=name, data="same"), curves(5)) for name in "xy"]))
    assert "y does not count, since it shares its texts with x" in said(page)
    assert table(page)[0][-1] == "1 of 1"


def test_an_arm_that_is_short_of_seeds_is_named(page, show):
    show(front_html([runs(arm(), curves(10)), runs(arm("a"), curves(3, 0.1))]))
    assert "seeds or data sets are lacking for a + none" in said(page)


def test_two_versions_of_the_baseline_still_give_an_answer(page, show):
    arms = [runs(arm(dataset=name, code=name), curves(5)) for name in "xy"]
    show(front_html([*arms, *study({"z": {}})]))
    assert "keep random + none" in said(page)
