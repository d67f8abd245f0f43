import numpy as np
import pytest

from alharness.analysis.sweeps import sweeps
from alharness.analysis.table import View, result_tables
from alharness.records import Component
from alharness.registry.discovery import Registry
from alharness.registry.parameters import spell
from alharness.render.sweeps import sweep_figure
from alharness.site.folder import write_site
from alharness.site.site import site_files
from made_up import arm, curves, runs

DEFAULTS = {"lam": 1, "k": 5}
BASELINE = runs(arm(), curves(5))


def mine(lift=0.0, augmenter="none", **chosen):
    label = spell("mine", {key: v for key, v in chosen.items() if v != DEFAULTS[key]})
    sampler = Component(name="mine", label=label, parameters=DEFAULTS | chosen)
    swept = arm(augmenter=augmenter).model_copy(update={"sampler": sampler})
    return runs(swept, curves(5, lift, seed=1))


def axes_of(arms, view=None):
    [table] = result_tables([BASELINE, *arms], view)
    [sweep] = sweeps(table)
    return sweep_figure(table, sweep).axes[0]


def test_the_picture_has_the_tables_differences_and_intervals():
    arms = [mine(0.02, lam=10), mine(0.01, lam=0.1), mine(0.05)]
    axes = axes_of(arms)
    [table] = result_tables([BASELINE, *arms])
    tested = {each.row.arm.sampler.label: each.area.chosen for each in table.comparisons}
    expected = [tested[label] for label in ("mine:lam=0.1", "mine", "mine:lam=10")]
    assert axes.lines[1].get_xdata().tolist() == [0.1, 1, 10]
    assert axes.lines[1].get_ydata().tolist() == [each.delta for each in expected]
    bars = np.array(axes.collections[0].get_segments())[:, :, 1]
    assert bars.tolist() == [[each.low, each.high] for each in expected]
    assert ["default" in tick.get_text() for tick in axes.get_xticklabels()] == [False, True, False]


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([0.01, 0.1, 1], "log"),
        ([1, 2, 4, 8], "log"),
        ([0, 0.01, 0.1, 1], "symlog"),
        ([0, 0.25, 0.5, 0.75, 1], "linear"),
        ([1, 2, 3, 4, 5], "linear"),
        ([-100, 1, 100], "linear"),
    ],
)
def test_the_axis_suits_the_values_and_shows_them_all(values, scale):
    axes = axes_of([mine(lam=value) for value in values])
    left, right = axes.get_xlim()
    assert axes.get_xscale() == scale
    assert left < values[0] < values[-1] < right


def test_a_baseline_among_the_values_lies_at_zero():
    axes = axes_of([mine(0.01 * n, lam=n) for n in (1, 2, 3)], View(baseline="mine + none"))
    assert axes.lines[1].get_ydata() == pytest.approx([0, 0.01, 0.02])


@pytest.mark.parametrize(
    "arms",
    [
        [BASELINE, mine(), mine(lam=2)],
        [BASELINE, mine(), mine(lam=2), mine(lam=3, k=6)],
        [BASELINE, mine(), mine(lam=2), mine(lam=3, augmenter="eda")],
        [BASELINE, mine(lam=2), mine(lam=False), mine(lam="auto"), mine(lam=3)],
        [mine(), mine(lam=2), mine(lam=3)],
    ],
    ids=["two values", "another parameter", "another plugin", "not numbers", "no baseline"],
)
def test_what_is_no_sweep_gets_no_picture(arms):
    [table] = result_tables(arms)
    assert sweeps(table) == []


def test_a_crossed_sweep_has_a_line_for_each_combination():
    arms = [mine(lam=lam, k=k) for lam in (1, 2, 3) for k in (5, 6)]
    [legend] = axes_of(arms).figure.legends
    assert [name.get_text() for name in legend.get_texts()] == ["mine + none", "mine:k=6 + none"]


def test_the_page_shows_the_picture_on_a_phone_and_warns_of_the_best(page, tmp_path):
    arms = [BASELINE, mine(lam=0), mine(0.05, lam=0.1), mine(0.01)]
    write_site(tmp_path, dict(site_files(Registry(), arms, View())))
    [pdf] = tmp_path.glob("*/sweep-sampler-mine-lam.pdf")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(pdf.with_name("index.html").as_uri())
    picture, said = page.locator("#sweeps img"), page.locator("#sweeps figcaption").inner_text()
    assert picture.evaluate("image => image.naturalWidth") > 0
    assert picture.bounding_box()["width"] <= 360
    assert "mine:lam=0.1" in said
    assert "flattered" in said
