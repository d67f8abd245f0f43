"""Plugins that misbehave, and terminals and folders that are not as expected."""

import os
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pexpect
import pytest

import alharness
from alharness import cli
from alharness.testing import check_plugin, suite
from alharness.workers import local, progress
from support import COMMAND, SMALL, SMALL_ARGUMENTS, run, sampler_file, timeless

pytestmark = pytest.mark.usefixtures("here")


def test_a_key_that_is_set_twice_gives_both_protocols():
    done = run("bench", "--dataset=toy.csv", "--set=batch=16", "--set=batch=32", "--dry-run")
    assert "2 arms × 5 seeds" in done.stdout
    assert all(f"{scores} scores" in done.stdout for scores in (7, 4))


def test_progress_names_the_run_and_the_stage_that_is_slow(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SLOW_ROUND", 0)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", 0)
    said = []

    def hear(line):
        said.append(line)
        if "is in select" in line:
            Path("go").touch()

    monkeypatch.setattr(progress, "notice", hear)
    body = "while not os.path.exists('go'): pass\nreturn np.arange(query.n)"
    choices = {"sampler": "mine", "plugin": sampler_file("mine.py", body, head="import os")}
    alharness.bench(dataset="toy.csv", set=SMALL, seeds=1, baselines=False, **choices)
    assert any("mine + none, logreg on toy, seed 0 has spent" in line for line in said)


def test_the_check_gives_up_on_a_sampler_that_never_returns_and_says_where(monkeypatch):
    monkeypatch.setattr(suite, "SECONDS", 1)
    *_, last = check_plugin(sampler_file("mine.py", "while True: abs(0)"))
    assert last.gave_up
    assert "1 s" in last.fault
    assert "mine.py, line 10" in last.fault


def test_workers_that_cannot_be_forked_give_the_same(monkeypatch, tmp_path):
    choices = {"sampler": "margin", "dataset": "toy.csv", "set": SMALL, "jobs": 1}
    forked = alharness.bench(**choices)
    monkeypatch.setattr(local, "CAN_FORK", False)
    assert timeless(alharness.bench(out="other", **choices)).equals(timeless(forked))


def test_output_is_whole_in_a_narrow_encoding_and_harmless_on_a_terminal():
    name = "e\x1b[2Jvil"
    Path("toy.csv").rename(f"{name}.csv")
    arguments = ["bench", *SMALL_ARGUMENTS[2:], f"--dataset={name}.csv", "--jobs=1"]
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Δ AULC" in run(*arguments, env=narrow, encoding="utf-8").stdout
    assert name.encode() in subprocess.check_output([*COMMAND, "export"])
    for words in (["export"], ["augment", "--augmenter", "repeat", name]):
        shown = pexpect.spawn(COMMAND[0], [*COMMAND[1:], *words], timeout=120).read()
        assert b"\x1b" not in shown
        assert rb"e\x1b[2Jvil" in shown


def test_a_temporary_folder_that_cannot_be_written_is_named(monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "toy.csv")
    with pytest.raises(alharness.AlharnessError, match=r"temporary folder toy\.csv cannot be writ"):
        alharness.bench(dataset="toy.csv")


def test_a_plugin_may_refuse_a_data_set_before_any_run():
    class Latin:
        def check_texts(self, texts):
            raise alharness.UsageError(f"It cannot read these {len(texts)} texts.")

        def select(self, query):
            return range(query.n)

    with pytest.raises(alharness.UsageError, match="toy: It cannot read these 210 texts"):
        alharness.bench(dataset="toy.csv", sampler=Latin, set=SMALL)
    assert not Path("results").exists()


@pytest.mark.skipif(not local.CAN_FORK, reason="workers are not forked here")
def test_the_process_that_forks_the_workers_has_one_thread():
    body = "assert psutil.Process().parent().num_threads() == 1\nreturn np.arange(query.n)"
    plugin = sampler_file("mine.py", body, head="import psutil")
    warning = os.environ | {"PYTHONWARNINGS": "always::DeprecationWarning"}
    done = run("bench", *SMALL_ARGUMENTS, "--sampler=mine", "--plugin", plugin, env=warning)
    assert "fork" not in done.stderr


@pytest.mark.parametrize(
    "error", [MemoryError(), ImportError("_duckdb.so: failed to map segment from shared object")]
)
def test_a_lack_of_memory_is_one_sentence(monkeypatch, capsys, error):
    monkeypatch.setattr(cli.alharness, "main", Mock(side_effect=error))
    monkeypatch.setattr("gc.set_threshold", Mock())
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    [line] = capsys.readouterr().err.splitlines()
    assert "memory" in line
