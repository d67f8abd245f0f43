"""Real processes, signals and write errors."""

import os
import re
import resource
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import alharness
from support import (
    COMMAND,
    SMALL_ARGUMENTS,
    heed_ctrl_c,
    run,
    sampler_file,
    timeless,
    toy_frame,
    wait_for,
    write,
)

BENCH = ["bench", *SMALL_ARGUMENTS, "--plugin", "gated.py", "--sampler", "gated", "--no-baselines"]
BENCH += ["--augmenter", "plsda", "--jobs", "2"]

# Logs each round. While the file `gate` exists, round 2 outlasts a checkpoint and round 3 waits.
GATED = """
    if (FOLDER / "gate").exists() and query.round == 2:
        time.sleep(0.6)
    if (FOLDER / "gate").exists() and query.round == 3 and os.fork() == 0:
        time.sleep(300)  # A process of the plugin's own, which must not outlive the worker.
        os._exit(0)
    with open(FOLDER / "rounds.txt", "a") as log:
        print(os.getpid(), query.round, file=log)
    while (FOLDER / "gate").exists() and query.round == 3:
        time.sleep(0.05)
    return least_confident(query)
"""
HEAD = """
    import os, pathlib, time
    from neighbour import least_confident
    FOLDER = pathlib.Path(__file__).parent
"""


def lay_out(folder):
    toy_frame().to_csv(folder / "toy.csv", index=False)
    sampler_file(folder / "gated.py", GATED, "gated", HEAD)
    # Strings' hashes and child processes must work on a cluster as they do here.
    picks = "(query.pool.probabilities.max(axis=1) + nudges(query)).argsort()[: query.n]"
    source = f"""
        import multiprocessing

        def nudges(query):
            child = multiprocessing.get_context("fork").Process(target=int)
            child.start()
            child.join()
            return [hash(text) % 100 / 1000 for text in query.pool.texts]

        def least_confident(query):
            return {picks}
    """
    write(folder / "neighbour.py", source)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    lay_out(folder)
    run(*BENCH, cwd=folder)
    return timeless(alharness.load(folder / "results"))


@pytest.fixture
def start(here):
    """Starts processes, each in a group of its own, and ends them after the test."""
    lay_out(here)

    def end(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

    with ExitStack() as stack:

        def started(*command, **options):
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
            options["preexec_fn"] = heed_ctrl_c
            process = subprocess.Popen(command, text=True, start_new_session=True, **options)
            stack.callback(end, process)
            return process

        yield started


def logged():
    lines = Path("rounds.txt").read_text().splitlines() if Path("rounds.txt").exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def held_in_round_3(start, *arguments):
    """A benchmark whose two runs have stored rounds 0 to 2, and the ids of their workers."""
    Path("gate").touch()
    bench = start(*COMMAND, *BENCH, *arguments)
    wait_for(lambda: sum(round_ == 3 for _, round_ in logged()) == 2)
    wait_for(
        lambda: sum('"labels":24' in p.read_text() for p in Path().rglob("seed-?.partial")) == 2
    )
    return bench, [pid for pid, round_ in logged() if round_ == 3]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_same(unbroken):
    pd.testing.assert_frame_equal(timeless(alharness.load()), unbroken)
    assert not list(Path("results").rglob("*.partial"))


@pytest.mark.parametrize("how", ["ctrl-c", "kill -9", "kill"])
def test_a_stopped_benchmark_leaves_no_worker_and_resumes_from_its_last_round(
    start, unbroken, how, monkeypatch, tmp_path_factory
):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(scratch))
    bench, _ = held_in_round_3(start)
    children = psutil.Process(bench.pid).children(recursive=True)
    if how == "ctrl-c":
        os.killpg(bench.pid, signal.SIGINT)
        _, errors = bench.communicate(timeout=60)
        assert bench.returncode == 130
        assert "run the same command again" in errors
        assert "Traceback" not in errors
    else:
        bench.send_signal(signal.SIGKILL if how == "kill -9" else signal.SIGTERM)
    wait_for(lambda: all(map(is_gone, children)))
    assert not list(scratch.glob("alharness-*"))

    for name in ("gate", "rounds.txt"):
        Path(name).unlink()
    run(*BENCH)
    assert [round_ for _, round_ in logged()] == [3, 3]
    assert_same(unbroken)


def test_a_killed_worker_s_run_is_redone(start, unbroken):
    bench, workers = held_in_round_3(start)
    os.kill(workers[0], signal.SIGKILL)
    Path("gate").unlink()
    assert bench.wait(120) == 0
    assert_same(unbroken)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_stops_the_benchmark_and_damages_nothing(start, unbroken):
    bench, _ = held_in_round_3(start)
    resource.prlimit(bench.pid, resource.RLIMIT_FSIZE, (500, 500))  # Writes now fail half-way.
    Path("gate").unlink()
    _, errors = bench.communicate(timeout=120)
    assert bench.returncode == 1
    assert "cannot be written: File too large" in errors.splitlines()[-1]
    assert "Traceback" not in errors
    assert not list(Path("results").rglob("*.tmp"))
    assert "damaged" not in run(*BENCH).stderr
    assert_same(unbroken)


def test_two_commands_share_a_folder(start, unbroken):
    first, _ = held_in_round_3(start)
    second = start(*COMMAND, *BENCH)
    wait_for(lambda: sum(round_ == 3 for _, round_ in logged()) == 4)
    Path("gate").unlink()
    assert first.communicate(timeout=120)[0] == second.communicate(timeout=120)[0]
    assert (first.returncode, second.returncode) == (0, 0)
    assert_same(unbroken)


def test_a_damaged_record_is_named_and_redone(start, unbroken):
    run(*BENCH)
    [path] = Path("results").rglob("seed-1.json")
    path.write_bytes(path.read_bytes()[:500])
    assert f"{path} is damaged" in run(*BENCH).stderr
    assert_same(unbroken)


def test_failing_runs_are_named_and_the_others_go_on(here):
    source = """
        import os, alharness
        from alharness_plugins.models.logreg import LogReg

        class Fragile(LogReg):
            def fit(self, texts, labels, *, n_classes, rng, weights):
                if len(texts) > 100:
                    raise MemoryError("too many rows")
                super().fit(texts, labels, n_classes=n_classes, rng=rng)

        class Fatal:
            def select(self, query):
                os._exit(1)

        @alharness.hookimpl
        def alharness_models():
            return {"fragile": Fragile}

        @alharness.hookimpl
        def alharness_samplers():
            return {"fatal": Fatal}
    """
    choices = ["--model", "fragile", "--augmenter", "repeat", "--sampler", "fatal", "--seeds", "1"]
    done = run("bench", *SMALL_ARGUMENTS, "--plugin", write("bad.py", source), *choices, status=1)
    assert "3 runs of 4 failed" in done.stderr
    assert re.search(r"too many rows\s+random \+ repeat.*seed 0", done.stderr)
    assert "worker died 3 times" in done.stderr
    assert "Traceback" not in done.stderr
    [log] = Path("results").rglob("*random_repeat*/seed-0.log")
    assert 'raise MemoryError("too many rows")' in log.read_text()
    assert "No run of random + repeat has finished" in done.stdout
    assert "No run of random + repeat has finished" in run("leaderboard").stdout
    assert len(alharness.load().records) == 1


def test_a_cluster_redoes_a_lost_worker_s_runs(start, unbroken, tmp_path_factory):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    dask = [sys.executable, "-m", "dask"]
    apart = {"cwd": tmp_path_factory.mktemp("node"), "stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start(*dask, "scheduler", "--port", str(port), *local, **apart)
    for _ in range(2):
        start(*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local, **apart)
    wait_for(lambda: any(c.laddr.port == port for c in psutil.net_connections("tcp4")))

    bench, workers = held_in_round_3(start, "--scheduler", address)
    assert len(set(workers)) == 2
    [dask_worker] = [p for p in psutil.Process(workers[0]).parents() if "worker" in p.cmdline()]
    dask_worker.kill()
    Path("gate").unlink()
    _, errors = bench.communicate(timeout=120)
    assert bench.returncode == 0, errors
    assert_same(unbroken)
    assert not list(apart["cwd"].rglob("*.json"))
