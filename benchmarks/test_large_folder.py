"""`leaderboard` and `report` on a leaderboard of 1,000 arms, whose scores are made up.

The records have the size of real ones under `standard`: 10 seeds, 15 rounds and 1,024 picks.
`python benchmarks/test_large_folder.py DIR` only writes the folder.
"""

import gzip
import json
import os
import subprocess
import sys
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest

from alharness.records import FORMAT, digest
from alharness.registry.discovery import Registry
from alharness.study.protocol import load_protocol

SEEDS = 10
BUDGETS = range(128, 1025, 64)
CLASSES = (2, 2, 2, 2, 4, 6, 20, 50, 77, 150)
ARMS_OF = {"logreg": 60, "sentence": 36, "cnn": 4}
"""On each data set."""
FIRSTS = ("random", "maxherding")
SAMPLERS = ("random", "margin", "least-confidence", "badge", "coreset", "ee", "committee", "cal")
AUGMENTERS = ("none", "label-names", "eda", "plsda", "repeat")


def write_folder(folder, classes=CLASSES, arms_of=ARMS_OF):
    settings = load_protocol(Registry(), "standard")[1].settings
    rng = np.random.default_rng(0)
    gains = {name: rng.normal(0.003, 0.008) for name in (*FIRSTS, *SAMPLERS, *AUGMENTERS)}
    gains |= {"random": 0, "none": 0, "repeat": 0}
    lineups = sorted(
        product(FIRSTS, SAMPLERS, AUGMENTERS), key=lambda names: -names.count("random")
    )
    for (number, count), (model, arms) in product(enumerate(classes), arms_of.items()):
        data = {"name": f"made-up-{number}", "fingerprint": digest(number), "classes": count}
        usual = rng.uniform(0.6, 0.85) - 20 / np.array(BUDGETS) + rng.normal(0, 0.01, (SEEDS, 1))
        for names in islice(lineups, arms):
            arm = _arm(data | {"pool": 20_000, "test": 5000}, settings, model, *names)
            curves = usual + sum(map(gains.get, names)) + rng.normal(0, 0.01, usual.shape)
            records = [_record(arm, seed, curve, rng) for seed, curve in enumerate(curves)]
            content = {"format": FORMAT, "seeds": SEEDS, "plugins": [], "records": records}
            path = Path(folder, data["name"], "standard", digest(arm), "runs-0.json.gz")
            path.parent.mkdir(parents=True)
            path.write_bytes(gzip.compress(json.dumps(content, separators=",:").encode(), 1))


def _arm(data, settings, model, first, sampler, augmenter):
    def component(name):
        described = {"fingerprint": digest(name), "distribution": "alharness", "version": "0.3.0"}
        is_placebo = name in ("none", "repeat")
        return {"name": name, "label": name, "is_placebo": is_placebo, **described}

    plugins = {"model": model, "sampler": sampler, "augmenter": augmenter, "policy": "batch"}
    plugins |= {} if first == "random" else {"first": first}
    protocol = {
        "name": "standard",
        "fingerprint": digest(settings),
        "settings": settings,
        "budgets": list(BUDGETS),
        "unit": "labels",
        "metrics": ["f1"],
        "baseline": {"sampler": "random", "augmenter": "none", "policy": "batch"},
    }
    components = {role: component(name) for role, name in plugins.items()}
    return {"dataset": data, "protocol": protocol, "loop": 1, **components}


def _record(arm, seed, curve, rng):
    batches = np.split(rng.choice(20_000, BUDGETS[-1], replace=False), BUDGETS[:-1])
    seconds = rng.random((len(BUDGETS), 4)).round(5).tolist()
    rounds = [
        {
            "picked": picked.tolist(),
            "labels": labels,
            "cost": labels,
            "train_size": labels,
            "augmented": len(picked) * (arm["augmenter"]["name"] != "none"),
            "evaluations": [
                {"scores": {"f1": f1, "accuracy": f1, "mcc": 2 * f1 - 1}, "collapsed": False}
            ],
            "seconds": dict(zip(("select", "augment", "fit", "predict"), took, strict=True)),
        }
        for labels, picked, f1, took in zip(BUDGETS, batches, curve.tolist(), seconds, strict=True)
    ]
    packages = {"alharness": "0.3.0", "numpy": "2.3.0", "scikit-learn": "1.7.0"}
    run = {"arm": arm, "seed": seed}
    return {"run": run, "device": "cpu", "packages": packages, "rounds": rounds, "ending": "budget"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, smoke):
    folder = tmp_path_factory.mktemp("leaderboard")
    write_folder(folder, *([(2,), {"logreg": 4}] if smoke else []))
    return folder


@pytest.mark.parametrize("arguments", ["leaderboard", "report --out site"])
def test_a_thousand_arms(benchmark, folder, users_environment, tmp_path, arguments):
    def run():
        command = [sys.executable, "-m", "alharness", *arguments.split(), folder]
        options = {"cwd": tmp_path, "env": users_environment, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, **options) as process:
            _, status, used = os.wait4(process.pid, 0)
        assert status == 0
        benchmark.extra_info["CPU seconds"] = used.ru_utime + used.ru_stime
        benchmark.extra_info["peak GB"] = used.ru_maxrss / 2**20

    benchmark.group, benchmark.extra_info["who"] = "a leaderboard of 1,000 arms", arguments
    benchmark.pedantic(run)


if __name__ == "__main__":
    write_folder(sys.argv[1])
