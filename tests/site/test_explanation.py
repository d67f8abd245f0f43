"""An arm, followed from its page to its explanation on a phone."""

import alharness
from support import SMALL, run

COLOURS = """all => Object.fromEntries(all.map(each =>
    [each.textContent.trim(), each.querySelector("svg").getAttribute("color")]))"""


def test_an_arm_keeps_its_colour_and_the_panels_can_be_read(page, here):
    alharness.bench(dataset="toy.csv", sampler=["margin", "ee", "coreset"], set=SMALL, jobs=1)
    run("report", "--explain", "--jobs", "1", "--out", "site")
    [folder] = here.glob("site/toy*")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((folder / "index.html").as_uri())
    colours = page.eval_on_selector_all(".legend label", COLOURS)
    page.get_by_role("link", name="What each arm did differently").click()
    assert page.eval_on_selector_all(".keys li", COLOURS) == colours

    panels = page.locator(".panels img").all()
    assert [panel.bounding_box()["width"] > 320 for panel in panels] == [True] * 4
    picture = (folder / panels[0].get_attribute("src")).read_text("utf-8")
    assert all(colour.lower() in picture for colour in colours.values() if colour)
