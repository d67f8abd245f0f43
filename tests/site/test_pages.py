"""The pages, in Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import alharness
from browsing import rows
from made_up import arm, curves, store
from support import run

HOSTILE = '</script><img src=x onerror=alert(1)>"{{7*7}}' + "W" * 80
TOY = "toy_logreg_quick_f1/index.html"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    arms = {
        "random": (arm(), curves(5)),
        "good": (arm("good"), curves(5, 0.05, seed=1)),
        "same": (arm("same"), curves(5, 0.001, seed=2)),
        "bad": (arm("good", augmenter="noise"), curves(5, -0.05, seed=3)),
        "elsewhere": (arm(dataset=HOSTILE), curves(5)),
        "hostile": (arm(HOSTILE, dataset=HOSTILE, augmenter=HOSTILE), curves(5, 0.05)),
        "its baseline": (arm(model="one-seed"), curves(1)),
        "alone": (arm("good", model="one-seed"), curves(1)),
    }
    store(folder / "results", arms.values())
    run("report", folder / "results", "--out", folder / "site")
    return folder / "site"


def names(page):
    return [row[0] for row in rows(page, "#standings table")]


def test_the_front_page_ranks_and_leads_to_each_data_set(page, site):
    page.goto((site / "index.html").as_uri())
    ranking = rows(page, ".ranking table")
    assert ["good + none", "1.0", "1–0–0"] in [row[:3] for row in ranking]
    assert ["good + noise", "4.0", "0–0–1"] in [row[:3] for row in ranking]
    page.get_by_role("link", name="toy").first.click()
    assert page.locator("h1").inner_text() == "logreg on toy"
    page.get_by_role("link", name="← All results").click()
    assert page.title() == "Report"


def test_the_table_has_the_leaderboard_s_figures(page, site):
    page.goto((site / TOY).as_uri())
    frame = alharness.load(site.parent / "results").leaderboard()
    [good] = frame.query("verdict == 'better' and dataset == 'toy' and cost == 300").itertuples()
    assert rows(page, "#standings table")[0] == [
        *("good + none", "▲ better", f"{good.aulc_delta:+.3f}"),
        *(f"{good.aulc_low:+.3f} to {good.aulc_high:+.3f}", "<0.001"),
        *(f"{figure:.3f}" for figure in (good.aulc, good.mean, good.max, good.std)),
        *("<0.001", f"{good.saved:.0f} {good.saved_low:.0f} to {good.saved_high:.0f}", "5"),
    ]
    [same] = frame.query("sampler == 'same' and cost == 300").itertuples()
    [shown] = rows(page, "#no-evidence table")
    assert shown[2:] == [f"±{same.detectable:.3f}", f"{same.seeds_needed:,.0f}"]


def test_headings_sort_by_value_with_empty_cells_last(page, site):
    page.goto((site / TOY).as_uri())
    by_rank = names(page)
    heading = partial(page.locator("#standings").get_by_role, "button", exact=True)
    heading(name="arm").click()
    assert names(page) == sorted(by_rank)
    heading(name="Δ AULC").press("Enter")
    assert names(page) == by_rank
    page.keyboard.press("Enter")
    assert names(page) == by_rank[::-1]
    heading(name="p Holm").click()
    assert names(page)[-2:] == ["same + none", "random + none"]
    page.keyboard.press("Enter")
    assert names(page)[::3] == ["same + none", "random + none"]


def test_curves_switch_on_and_off(page, site):
    page.goto((site / TOY).as_uri())
    drawn = page.locator("#chart .curve")
    assert (drawn.count(), page.locator("#chart .band").count()) == (4, 4)
    page.get_by_label("good + noise").uncheck()
    assert drawn.count() == 3
    assert "good + noise" not in page.locator("#values").text_content()
    page.get_by_role("button", name="None", exact=True).click()
    assert drawn.count() == 0
    page.get_by_label("good + none").check()
    final = curves(5, 0.05, seed=1)[:, -1].mean()
    assert page.locator("#values b").inner_text() == f"{final:.3f}"
    page.get_by_label("Difference from the baseline").check()
    assert page.locator("#values b").inner_text() == f"{final - curves(5)[:, -1].mean():+.3f}"
    page.get_by_role("button", name="All that are listed").click()
    assert drawn.count() == 4


def test_nothing_rests_on_colour_alone(page, site):
    page.goto((site / TOY).as_uri())
    markers = [marker.get_attribute("d") for marker in page.locator(".legend .marker").all()]
    assert len(set(markers)) == 4
    for verdict, sign in {"better": "▲", "worse": "▼"}.items():
        assert {
            text.strip()[0] for text in page.locator(f"#standings td.{verdict}").all_inner_texts()
        } == {sign}


def test_the_pages_of_one_data_set_link_to_each_other_s_models(page, site):
    page.goto((site / TOY).as_uri())
    assert {row[0] for row in rows(page, "#models table")} == {"logreg", "one-seed"}
    page.get_by_role("link", name="one-seed, quick").click()
    assert page.locator("h1").inner_text() == "one-seed on toy"
    page.get_by_role("link", name="logreg, quick").click()
    assert page.locator("h1").inner_text() == "logreg on toy"


def test_every_page_fits_a_phone_and_keeps_names_as_text(page, site):
    page.set_viewport_size({"width": 320, "height": 640})
    hostile = 0
    for path in site.rglob("index.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.locator("img").count() == 0
        assert "nan" not in page.locator("main").inner_text().lower().split()
        hostile += f"{HOSTILE} + {HOSTILE}" in page.locator("tbody th").all_text_contents()
        for link in page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))"):
            file, _, anchor = link.partition("#")
            target = path.parent / (file or path.name)
            assert f'id="{anchor}"' in target.read_text("utf-8") if anchor else target.is_file()
    assert hostile == 2


def test_the_site_works_under_a_path_of_a_server(page, site):
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/site/")
        page.get_by_role("link", name="toy").first.click()
        page.locator("#chart .curve").first.wait_for()
        assert page.locator("#chart .curve").count() == 4
        server.shutdown()


def test_without_scripts_a_picture_shows_the_curves(browser, site):
    page = browser.new_page(java_script_enabled=False)
    page.goto((site / TOY).as_uri())
    assert page.locator("#curves img").bounding_box()["height"] > 200
    assert not page.locator("form.chart").is_visible()
