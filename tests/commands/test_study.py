"""A study file, through the commands that take one."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

import alharness
from alharness.records import Arm
from alharness.roles import ROLES
from alharness.study.options import GridOptions
from support import SMALL, run, toy_frame, write

pytestmark = pytest.mark.usefixtures("here")

TOP = 'dataset = "toy.csv"\nseeds = 2\njobs = 1\nset = { start = 12, batch = 6, budget = 24 }\n'
SWEEP = '[[grid]]\nsampler = ["margin", { name = "ee", alpha = [0.2, 0.4], explore = 0.3 }]\n'


def study(text, path="study.toml"):
    return write(path, text)


def arms_of(*arguments):
    """Each arm that a dry run lists, with the number of its runs that are to be made."""
    listed = re.findall(r"(.*): (\d+) runs? to make", run("bench", *arguments, "--dry-run").stdout)
    return {arm: int(runs) for arm, runs in listed}


def test_every_role_has_an_option_and_a_place_in_a_record():
    assert ROLES.keys() <= GridOptions.__annotations__.keys() & Arm.model_fields.keys()


def test_each_grid_is_crossed_by_itself_and_takes_its_defaults_from_the_top():
    other = '[[grid]]\nmodel = "mlp"\naugmenter = "repeat"\nbaselines = false\nseeds = 3\n'
    assert arms_of(study(TOP + SWEEP + other + "[[grid]]\nseeds = 4\n")) == {
        "random + none, logreg on toy": 4,
        "margin + none, logreg on toy": 2,
        "ee:alpha=0.2,explore=0.3 + none, logreg on toy": 2,
        "ee:alpha=0.4,explore=0.3 + none, logreg on toy": 2,
        "random + repeat, mlp on toy": 3,
    }


def test_a_study_makes_the_runs_of_the_command_and_once_extended_only_the_new_ones():
    same = SMALL | {"budget": 24}
    alharness.bench(dataset="toy.csv", sampler="margin", set=same, jobs=1)
    assert sum(arms_of(study(TOP + 'sampler = "margin"')).values()) == 0
    before = {path: path.stat().st_mtime_ns for path in Path("results").rglob("seed-*.json")}
    assert len(alharness.bench(study=study(TOP + SWEEP)).records) == 8
    assert all(path.stat().st_mtime_ns == time for path, time in before.items())


def test_an_option_wins_over_the_file_and_set_changes_only_its_key():
    done = run("bench", study(TOP + SWEEP), "--sampler=entropy", "--set=budget=36", "--dry-run")
    assert set(arms_of("study.toml", "--set=seeds=7").values()) == {7}
    assert "entropy + none" in done.stdout
    assert "margin" not in done.stdout
    assert "5 scores up to 36 labels" in done.stdout


def test_paths_are_relative_to_the_file():
    Path("paper").mkdir()
    toy_frame(100).to_csv("paper/toy.csv")
    write("paper/vary.py", "def shout(text):\n    return text.upper()\n")
    write("paper/rules.toml", "start = 12\nbudget = 12\n")
    keys = 'dataset = "toy.csv"\nprotocol = "rules.toml"\nout = "runs"\nseeds = 1\njobs = 1\n'
    choice = 'augmenter = { name = "function", call = "vary.py:shout" }'
    results = alharness.bench(study(keys + choice, "paper/study.toml"))
    assert {runs.arm.dataset.pool for runs in results.arms} == {70}
    assert "function:call=vary.py:shout" in set(results.scores().augmenter)
    assert len(alharness.load(study="paper/study.toml").records) == 2
    assert Path("paper/runs").is_dir()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("samplers = 'margin'", ["'samplers'", "Did you mean 'sampler'"]),
        ("[[grid]]\n[[grid]]\nsampler = 'margn'", ["grid 2, key sampler", "'margin'"]),
        ("[[grid]]\nsampler = { name = 'ee', alfa = [1] }", ["grid 1, key sampler", "'alpha'"]),
        ("sampler = { name = 'ee', alpha = [] }", ["key sampler", "empty list"]),
        ("sampler = { alpha = 1 }", ["key sampler", "name"]),
        ("[[grid]]\nseeds = 'ten'", ["grid 1, key seeds", "integer"]),
        ("[[grid]]\nseeds = 0", ["grid 1, key seeds", "greater than 0"]),
        ("[[grid]]\nset = { budgt = 9 }", ["grid 1, key set", "'budget'"]),
        ("[[grid]]\ndataset = 'lost.csv'", ["grid 1, key dataset", "lost.csv"]),
        ("[[grid]]\nout = 'here'", ["grid 1, key out", "at the top"]),
        ("protocol = 'standrd'", ["key protocol", "'standard'"]),
        ("ceiling = 'yes'", ["key ceiling", "boolean"]),
        ("first = 'margin'", ["key first", "trained model"]),
        ("[grid]\nsampler = 'ee'", ["key grid", "[[grid]]"]),
        ("sampler = margin", ["not TOML", "line 5"]),
    ],
)
def test_a_mistake_is_found_before_any_run_and_its_key_is_named(text, said):
    with pytest.raises(alharness.UsageError) as refusal:
        alharness.bench(study(TOP + text))
    assert all(part in str(refusal.value) for part in ["study.toml", *said]), refusal.value
    assert not Path("results").exists()


def test_an_unknown_option_in_python_is_named():
    with pytest.raises(alharness.UsageError, match="Did you mean 'sampler'"):
        alharness.bench(samplers="margin")


def test_tables_pages_and_verify_cover_the_study_s_arms_and_seeds_alone():
    alharness.bench(study(TOP + SWEEP), seeds=3)
    alone = alharness.bench(study(TOP + 'sampler = "margin"'), out="alone").leaderboard()
    table = run("leaderboard", "--study=study.toml", "--format=csv").stdout
    assert pd.read_csv(io.StringIO(table)).p_holm.tolist() == pytest.approx(
        alone.p_holm.tolist(), nan_ok=True
    )
    run("report", "--study=study.toml", "--out=site")
    pages = "".join(page.read_text() for page in Path("site").rglob("*.html"))
    assert "margin + none" in pages
    assert "ee:alpha=0.2" not in pages
    verified = run("verify", "--study=study.toml", "--all").stdout
    assert "margin + none" in verified
    assert "ee:alpha" not in verified

    study(TOP + 'sampler = ["margin", "entropy"]')
    assert "such as entropy + none" in run("leaderboard", "--study=study.toml").stderr
    assert "entropy + none" in run("verify", "--study=study.toml", "--no-replay", status=1).stdout
