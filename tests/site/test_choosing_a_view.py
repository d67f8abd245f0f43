"""Filters, curves, pairs and links, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from alharness.analysis.table import result_tables
from browsing import address, crowd, front_html, rows, table_html
from made_up import arm, curves, runs

LEADS = np.array([[0.012], [0.015], [0.02], [0.025], [0.028]])


def drawn(page):
    return set(page.locator("#values span").all_inner_texts())


def listed(page):
    return {row[0] for row in rows(page, "#standings table")}


def reopen(page, link):
    page.goto("data:,")
    page.goto(link)


def compare(page, one, other):
    page.get_by_label("One arm").select_option(one)
    page.get_by_label("The other arm").select_option(other)
    return page.locator("#pairs output").inner_text()


def test_a_link_leads_to_the_same_view(page, show, crowded_table):
    def view():
        return rows(page, "#standings table"), page.locator("#values").inner_text()

    show(crowded_table)
    page.locator("#standings").get_by_role("searchbox").fill("MARGIN none or poor")
    page.locator("#standings").get_by_role("button", name="arm", exact=True).click()
    assert [row[0] for row in view()[0]] == ["margin + none", "poor + none", "random + none"]
    page.locator("#curves").get_by_label("Verdict").select_option("worse")
    page.get_by_text("Choose among").click()
    page.get_by_role("button", name="All that are listed").click()
    page.get_by_label("Difference from the baseline").check()
    page.get_by_role("slider").fill("1")
    assert page.locator("#values span").all_inner_texts() == ["random + none", "poor + none"]
    before, link = view(), address(page)
    reopen(page, link)
    assert view() == before
    page.locator("#standings").get_by_role("link", name="poor + none").click()
    assert "--sampler poor" in page.locator("#reproduce details[open] pre").inner_text()


def test_the_curves_follow_the_filter(page, show, crowded_table):
    show(crowded_table)
    featured, search = drawn(page), page.locator("#curves").get_by_role("searchbox")
    search.fill("margin")
    assert drawn(page) == {"margin + none", "margin + eda", "random + none"} != featured
    page.reload()
    assert len(drawn(page)) == 3
    search.fill("least")
    assert len(drawn(page)) == 8
    search.fill("")
    assert drawn(page) == featured


def test_the_front_page_filters_by_name_and_by_table(page, show):
    show(front_html([*crowd(), runs(arm(model="other"), curves(5))]))
    page.get_by_role("searchbox").fill("eda")
    page.get_by_label("Model and protocol").select_option("logreg, protocol quick: F1")
    link = address(page)
    reopen(page, link)
    expect(page.get_by_role("searchbox")).to_be_in_viewport()
    assert [row[0] for row in rows(page, "#rankings")] == ["margin + eda", "random + none"]
    assert page.locator(".filter output").inner_text() == "2 of 35 rows"


def test_a_filter_leaves_hand_picked_curves_alone(page, show, crowded_table):
    show(crowded_table)
    page.get_by_text("Choose among").click()
    page.get_by_role("button", name="None", exact=True).click()
    page.get_by_role("checkbox", name="poor + none").check()
    page.locator("#curves").get_by_role("searchbox").fill("eda")
    page.get_by_role("checkbox", name="margin + eda").check()
    assert drawn(page) == {"poor + none", "margin + eda"}
    page.get_by_role("button", name="The best").click()
    assert drawn(page) == {"random + none", "margin + eda"}


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("eda, poor", {"margin + eda", "poor + none"}),
        ("eda,", {"margin + eda"}),
        ("margin+none", {"margin + none"}),
        ("margin poor", set()),
    ],
)
def test_the_filter_takes_what_people_type_or_says_why_not(page, show, crowded_table, typed, found):
    show(crowded_table)
    page.locator("#curves").get_by_role("searchbox").fill(typed)
    assert listed(page) == found | {"random + none"}
    assert ("No arm matches" in page.locator("#curves output").inner_text()) == (not found)


def test_no_two_curves_share_a_colour(page, show, crowded_table):
    show(crowded_table)
    page.get_by_text("Choose among").click()
    page.get_by_role("button", name="All that are listed").click()
    read = "all => all.map(line => getComputedStyle(line).stroke)"
    colours = page.eval_on_selector_all("#chart .line", read)
    assert len(set(colours)) == len(colours) == 34


def test_an_old_anchor_does_not_win_over_the_filter(page, show, crowded_front):
    show(crowded_front)
    page.get_by_role("link", name="The terms").click()
    page.get_by_role("searchbox").fill("least")
    reopen(page, address(page))
    expect(page.get_by_role("searchbox")).to_be_in_viewport()
    expect(page.locator("#terms")).not_to_be_in_viewport()


def test_back_and_forward_keep_the_page_with_its_address(page, show, crowded_table):
    def view():
        return address(page), rows(page, "#standings table"), drawn(page), search.input_value()

    show(crowded_table)
    search = page.locator("#standings").get_by_role("searchbox")
    before = view()
    page.locator("#standings").get_by_role("link", name="poor + none").click()
    search.fill("margin")
    page.locator("#standings").get_by_role("button", name="arm", exact=True).click()
    after = view()
    page.go_back()
    assert view() == before != after
    page.go_forward()
    assert view() == after


@pytest.mark.parametrize(("at", "shown"), [("200", 200), ("230", 200), ("9999", 300), ("x", 300)])
def test_a_linked_budget_gives_the_nearest_and_says_so(page, show, crowded_table, at, shown):
    show(crowded_table)
    reopen(page, f"{address(page)}?at={at}")
    assert page.locator("#budget").inner_text() == f"{shown} labels"
    assert bool(page.locator("#moved").inner_text()) == (at in ("230", "9999"))


def test_any_two_arms_have_a_test_and_a_link(page, show, crowded_table):
    [table] = result_tables(crowd())
    pair = next(
        each for each in table.pairs if (each.row, each.other) == (table.rows[25], table.rows[-1])
    )
    show(crowded_table)
    said = compare(page, "poor + none", pair.row.arm.label)
    assert said == f"{pair.row.arm.label} is better than poor + none."
    cells = [row[1] for row in rows(page, "#pairs table")]
    assert cells[0].startswith(f"{pair.area.chosen.delta:+.3f} ({pair.area.chosen.low:+.3f} to")
    assert cells[2] == "<0.001, for 561 tests"
    reopen(page, address(page))
    assert page.locator("#pairs output").inner_text() == said
    reopen(page, address(page).replace("poor", "gone"))
    assert page.locator("#pairs output").inner_text().startswith("gone + none is not on this page.")
    assert compare(page, "poor + none", "poor + none") == "Choose two different arms."


def test_one_comparison_has_one_verdict(page, show):
    """Corrected for all pairs, this arm's lead over the baseline would be no evidence."""
    others = [runs(arm(f"s{i}"), curves(5, seed=i)) for i in range(2, 12)]
    arms = [runs(arm(), curves(5)), runs(arm("good"), curves(5) + LEADS), *others]
    [table] = result_tables(arms)
    [among_all] = (p for p in table.pairs if (p.row, p.other) == (table.rows[0], table.baseline))
    assert (table.comparisons[0].verdict, among_all.verdict) == ("better", "no evidence")
    show(table_html(arms))
    assert compare(page, "good + none", "random + none").startswith("good + none is better")


def test_on_a_phone_a_pair_s_answer_is_beside_its_menus(page, show, crowded_table):
    page.set_viewport_size({"width": 360, "height": 700})
    show(crowded_table)
    page.locator("#pairs").evaluate("section => section.scrollIntoView()")
    compare(page, "margin + none", "poor + none")
    expect(page.locator("#pairs table")).to_be_in_viewport(ratio=1)
