import getpass
import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import alharness
from alharness.records import Checkpoint
from alharness.workers.playing import play
from alharness_plugins.models.logreg import LogReg
from support import SMALL_ARGUMENTS, plan, run, sampler_file, timeless, toy_frame, write

EXPORT = """dataset protocol model sampler augmenter policy seed round restart labels cost
train_size f1 accuracy picked seconds"""
LEADERBOARD = """dataset protocol model sampler augmenter policy metric cost labels seeds mean max
std delta p_welch p_holm aulc aulc_delta aulc_low aulc_high aulc_p_holm verdict"""
ARMS = ["--sampler", "ee", "--augmenter", "plsda"]


def records(folder="results"):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.json")}


@pytest.fixture(scope="module")
def benched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    toy_frame().to_csv(folder / "toy.csv", index=False)
    arguments = ["bench", *SMALL_ARGUMENTS[2:], "--dataset", str(folder / "toy.csv"), *ARMS]
    return folder, arguments, run(*arguments, "--jobs", "2", cwd=folder)


def test_bench_adds_the_baselines_and_ends_in_a_leaderboard(benched):
    folder, _, done = benched
    assert "4 arms × 2 seeds: 8 runs" in done.stderr
    assert all(f"{s} + {a} " in done.stdout for s in ("ee", "random") for a in ("none", "plsda"))
    assert "Verdict:" in done.stdout
    assert (folder / "results" / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert run("leaderboard", cwd=folder).stdout == done.stdout


def test_a_second_call_makes_no_run(benched):
    folder, arguments, done = benched
    before = records(folder)
    assert run(*arguments, cwd=folder).stdout == done.stdout
    assert records(folder) == before
    assert len(before) == 8


def test_records_hold_no_text_path_or_user(benched):
    folder, *_ = benched
    for path in (folder / "results").rglob("*"):
        if path.is_file() and path.suffix != ".png":
            content = path.read_text()
            assert not any(private in content for private in (folder.name, "waiter", '"/'))
            assert f'"{getpass.getuser()}"' not in content


def test_export_and_leaderboard_have_their_columns(benched):
    folder, *_ = benched
    scores = pd.read_csv(io.StringIO(run("export", cwd=folder).stdout))
    assert set(EXPORT.split()) <= set(scores)
    assert len(scores) == 8 * 4
    assert scores.picked.str.split().str.len().tolist() == [12, 6, 6, 6] * 8
    board = pd.read_csv(io.StringIO(run("leaderboard", "--format", "csv", cwd=folder).stdout))
    assert set(LEADERBOARD.split()) <= set(board)
    keys = ["sampler", "augmenter", "cost"]
    means = scores.groupby(keys).f1.mean()
    assert board.set_index(keys)["mean"].sort_index().tolist() == pytest.approx(means.tolist())


def test_an_arm_alone_on_one_job_with_another_hash_seed_gives_the_same(benched, tmp_path):
    folder, arguments, _ = benched
    alone = [*arguments, "--no-baselines", "--jobs", "1", "--out", str(tmp_path)]
    run(*alone, env=os.environ | {"PYTHONHASHSEED": "123"})
    beside = timeless(alharness.load(folder / "results"))
    beside = beside.query("sampler == 'ee' and augmenter == 'plsda'").reset_index(drop=True)
    pd.testing.assert_frame_equal(timeless(alharness.load(tmp_path)), beside)


def test_a_network_is_repeatable_across_jobs_and_quiet(here):
    arguments = ["bench", *SMALL_ARGUMENTS, "--model", "cnn:steps=4", "--sampler", "margin"]
    quiet = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    for jobs in "12":
        done = run(*arguments, "--jobs", jobs, "--out", jobs, env=quiet)
        assert all(
            line.startswith(("toy", "The records")) or "runs" in line
            for line in done.stderr.splitlines()
        )
    pd.testing.assert_frame_equal(timeless(alharness.load("1")), timeless(alharness.load("2")))
    assert {record.device for record in alharness.load("1").records} == {"cpu"}


def test_more_seeds_extend_a_result_and_an_edited_plugin_runs_anew(here):
    arguments = [
        "bench",
        *SMALL_ARGUMENTS,
        "--plugin",
        "mine.py",
        "--sampler",
        "mine",
        "--jobs",
        "2",
    ]
    sampler_file("mine.py", "print('noise')\nreturn np.arange(query.n)")
    assert "noise" not in run(*arguments).stdout
    old, old_scores = records(), timeless(alharness.load())
    sampler_file("mine.py", "return np.arange(query.n) + 50")
    assert "6 runs, of which 2 stored" in run(*arguments, "--seeds", "3").stderr
    assert old.items() <= records().items()
    assert len(records()) == 8
    new_scores = timeless(alharness.load())
    assert new_scores.picked[1] != old_scores.picked[1]
    assert len(new_scores) == 6 * 4


def test_a_dry_run_lists_the_arms_and_writes_nothing(here):
    done = run("bench", *SMALL_ARGUMENTS, *ARMS, "--dry-run")
    [line] = [line for line in done.stdout.splitlines() if "ee + plsda" in line]
    for fact in ("logreg", "toy", "2 runs", "4 scores", "30 labels"):
        assert fact in line
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bench --sampler entrpy", "Did you mean 'entropy'?"),
        ("bench --sampler ee:alfa=1", "Did you mean 'alpha'?"),
        ("bench --dataset imbd", "Did you mean 'imdb'?"),
        ("bench --dataset absent.csv", "absent.csv"),
        ("bench --protocol standrad", "Did you mean 'standard'?"),
        ("bench --set budget", "KEY=VALUE"),
        ("bench --plugin absent.py", "no file absent.py"),
        ("bench --out toy.csv", "toy.csv is a file"),
        ("bench --samplr ee", "--sampler"),
        ("bench --device gpu --model cnn", "finds no GPU"),
        ("leaderboard", "no results folder"),
    ],
)
def test_a_mistake_is_one_line_before_any_run(here, arguments, message):
    done = run(*arguments.split(), status=2)
    [line] = done.stderr.splitlines()
    assert message in line
    assert not done.stdout
    assert not Path("results").exists()


def test_a_model_that_stays_on_the_cpu_fails_a_gpu_run():
    class Homebody(LogReg):
        device = "cpu"

    [planned] = plan(model=Homebody).arms
    with pytest.raises(alharness.AlharnessError, match="used a CPU"):
        list(play(planned.setup, "gpu", planned.runs[0], planned.splitter.split(0), Checkpoint()))


def test_light_commands_import_nothing_heavy(benched):
    script = """
        import sys
        from alharness.cli import alharness

        def call(*arguments):
            alharness.main(arguments, standalone_mode=False)

        call("--help"), call("list")
        assert not {"pandas", "sklearn", "scipy", "matplotlib"} & set(sys.modules)
        call("leaderboard"), call("export")
        assert not {"tensorflow", "keras", "jax"} & set(sys.modules)
    """
    folder, *_ = benched
    done = subprocess.run(
        [sys.executable, write(folder / "light.py", script)],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "alpha=1.0, explore=0.5" in done.stdout
    assert "--sampler, from alharness" in done.stdout


def test_augment_prints_a_variant_per_line():
    arguments = ["augment", "--augmenter", "plsda:n=3", "a terrible film\nwith an awful story"]
    lines = run(*arguments).stdout.splitlines()
    assert len(set(lines)) == 3
    assert all(r"\nwith" in line for line in lines)
    assert run(*arguments, "--seed", "1").stdout.splitlines() != lines
