"""Measures how far a replay parts from its record when the arithmetic changes.

    python benchmarks/replays.py leaderboard --model cnn --seeds 2

The tolerances of `alharness verify` are set from its output: see docs/tolerances.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import alharness
from alharness.leaderboard.verifying.replay import everything, replay_run
from alharness.records import Checkpoint, Run
from alharness.registry.discovery import Registry
from alharness.store.folder import Store
from alharness.study.rebuild import Rebuilder
from alharness.workers.devices import worker_environment

ONE_THREAD = worker_environment("cpu")
CHANGES = {
    "none": {},
    "threads": {name: "4" for name, value in ONE_THREAD.items() if "THREADS" in name},
    "jax": {"KERAS_BACKEND": "jax"},
    # The kernels that an x86 processor without AVX2 would get.
    "older-cpu": {
        "OPENBLAS_CORETYPE": "Nehalem",
        "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
        "ONEDNN_MAX_CPU_ISA": "SSE41",
        "ATEN_CPU_CAPABILITY": "default",
        "MKL_ENABLE_INSTRUCTIONS": "SSE4_2",
    },
}


def replay(options):
    """Print a line for each round of each chosen run."""
    rebuilder = Rebuilder(Registry(), {})
    for runs in Store(options.folder).latest():
        if runs.arm.model.label != options.model:
            continue
        rebuilt = rebuilder.rebuild(runs.arm)
        for seed, script in everything(runs.records[: options.seeds]).items():
            run, split = Run(arm=runs.arm, seed=seed), rebuilt.splitter.split(seed)
            for round_ in next(replay_run(rebuilt.setup, script, run, split, Checkpoint())):
                [theirs], [ours] = round_.recorded.evaluations, round_.here.evaluations
                row = {
                    "dataset": runs.arm.dataset.name,
                    "arm": runs.arm.label,
                    "seed": seed,
                    "round": round_.number,
                    "gap": theirs.scores["f1"] - ours.scores["f1"],
                    "overlap": round_.overlap if round_.number else None,
                    "ruling": round_.ruling,
                }
                print(json.dumps(row), flush=True)


def measure(change):
    """In a process of its own, since libraries read these variables when they are imported."""
    command = [sys.executable, *sys.argv, "--here"]
    with tempfile.TemporaryDirectory() as cache:  # So that encoders compute afresh.
        Path(cache, "datasets").symlink_to(alharness.cache.directory() / "datasets")
        environment = os.environ | ONE_THREAD | CHANGES[change] | {"ALHARNESS_CACHE": cache}
        lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    return pd.DataFrame(map(json.loads, lines)).assign(change=change)


def summary(rounds):
    arms = rounds.groupby("arm")
    return pd.Series(
        {
            "rounds": len(rounds),
            "equal": (rounds.gap == 0).mean(),
            "rms gap": (rounds.gap**2).mean() ** 0.5,
            "largest gap": rounds.gap.abs().max(),
            "largest mean gap": arms.gap.mean().abs().max(),
            "least overlap": rounds.overlap.min(),
            "least mean overlap": arms.overlap.mean().min(),
            "volatile": (rounds.ruling == "volatile").sum(),
            "unexplained": (rounds.ruling == "unexplained").sum(),
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("--model", default="logreg")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--change", action="append", choices=CHANGES)
    parser.add_argument("--csv", help="also write every round to this file")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        replay(options)
        return
    rounds = pd.concat(map(measure, options.change or CHANGES))
    if options.csv:
        rounds.to_csv(options.csv, index=False)
    print(rounds.groupby(["change", "dataset"]).apply(summary).round(4).to_string())


if __name__ == "__main__":
    main()
