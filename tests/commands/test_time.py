"""`alharness time`, and what reports make of its files."""

import json
from pathlib import Path

import pytest

import alharness
from alharness.analysis.table import View
from alharness.registry.discovery import Registry
from alharness.site.site import site_files
from alharness.store.files import Timing
from alharness.store.folder import Store
from alharness.timing.meter import Meter, MeteredStore
from made_up import arm, curves, store
from support import SMALL, run, write

STORING = """
from pathlib import Path

import alharness


class Storing:
    "Works out one thing, keeps it in a store, and notes each time that it had to."

    def select(self, query):
        with alharness.cache.store("mine", size_limit=10**6) as stored:
            if stored.get("it") is None:
                with Path("made.log").open("a") as log:
                    log.write("x")
                stored["it"] = 1
        return range(query.n)


@alharness.hookimpl
def alharness_samplers():
    return {"storing": Storing}
"""


def test_each_arm_is_timed_once_and_without_the_user_s_cache(here):
    plugin = write("storing.py", STORING)
    alharness.bench(dataset="toy.csv", sampler="storing", plugin=plugin, set=SMALL, jobs=1)
    assert Path("made.log").read_text() == "x"
    command = ["time", "--plugin", plugin, "--machine", "a laptop"]
    assert len(run(*command).stdout.splitlines()) == 2
    assert Path("made.log").read_text() == "xx"
    for runs in Store("results").latest():
        seconds = runs.timing.seconds
        assert (runs.timing.machine, len(seconds)) == ("a laptop", len(runs.arm.protocol.budgets))
        assert list(seconds) == sorted(seconds)
    assert run(*command).stdout == ""
    assert "time.json" not in run("verify", "results", "--no-replay").stdout

    assert "has times from a laptop" in run("time", status=2).stderr
    elsewhere = run("time", "--replace", status=1)  # Without its plugin.
    assert "storing + none, logreg on toy cannot be timed" in elsewhere.stderr
    assert elsewhere.stdout.startswith("random + none")


def test_a_run_pays_for_the_stored_results_that_it_reads(tmp_path):
    now = [0.0]

    def started():
        meter = Meter(lambda: now[0])
        return meter, MeteredStore(tmp_path, 10**6, meter)

    def look_up(stored, key, seconds_to_make):
        if stored.get(key) is None:
            now[0] += seconds_to_make
            stored[key] = key
        assert stored[key] == key

    first, stored = started()
    look_up(stored, "test set", 10)
    now[0] += 1
    look_up(stored, "pool", 100)
    assert first.seconds == 111
    second, stored = started()
    for _ in range(3):
        look_up(stored, "test set", 10)
    look_up(stored, "variants", 5)
    assert second.seconds == 15
    now[0] += 40  # Training, which is no part of what the next result costs.
    assert "late" not in stored
    now[0] += 2
    stored["late"] = 1
    third, stored = started()
    assert (stored["late"], third.seconds) == (1, 2)
    with pytest.raises(KeyError):
        stored["absent"]


def test_a_report_shows_the_times_of_one_machine_and_no_others(tmp_path):
    machines = {"random": ("here", 11), "a": ("here", 22), "b": ("there", 33), "c": None}
    store(tmp_path, [(arm(name), curves(3)) for name in machines])
    for runs in Store(tmp_path).latest():
        if timed := machines[runs.arm.sampler.name]:
            timing = Timing(machine=timed[0], device="cpu", seed=0, seconds=(1, 2, timed[1]))
            Store(tmp_path).save_timing(runs, timing)
    files = dict(site_files(Registry(), Store(tmp_path).latest(), View()))
    for name in ("toy_logreg_quick_f1/index.html", "paper.md"):
        shown = [f"{seconds} s" in files[name].decode() for seconds in (11, 22, 33, "3.0")]
        assert shown == [True, True, False, False]


def test_a_damaged_time_costs_no_record(tmp_path, capsys):
    store(tmp_path, [(arm(), curves(3))])
    path = Store(tmp_path).arm_folder(arm()) / "time.json"
    path.write_text(json.dumps({"format": 3, "machine": "m", "device": "cpu", "seconds": [-1]}))
    [runs] = Store(tmp_path).latest()
    assert (len(runs.records), runs.timing) == (3, None)
    assert "time.json is damaged" in capsys.readouterr().err


def test_an_export_gives_the_seconds_of_each_stage_apart(here):
    scores = alharness.bench(dataset="toy.csv", sampler="margin", set=SMALL, jobs=1).scores()
    stages = scores[[f"{stage}_seconds" for stage in ("select", "augment", "fit", "predict")]]
    assert stages.sum(axis=1).tolist() == pytest.approx(scores.seconds.tolist(), abs=1e-4)
    assert (scores.query("sampler == 'margin' and round > 0").select_seconds > 0).all()
    assert (scores.fit_seconds > 0).all()
