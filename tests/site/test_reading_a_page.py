"""What a visitor takes from a page, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import front_html, rows, table_html
from made_up import arm, curves, runs

BASELINE = runs(arm(), curves(5))


def test_missing_seeds_and_untested_arms_are_marked(page, show):
    arms = [BASELINE, runs(arm("good"), curves(5, 0.02, seed=1)), runs(arm("crash"), [], 5)]
    arms += [runs(arm(augmenter="repeat"), curves(1, 0.01), 5), runs(arm("one"), curves(1, 0.1))]
    show(table_html(arms))
    assert [row[:2] for row in rows(page, "#standings table")] == [
        ["good + none", "▲ better"],
        ["random + none", "baseline"],
        ["one + none", "? no verdict 1 of 5 seeds"],
        ["random + repeat placebo", "? no verdict 1 of 5 seeds"],
        ["crash + none", "? no verdict no run finished"],
    ]
    show(front_html(arms))
    name, rank, tally, difference = rows(page, ".ranking table")[-1]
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
    boxes = page.locator(".scrolling:has(.sortable)")
    assert set(boxes.evaluate_all("all => all.map(box => box.scrollWidth - box.clientWidth)")) == {
        0
    }
    expect(boxes.first).to_have_css("overflow", "visible")
    expect(page.locator(".cue:visible")).to_have_count(0)
    boxes.first.evaluate("box => scrollBy(0, box.getBoundingClientRect().top + 200)")
    assert boxes.locator("thead th").nth(1).bounding_box()["y"] == pytest.approx(0, abs=1)


@pytest.mark.parametrize("html", ["crowded_front", "crowded_table"])
def test_on_a_phone_no_row_is_hidden_and_a_wide_table_says_so(page, show, html, request):
    page.set_viewport_size({"width": 360, "height": 700})
    show(request.getfixturevalue(html))
    expect(page.locator(".cue:has(+ .scrolling .counted)")).to_be_visible()
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    hiding = """all => all.filter(box => getComputedStyle(box).overflowY === "auto"
        && box.scrollHeight > box.clientHeight + 1).length"""
    assert page.eval_on_selector_all("main *", hiding) == 0


def test_the_ceiling_and_the_verdict_in_general_are_shown(page, show, crowded_front, crowded_table):
    show(crowded_table)
    assert "ceiling: 0.900" in page.locator("#chart").text_content()
    assert "to 95%" in page.locator("#standings thead").inner_text()
    assert page.locator("#all-arms").inner_text().strip().endswith("--ceiling")
    show(crowded_front)
    assert (
        "32 arms are better than random + none in general" in page.locator(".ranking").inner_text()
    )
    assert rows(page, ".ranking table")[0][3].startswith("▲ +0.05")
