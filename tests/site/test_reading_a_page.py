"""What a visitor takes from a page, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from alharness.records import Component
from alharness.store.files import ArmRecords
from browsing import front_html, rows, table_html
from made_up import arm, curves, record, runs

BASELINE = runs(arm(), curves(5))
DATASETS = ["ag-news", "banking77", "clinc150", "cr", "imdb", "mpqa", "rotten-tomatoes", "subj"]
DATASETS += ["trec50", "tweet-emotion"]


def ceiling(score):
    made = arm(data="toy", ceiling=True)
    whole_pool = {"picked": (), "labels": 1000, "cost": 1000}
    records = [record(arm(), seed, [score] * 3) for seed in range(5)]
    return ArmRecords(
        made,
        [
            each.model_copy(
                update={
                    "run": each.run.model_copy(update={"arm": made}),
                    "rounds": [each.rounds[-1].model_copy(update=whole_pool)],
                }
            )
            for each in records
        ],
        5,
    )


def crowd(dataset="toy"):
    where, first = {"dataset": dataset, "data": dataset}, Component(name="herd", label="maxherding")
    others = [
        arm(f"least-confidence-{i}", augmenter="label-names", first=first, **where)
        for i in range(30)
    ]
    others += [arm("margin", **where), arm("margin", augmenter="eda", **where)]
    lifted = [runs(each, curves(5, 0.05, seed=i)) for i, each in enumerate(others, len(dataset))]
    return [runs(arm(**where), curves(5)), runs(arm("poor", **where), curves(5, -0.1, 1)), *lifted]


@pytest.fixture(scope="module")
def crowded_front():
    return front_html([each for dataset in DATASETS for each in crowd(dataset)])


@pytest.fixture(scope="module")
def crowded_table():
    return table_html([*crowd(), ceiling(0.9)])


def test_the_front_page_opens_with_an_answer(page, show):
    show(front_html([BASELINE, runs(arm("margin"), curves(5, 0.05, seed=1))]))
    advice = page.locator(".advice")
    assert advice.bounding_box()["y"] < 500 < page.locator("table").bounding_box()["y"]
    said = advice.inner_text()
    assert "With the model logreg, try margin + none." in said
    assert "% of the labels" in said
    assert "margin: Pick" not in said  # This one is not from alharness, and only has its name.
    assert "baseline, random + none" in page.locator("main > p").first.inner_text()
    assert {"Arm", "AULC", "Baseline", "Verdict"} <= set(page.locator("dt").all_inner_texts())
    assert "pip install" in page.locator("#take-part").inner_text()


def test_missing_seeds_and_untested_arms_are_marked(page, show):
    arms = [BASELINE, runs(arm("good"), curves(5, 0.02, seed=1)), runs(arm("crash"), [], 5)]
    arms += [runs(arm(augmenter="repeat"), curves(1, 0.01), 5), runs(arm("one"), curves(1, 0.1))]
    show(table_html(arms))
    assert [row[:2] for row in rows(page, "#standings table")] == [
        ["good + none", "▲ better"],
        ["random + none", "baseline"],
        ["one + none", "? no verdict only 1 seed"],
        ["random + repeat placebo", "? no verdict 1 of 5 seeds"],
        ["crash + none", "? no verdict no run finished"],
    ]
    show(front_html(arms))
    name, rank, tally, difference = rows(page, "table")[-1]
    assert (name, rank, tally) == ("random + repeat placebo", "", "0–0–0")
    assert (difference[0], difference[-12:]) == ("?", "1 of 5 seeds")


def test_a_combination_shows_what_each_part_adds(page, show):
    good = curves(5, 0.05, seed=1)
    arms = [BASELINE, runs(arm("good"), good), runs(arm("good", augmenter="idle"), good)]
    arms += [
        runs(arm(augmenter="idle"), curves(5)),
        runs(arm("lone", augmenter="idle"), good - 0.2),
    ]
    show(table_html(arms))
    gain = f"▲ {(good - curves(5)).mean(axis=0) @ [0.25, 0.5, 0.25]:+.3f}"
    combined, lone = rows(page, "#parts table")
    assert combined == ["good + idle", gain, gain, "≈ +0.000"]
    assert lone[-1] == "not run without it"


def test_the_chart_and_the_table_round_alike(page, show):
    show(table_html([runs(arm(), [[0.6, 0.7, 0.812499]] * 3)]))  # Not 0.8125, and then 0.813.
    assert page.locator("#values b").inner_text() == rows(page, "#standings table")[0][6] == "0.812"


def test_two_seeds_flatten_no_chart_and_detect_nothing(page, show):
    wide = np.array([[0.5, 0.6, 0.7], [0.8, 0.9, 0.95]])
    arms = [BASELINE, runs(arm("two"), wide)]
    show(table_html(arms))
    for view in page.locator("[name=view]").all():
        view.check()
        ticks = page.locator("#chart text[text-anchor=end]").all_text_contents()
        assert np.ptp([float(tick.replace("−", "-")) for tick in ticks]) < 0.3
    assert rows(page, "#no-evidence table")[0][2] == "none"


def test_a_tap_on_a_phone_gives_the_values_at_a_budget(browser, tmp_path):
    (tmp_path / "index.html").write_bytes(table_html([BASELINE]))
    phone = browser.new_page(viewport={"width": 360, "height": 700}, has_touch=True)
    phone.goto((tmp_path / "index.html").as_uri())
    phone.locator("#chart").tap(position={"x": 60, "y": 100})
    assert phone.locator("#budget").inner_text() == "100 labels"
    assert phone.locator("#values b").inner_text() == f"{curves(5)[:, 0].mean():.3f}"
    phone.close()


@pytest.mark.parametrize("html", ["crowded_front", "crowded_table"])
def test_tables_fit_a_laptop_and_keep_their_header(page, show, html, request):
    page.set_viewport_size({"width": 1280 - 30, "height": 700})  # Less two scroll bars.
    show(request.getfixturevalue(html))
    boxes = page.locator(".scrolling")
    assert set(boxes.evaluate_all("all => all.map(box => box.scrollWidth - box.clientWidth)")) == {
        0
    }
    expect(boxes.first).to_have_css("max-height", "none")  # No row hides inside it.
    boxes.first.evaluate("box => scrollBy(0, box.getBoundingClientRect().top + 200)")
    assert page.locator("thead th").nth(1).bounding_box()["y"] == pytest.approx(0, abs=1)

    page.set_viewport_size({"width": 360, "height": 700})
    expect(boxes.first).to_have_css("overflow", "auto")
    assert boxes.first.evaluate("box => (box.scrollTop = 200, box.scrollTop)") == 200
    assert page.locator("thead th").nth(1).bounding_box()["y"] == boxes.first.bounding_box()["y"]


def test_the_ceiling_and_the_verdict_in_general_are_shown(page, show, crowded_front, crowded_table):
    show(crowded_table)
    assert "ceiling: 0.900" in page.locator("#chart").text_content()
    assert "to 95%" in page.locator("#standings thead").inner_text()
    assert page.locator("#all-arms").inner_text().strip().endswith("--ceiling")
    show(crowded_front)
    assert (
        "32 arms are better than random + none in general" in page.locator(".ranking").inner_text()
    )
    assert rows(page, "table")[0][3].startswith("▲ +0.05")


def test_a_link_leads_to_the_same_view(page, show, crowded_table):
    def view():
        return rows(page, "#standings table"), page.locator("form.chart").inner_text()

    show(crowded_table)
    page.locator("#standings").get_by_role("searchbox").fill("MARGIN none or poor")
    page.locator("#standings").get_by_role("button", name="arm", exact=True).click()
    assert [row[0] for row in view()[0]] == ["margin + none", "poor + none", "random + none"]
    page.locator("#curves").get_by_label("Verdict").select_option("worse")
    page.get_by_role("button", name="All that are listed").click()
    page.get_by_label("Difference from the baseline").check()
    page.get_by_role("slider").fill("1")
    assert page.locator("#values span").all_inner_texts() == ["random + none", "poor + none"]
    before, link = view(), page.url
    page.goto("data:,")
    page.goto(link)
    assert view() == before
    page.locator("#standings").get_by_role("link", name="poor + none").click()
    assert "--sampler poor" in page.locator("#reproduce details[open] pre").inner_text()


def test_the_curves_follow_the_filter(page, show, crowded_table):
    def drawn():
        return set(page.locator("#values span").all_inner_texts())

    show(crowded_table)
    featured, search = drawn(), page.locator("#curves").get_by_role("searchbox")
    search.fill("margin")
    assert drawn() == {"margin + none", "margin + eda", "random + none"} != featured
    page.reload()
    assert len(drawn()) == 3
    search.fill("least")
    assert len(drawn()) == 8
    search.fill("")
    assert drawn() == featured


def test_the_front_page_filters_by_name_and_by_table(page, show):
    show(front_html([*crowd(), runs(arm(model="other"), curves(5))]))
    page.get_by_role("searchbox").fill("eda")
    page.get_by_label("Model and protocol").select_option("logreg, protocol quick: F1")
    link = page.url
    page.goto("data:,")
    page.goto(link)
    expect(page.get_by_role("searchbox")).to_be_in_viewport()
    assert [row[0] for row in rows(page, "main")] == ["margin + eda", "random + none"]
    assert page.locator("output").inner_text() == "2 of 35 rows"
