"""Measures the networks on a GPU, and has the CPU verify its runs: `make gpu-check`.

It times a round of `cnn` and `colstm` against their literal versions: alone, as one of ten
restarts, and with several workers at once. Each side's first round, which compiles, is timed apart.
It then runs the `standard` protocol's four CNN arms on both devices.

It says what it starts and prints each figure as it has it, so that a stall shows where it is. It
ends with a table for docs/machines.md, and fails if the GPU's results are not the CPU's.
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
from alharness.leaderboard.verifying.tolerances import GAP
from alharness.notices import counted
from alharness.workers.devices import worker_environment
from alharness.workers.local import WORKERS_PER_GPU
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


def say(line):
    print(line, flush=True)


def figures(seconds, f1):
    return f"{seconds:.3g} s, F1 {f1:.3f}"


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
    say("Starting Keras.")
    from alharness_plugins.models.networks.backend import backend, keras
    from literal import LITERAL

    if work.device == "gpu" and (advice := backend.missing_gpu()):
        raise alharness.UsageError(advice)
    found = {"machine": f"{backend.card or 'no GPU'}, {backend.title}, Keras {keras.__version__}"}
    say(f"  {found['machine']}")
    for name in NETWORKS:
        for way, build, restarts, repeats in [
            ("alone", fast(work, name), 1, work.repeats),
            ("restarts", fast(work, name), work.restarts, work.repeats),
            ("literal", lambda name=name: LITERAL[name](work.steps), 1, 1),
        ]:
            say(f"Timing {name}: {way}.")
            first, _ = play(work, reviews, build, restarts)
            say(f"  The first round, which compiles: {first * restarts:.3g} s")
            rounds = [play(work, reviews, build, restarts) for _ in range(repeats)]
            found[name, way] = np.median(rounds, axis=0)
            say(f"  A round: {figures(*found[name, way])}")
    return found


def time_among_others(work, reviews, name, barrier):
    """When this worker's rounds began and ended, and their F1."""
    play(work, reviews, fast(work, name))
    if barrier.wait(timeout=300) == 0:
        say("  Every worker has played its first round.")
    started = time()
    scores = [play(work, reviews, fast(work, name))[1] for _ in range(work.repeats)]
    return started, time(), np.mean(scores)


def time_workers(work, reviews, name, jobs):
    """The seconds between two finished rounds, and their F1."""
    say(f"Timing {name}: {counted(jobs, 'worker')} at once.")
    with SPAWN.Manager() as manager:
        barrier = manager.Barrier(jobs)
        timed = in_new_processes(time_among_others, work, reviews, name, barrier, count=jobs)
    starts, ends, scores = np.transpose(timed)
    found = (ends.max() - starts.min()) / (jobs * work.repeats), scores.mean()
    say(f"  A round: {figures(*found)}")
    return found


def time_rounds(work, jobs):
    """Yields the machine, and then the table's rows."""
    say("Reading the reviews.")
    frame = Imdb().load().drop_duplicates("text")
    frame = frame.sample(work.fitted + work.predicted, random_state=0)
    reviews = frame.text.tolist(), (frame.label == "positive").to_numpy(int)
    [found] = in_new_processes(time_one_process, work, reviews)
    yield found["machine"]
    for name in NETWORKS:
        ways = {
            "alone": found[name, "alone"],
            f"{work.restarts} restarts at once": found[name, "restarts"],
            f"{counted(jobs, 'worker')} at once": time_workers(work, reviews, name, jobs),
        }
        for way, ours in ways.items():
            title = f"A round of `{name}:steps={work.steps}`, {way}"
            yield row(title, ours, "its literal version", found[name, "literal"])


def study(work, device, out, options):
    """The seconds, and each run's mean F1 over its rounds."""
    say(f"Running the four arms with --device {device}.")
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
    scores = results.scores().groupby(["seed", "sampler", "augmenter"]).f1.mean()
    say(f"  {figures(seconds, scores.mean())}")
    return seconds, scores


def row(title, ours, other, theirs):
    cells = figures(*ours), figures(*theirs)
    return f"| {title} | {cells[0]} | {other} | {cells[1]} | {theirs[0] / ours[0]:.1f}× |"


def check(work, options, scratch):
    """Whether the GPU's results are the CPU's."""
    cores = options.jobs or joblib.cpu_count()
    machine, *rows = time_rounds(work, options.jobs or min(cores, WORKERS_PER_GPU))
    (ours, on_gpu), (theirs, on_cpu) = (
        study(work, device, scratch / name, options)
        for name, device in {"gpu": work.device, "cpu": "cpu"}.items()
    )
    title = f"`standard`, four CNN arms, {counted(options.seeds, 'seed')}"
    rows.append(
        row(title, (ours, on_gpu.mean()), counted(cores, "CPU core"), (theirs, on_cpu.mean()))
    )
    say("Verifying the GPU's runs on the CPU.")
    verify = ["alharness", "verify", scratch / "gpu", "--device=cpu", f"--jobs={cores}"]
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
    parser.add_argument("--jobs", type=int, help="default: as for `alharness bench`")
    parser.add_argument("--seeds", type=int, help="default: up to 10, for three runs a core")
    parser.add_argument("--rehearse", action="store_true", help="tiny sizes, and the CPU as GPU")
    options = parser.parse_args()
    cores = options.jobs or joblib.cpu_count()
    options.seeds = options.seeds or min(max(3 * cores // 4, 2), 10)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            passed = check(REHEARSAL if options.rehearse else Work(), options, Path(scratch))
        except (alharness.AlharnessError, MemoryError) as error:
            sys.exit(f"Error: {error}")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
