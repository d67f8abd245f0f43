"""The fixtures are never remade: every later release must open them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import alharness
from alharness.leaderboard.submit import submit
from alharness.leaderboard.verifying.inspection import inspect_files
from alharness.registry.discovery import Registry
from alharness.store.folder import Store
from leaderboard.board import outcomes, said, snapshot, submitted, verified

FIXTURES = Path(__file__).parents[1] / "fixtures"
BOARD = FIXTURES / "leaderboard-1" / "board"


def test_a_leaderboard_opens_with_the_figures_and_verdicts_that_it_had():
    had, has = pd.read_csv(BOARD.with_name("table.csv")), alharness.load(BOARD).leaderboard()
    columns = had.columns.drop("missing_seeds")
    pd.testing.assert_frame_equal(has[columns], had[columns], check_dtype=False)
    assert "On this split" in alharness.load(BOARD).render()


def test_a_submission_opens_whole(tmp_path):
    stored = FIXTURES / "submission-1" / "submission.json"
    shutil.copy(stored, tmp_path)
    shutil.copy(next(BOARD.rglob("seed-0.json")), tmp_path)
    [runs], content = Store(tmp_path).latest(), json.loads(stored.read_text())
    assert [plugin.model_dump() for plugin in runs.plugins] == content["plugins"]
    assert runs.seeds_asked == content["seeds"]


@pytest.mark.usefixtures("benched")
def test_its_files_are_in_order_but_today_s_loop_cannot_replay_it():
    assert inspect_files(Registry(["mine.py"]), [BOARD]).all_pass
    Path("toy.csv").unlink()  # Its data is not even looked for.
    findings = verified(BOARD)
    assert set(outcomes(findings).values()) == {"not verified"}
    assert "it ran with version 1 of the loop" in said(findings)


@pytest.mark.usefixtures("benched")
def test_it_takes_new_runs_into_tables_of_their_own():
    shutil.copytree(BOARD, "board")
    before = snapshot("board")
    submitted()
    assert before.items() <= snapshot("board").items()
    assert set(alharness.load("board").leaderboard().protocol) == {"small", "small:split=fixed"}
    submitted("board")
    assert inspect_files(Registry(["mine.py"]), ["board"]).all_pass


@pytest.mark.usefixtures("benched")
def test_replacing_one_of_its_arms_makes_its_readme_again():
    shutil.copytree(BOARD, "board")
    shutil.copytree(BOARD, "again", ignore=shutil.ignore_patterns("README.md", "submission.json"))
    lines = submit(Registry(["mine.py"]), Store("again"), Store("board"), replace=True, sources={})
    assert any(line.endswith("replaced") for line in lines)
    assert "<!-- Covers: " in Path("board", "README.md").read_text("utf-8")
    assert inspect_files(Registry(["mine.py"]), ["board"]).all_pass
    pd.testing.assert_frame_equal(*(alharness.load(f).leaderboard() for f in ("board", BOARD)))
