"""Measures the networks on a GPU, and has the CPU verify its runs: `make gpu-check`.

It times a round of `cnn` and `colstm` against their literal versions: alone, as one of ten
restarts, and with a worker for each core. Each side's first round, which compiles, is left out. It
then runs the `standard` protocol's four CNN arms on both devices.

It prints a table for docs/performance.md, and fails if the GPU's results are not the CPU's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, time

import joblib
import numpy as np
from scipy.stats import ttest_rel
from sklearn.metrics import f1_score

import alharness
from alharness.notices import counted
from alharness.verifying.tolerances import GAP
from alharness.workers.devices import worker_environment
from alharness_plugins.datasets.embedded import Imdb

NETWORKS = ("cnn", "colstm")
SPAWN = get_context("spawn")


@dataclass(frozen=True)
class Work:
    device: str = "gpu"
    fitted: int = 1000
    predicted: int = 5000
    steps: int = 96
    restarts: int = 10
    repeats: int = 5
    protocol: tuple[tuple[str, int], ...] = ()


REHEARSAL = Work("cpu", 40, 20, 1, 2, 1, (("pool", 200), ("test", 100), ("budget", 128)))


def in_new_processes(function, work, *arguments, count=1):
    """As workers run: on one thread each. They give the card's memory back when they end."""
    own = dict(os.environ)
    os.environ.update(worker_environment(work.device))
    try:
        with ProcessPoolExecutor(count, SPAWN) as pool:
            futures = [pool.submit(function, work, *arguments) for _ in range(count)]
            return [future.result() for future in futures]
    finally:
        os.environ.clear()
        os.environ.update(own)


def play(work, reviews, build, restarts=1):
    """One round of each restart. Returns the seconds for each, and their mean F1."""
    texts, labels = reviews
    train, test = slice(work.fitted), slice(work.fitted, None)
    models, rngs = [build() for _ in range(restarts)], np.random.default_rng().spawn(restarts)
    started = perf_counter()
    if restarts > 1:
        models[0].fit_together(models, texts[train], labels[train], n_classes=2, rngs=rngs)
    else:
        models[0].fit(texts[train], labels[train], n_classes=2, rng=rngs[0])
    guesses = [model.predict_proba(texts[test]).argmax(axis=1) for model in models]
    seconds = (perf_counter() - started) / restarts
    return seconds, np.mean([f1_score(labels[test], each, average="macro") for each in guesses])


def fast(work, name):
    return lambda: alharness.make("model", f"{name}:steps={work.steps}")


def time_one_process(work, reviews):
    """Seconds and F1, after a first round that tokenises and compiles."""
    from alharness_plugins.models.networks.backend import backend, keras
    from literal import LITERAL

    if work.device == "gpu" and (advice := backend.missing_gpu()):
        raise alharness.UsageError(advice)
    found = {"machine": f"{backend.card or 'no GPU'}, {backend.title}, Keras {keras.__version__}"}
    for name in NETWORKS:
        for way, build, restarts, repeats in [
            ("alone", fast(work, name), 1, work.repeats),
            ("restarts", fast(work, name), work.restarts, work.repeats),
            ("literal", lambda name=name: LITERAL[name](work.steps), 1, 1),
        ]:
            rounds = [play(work, reviews, build, restarts) for _ in range(1 + repeats)]
            found[name, way] = np.median(rounds[1:], axis=0)
    return found


def time_among_others(work, reviews, barrier):
    """When each network's rounds began and ended, and their F1."""
    found = {}
    for name in NETWORKS:
        play(work, reviews, fast(work, name))
        barrier.wait(timeout=300)
        started = time()
        scores = [play(work, reviews, fast(work, name))[1] for _ in range(work.repeats)]
        found[name] = started, time(), np.mean(scores)
        barrier.wait(timeout=300)
    return found


def time_rounds(work, jobs):
    """Yields the machine, and then the table's rows."""
    frame = Imdb().load().drop_duplicates("text")
    frame = frame.sample(work.fitted + work.predicted, random_state=0)
    reviews = frame.text.tolist(), (frame.label == "positive").to_numpy(int)
    [found] = in_new_processes(time_one_process, work, reviews)
    with SPAWN.Manager() as manager:
        shared = in_new_processes(
            time_among_others, work, reviews, manager.Barrier(jobs), count=jobs
        )
    yield found["machine"]
    for name in NETWORKS:
        starts, ends, scores = np.transpose([each[name] for each in shared])
        ways = {
            "alone": found[name, "alone"],
            f"{work.restarts} restarts at once": found[name, "restarts"],
            f"{counted(jobs, 'worker')} at once": (
                (ends.max() - starts.min()) / (jobs * work.repeats),
                scores.mean(),
            ),
        }
        for way, ours in ways.items():
            title = f"A round of `{name}:steps={work.steps}`, {way}"
            yield row(title, ours, "its literal version", found[name, "literal"])


def study(work, device, out, options):
    """The seconds, and each run's mean F1 over its rounds."""
    started = perf_counter()
    results = alharness.bench(
        sampler="ee",
        augmenter="plsda",
        model="cnn",
        protocol="standard",
        set=dict(work.protocol),
        seeds=options.seeds,
        jobs=options.jobs,
        device=device,
        out=out,
    )
    seconds = perf_counter() - started
    return seconds, results.scores().groupby(["seed", "sampler", "augmenter"]).f1.mean()


def row(title, ours, other, theirs):
    cells = [f"{seconds:.3g} s, F1 {f1:.3f}" for seconds, f1 in (ours, theirs)]
    return f"| {title} | {cells[0]} | {other} | {cells[1]} | {theirs[0] / ours[0]:.1f}× |"


def check(work, options, scratch):
    """Whether the GPU's results are the CPU's."""
    print("Timing rounds.", file=sys.stderr)
    machine, *rows = time_rounds(work, options.jobs)
    (ours, on_gpu), (theirs, on_cpu) = (
        study(work, device, scratch / name, options)
        for name, device in {"gpu": work.device, "cpu": "cpu"}.items()
    )
    title = f"`standard`, four CNN arms, {counted(options.seeds, 'seed')}"
    cores = counted(options.jobs, "CPU core")
    rows.append(row(title, (ours, on_gpu.mean()), cores, (theirs, on_cpu.mean())))
    verify = ["alharness", "verify", scratch / "gpu", "--device=cpu", f"--jobs={options.jobs}"]
    is_verified = subprocess.run([sys.executable, "-m", *verify]).returncode == 0

    gaps = on_gpu - on_cpu
    is_level = abs(gaps.mean()) <= GAP / 3 or ttest_rel(on_gpu, on_cpu).pvalue > 0.001
    print(f"\nMeasured on: {machine}\n")
    print("| Work | On the GPU | Against | Its time | Ratio |\n|---|---|---|---|--:|")
    print(*rows, sep="\n")
    print(
        f"\nA run's F1 on the GPU less that on the CPU is {gaps.mean():+.4f} ± {gaps.sem():.4f}, "
        f"which is {'within' if is_level else 'BEYOND'} noise. "
        f"The CPU {'verified' if is_verified else 'DID NOT VERIFY'} the GPU's runs."
    )
    return is_level and is_verified


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count(), help="default: all cores")
    parser.add_argument("--seeds", type=int, help="default: up to 10, for three runs a core")
    parser.add_argument("--rehearse", action="store_true", help="tiny sizes, and the CPU as GPU")
    options = parser.parse_args()
    options.seeds = options.seeds or min(max(3 * options.jobs // 4, 2), 10)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            passed = check(REHEARSAL if options.rehearse else Work(), options, Path(scratch))
        except (alharness.AlharnessError, MemoryError) as error:
            sys.exit(f"Error: {error}")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
