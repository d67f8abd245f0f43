"""Whole processes, from start to exit, each with empty results and an empty cache."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import alharness

ALHARNESS = [sys.executable, "-m", "alharness"]
PEERS = Path(__file__).parent / "peers"
MAIN = ["bench", "--sampler", "ee", "--augmenter", "plsda", "--model", "cnn"]
TINY = [
    "--seeds",
    "1",
    "--set",
    "pool=200",
    "--set",
    "test=50",
    "--set",
    "start=8",
    "--set",
    "budget=16",
]


@pytest.fixture
def measure(benchmark, users_environment, tmp_path):
    def run(command, folder=None, watch_memory=False):
        folder = folder or tempfile.mkdtemp(dir=tmp_path)
        environment = users_environment | {"ALHARNESS_CACHE": str(folder)}
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                largest = max(p.memory_info().rss for p in [process, *process.children(True)])
                peak = benchmark.extra_info.get("largest process, GB", 0)
                benchmark.extra_info["largest process, GB"] = max(peak, largest / 1e9)
            time.sleep(0.05)
        assert process.wait() == 0

    def timed(group, who, command, rounds=1, warm_up=False, **options):
        benchmark.group, benchmark.extra_info["who"] = group, who
        benchmark.pedantic(run, [command], options, rounds=rounds, warmup_rounds=int(warm_up))

    return timed


@pytest.mark.parametrize("arguments", ["--help", "list"])
def test_light_commands(measure, smoke, arguments):
    measure("light commands", arguments, [*ALHARNESS, arguments], rounds=1 if smoke else 5)


STUDY = "{} with logreg: random, margin, entropy"


@pytest.mark.parametrize("protocol", ["quick", "standard"])
def test_a_study(measure, smoke, protocol):
    choices = ["--protocol", protocol, "--sampler", "margin", "--sampler", "entropy"]
    command = [*ALHARNESS, "bench", *choices, *TINY * smoke]
    measure(STUDY.format(protocol), "alharness", command, 1 if smoke else 3)


@pytest.mark.parametrize(
    ("protocol", "way"), [("quick", "plain"), *product(["quick", "standard"], ["tuned", "expert"])]
)
@pytest.mark.parametrize("peer", ["scikit-activeml", "small-text"])
def test_a_peer_s_study(measure, smoke, peer, protocol, way):
    script = PEERS / f"study_{peer.replace('-', '_')}.py"
    command = [sys.executable, script, way, "tiny" if smoke else protocol]
    rounds = 3 if protocol == "quick" and not smoke else 1
    measure(STUDY.format(protocol), f"{peer}, {way}", command, rounds)


@pytest.mark.parametrize("jobs", ["2", "1"])
def test_the_main_command(measure, smoke, jobs):
    command = [*ALHARNESS, *MAIN, "--jobs", jobs, *TINY * smoke]
    measure("the main command", f"--jobs {jobs}", command, watch_memory=True)


def test_a_second_call(measure, smoke, tmp_path):
    command = [*ALHARNESS, "bench", "--sampler", "ee", "--augmenter", "plsda", *TINY * smoke]
    measure("a second call", "alharness", command, warm_up=True, folder=tmp_path)


@pytest.mark.parametrize("pool", [20_000, 200_000])
def test_a_larger_pool(measure, smoke, reviews, tmp_path, pool):
    """Short texts: runs of 12 words, cut from the reviews at random."""
    size, rng = pool // 200 if smoke else pool, np.random.default_rng(0)
    words = [alharness.text.words(text) for text in reviews[2]]
    sources = rng.integers(len(words), size=int(size * 1.2) + (100 if smoke else 2000))
    starts = rng.integers([max(len(words[source]) - 12, 1) for source in sources])
    texts = [" ".join(words[s][at : at + 12]) for s, at in zip(sources, starts, strict=True)]
    pd.DataFrame({"text": texts, "label": reviews[3][sources]}).to_csv(tmp_path / "short.csv")
    choices = ["--dataset", tmp_path / "short.csv", "--sampler", "ee", "--no-baselines"]
    command = [*ALHARNESS, "bench", *choices, "--set", f"pool={size}", *TINY * smoke]
    measure("quick with ee and logreg", f"pool of {pool:,}", command, watch_memory=True)


@pytest.mark.parametrize("model", ["logreg", "cnn"])
def test_memory_over_a_hundred_fits(benchmark, smoke, reviews, model):
    from alharness_plugins.models import alharness_models

    texts, labels, test, _ = reviews
    rng, held = np.random.default_rng(0), []

    def fit():
        rows = rng.permutation(len(texts))[:128]
        fitted = alharness_models()[model](**{"steps": 8} if model == "cnn" else {})
        fitted.fit([texts[row] for row in rows], labels[rows], n_classes=2, rng=rng)
        fitted.predict_proba(test[:200])
        held.append(psutil.Process().memory_info().rss)

    benchmark.group = "memory over 100 fits, after 10 to warm up"
    benchmark.pedantic(fit, rounds=2 if smoke else 100, warmup_rounds=1 if smoke else 10)
    growth = held[-1] - held[0 if smoke else 9]
    benchmark.extra_info.update({"who": model, "growth, MB": growth / 1e6})
