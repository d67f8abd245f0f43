"""Runs that must not count toward a verdict."""

from pathlib import Path

import pytest

import alharness
from support import SMALL, toy_frame, write

pytestmark = pytest.mark.usefixtures("here")

PLUGIN = """
import numpy as np

import alharness


class Mine:
    "Pick every so many texts."

    {version}

    def __init__(self, lam: int = 2):
        self.lam = lam

    def select(self, query):
        return np.arange(query.n) * {step} + self.lam


@alharness.hookimpl
def alharness_samplers():
    return dict(mine=Mine)
"""


def bench(**choices):
    return alharness.bench(**{"dataset": "toy.csv", "set": SMALL, "jobs": 1} | choices)


def said(results, **view):
    return " ".join(results.render(**view).split())


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ({"start": 300, "budget": 400}, "the starting set takes the whole pool"),
        ({"start": 200, "batch": 50, "budget": 400}, "after the starting set has the whole pool"),
        ({"start": 30, "budget": 30}, "takes the whole budget"),
    ],
)
def test_a_sampler_with_nothing_to_choose_gets_no_verdict(sizes, cause):
    found = bench(sampler="margin", augmenter="repeat", set=SMALL | sizes)
    table = found.leaderboard()
    assert set(table.query("sampler == 'margin'").verdict) == {"no verdict"}
    assert set(table.query("sampler == 'random'").verdict) == {"baseline", "equivalent"}
    assert "had nothing to choose" in said(found)
    assert cause in said(found)
    assert set(found.leaderboard(across="datasets").query("sampler == 'margin'").datasets) == {0}


@pytest.mark.parametrize(("start", "is_tested"), [(30, True), (300, False)])
def test_a_chosen_start_is_tested_unless_it_takes_the_whole_pool(start, is_tested):
    found = bench(first="coreset", set=SMALL | {"start": start, "budget": start}).leaderboard()
    assert (found.query("first == 'coreset'").verdict != "no verdict").all() == is_tested


@pytest.mark.parametrize("version", ["", "version = 1"])
def test_arms_of_a_plugin_s_older_code_are_left_out_and_named(capsys, version):
    def shown_after(step, sampler):
        write("mine.py", PLUGIN.format(step=step, version=version))
        bench(plugin="mine.py", sampler=sampler)
        capsys.readouterr()
        return set(alharness.load().leaderboard().sampler), capsys.readouterr().err

    shown_after(1, ["mine", "mine:lam=0", "margin"])
    everything = {"random", "margin", "mine", "mine:lam=0", "mine:lam=1"}
    assert shown_after(1, "mine:lam=1") == (everything, "")
    samplers, notices = shown_after(2, "mine")
    assert samplers == {"random", "margin", "mine"}
    assert all(f"Left out: mine:lam={lam} + none" in notices for lam in (0, 1))
    assert "older code of mine" in notices
    assert shown_after(1, "mine") == (everything, "")


def test_two_versions_that_the_user_named_are_compared():
    for step in (1, 2):
        write("mine.py", PLUGIN.format(step=step, version=""))
        bench(plugin="mine.py", sampler={f"step {step}": "mine"})
    assert set(alharness.load().leaderboard().sampler) == {"random", "step 1", "step 2"}


def test_data_sets_with_the_same_texts_count_once():
    for number in range(3):
        edited = toy_frame().drop(index=range(number))
        edited.loc[10 : 10 + 5 * number, "label"] = "film"
        edited.to_csv(f"saved{number}.csv", index=False)
    toy_frame(seed=1).to_csv("other.csv", index=False)
    found = bench(sampler="margin", dataset=[*Path().glob("saved*.csv"), "other.csv"])
    row = found.leaderboard(across="datasets").set_index("sampler").loc["margin"]
    assert (row.datasets, row.wins + row.ties + row.losses, row.verdict) == (2, 2, "no verdict")
    assert "saved2 shares its texts with saved0" in said(found, across="datasets")
    assert "Ranks are by AULC on other and saved0." in said(found, across="datasets")
