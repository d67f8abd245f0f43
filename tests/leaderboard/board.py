"""Ways to submit, verify and falsify the small benchmark of `benched`."""

import gzip
import json
from concurrent.futures import Future
from pathlib import Path

import numpy as np

import alharness
from alharness.leaderboard.submit import submit
from alharness.leaderboard.verifying.inspection import inspect_files
from alharness.leaderboard.verifying.verify import Verifier
from alharness.registry.discovery import Registry
from alharness.store.folder import Store
from alharness.study.rebuild import Rebuilder
from alharness.workers.task import advance

PLUGIN = """
from pathlib import Path

import numpy as np

import alharness


class Longest:
    "Pick the longest texts."

    def select(self, query):
        return np.argsort([-len(text) for text in query.pool.texts], kind="stable")[: query.n]


@alharness.hookimpl
def alharness_samplers():
    return {"longest": Longest}


@alharness.hookimpl
def alharness_protocols():
    return {"small": Path(__file__).with_name("small.toml")}
"""


class ThisProcess:
    """Workers without the wait for a new process."""

    def slots(self, **_):
        return [0]

    def submit(self, slot, task, splitter):
        future = Future()
        future.set_result(advance(task, splitter))
        return future

    def result(self, future):
        return future.result()

    def stage(self, slot):
        return "fit"


def bench(out="results", **choices):
    given = {"dataset": "toy.csv", "protocol": "small", "plugin": "mine.py", "jobs": 1} | choices
    return alharness.bench(out=out, **given)


def submitted(results="results", to="board", replace=False, **sources):
    registry = Registry(["mine.py"])
    return submit(registry, Store(results), Store(to), replace=replace, sources=sources)


def verified(path="results", plugins=("mine.py",), every_round=False, seed=0, trusted=(), **data):
    rebuilder = Rebuilder(Registry(plugins), data, trusted=trusted)
    verifier = Verifier(rebuilder, ThisProcess(), rng=np.random.default_rng(seed))
    findings = inspect_files(rebuilder.registry, [path])
    verifier.verify(findings, every_round=every_round)
    return findings


def outcomes(findings):
    return {finding.runs.arm.sampler.label: finding.outcome for finding in findings.arms}


def said(findings):
    return " ".join(findings.render().split())


def files_of(sampler, folder="results", name="seed-*.json"):
    found = sorted(Path(folder).glob(f"*/*/*_{sampler}_*/{name}"))
    assert found
    return found


def falsify(paths, change):
    for path in paths:
        content = content_of(path)
        change(content)
        text = json.dumps(content).encode()
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def content_of(path):
    return json.loads(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_text()
    )


def pack_of(sampler, folder="board"):
    [path] = files_of(sampler, folder, "runs-*.json.gz")
    return path


def shift(amount, rounds=slice(None)):
    def change(record):
        for round_ in record["rounds"][rounds]:
            scores = round_["evaluations"][0]["scores"]
            scores["f1"] = min(scores["f1"] + amount, 1)

    return change


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
