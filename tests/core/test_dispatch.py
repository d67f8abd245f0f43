"""Handing runs out, and following them, with workers that are made up."""

from concurrent.futures import Future
from dataclasses import replace

import pytest

from alharness.records import Checkpoint, Record, Round, Run
from alharness.workers import progress
from alharness.workers.dispatch import Event
from alharness.workers.machines import Machines
from alharness.workers.progress import Pace, carry_out
from alharness.workers.task import Failure, Task
from made_up import arm

UNSCORED = {"train_size": 0, "augmented": 0, "evaluations": (), "seconds": {}}


class Card:
    """Each slot that has worked holds memory until it is retired."""

    def __init__(self, slots, room):
        self.size, self.room, self.holding, self.seeds_of = slots, room, set(), {}

    def slots(self, on_gpu):
        return range(self.size)

    def submit(self, slot, task, splitter):
        self.holding.add(slot)
        self.seeds_of.setdefault(slot, set()).add(task.run.seed)
        future = Future()
        future.set_result(Failure("Full", "", True) if len(self.holding) > self.room else "done")
        return future

    def result(self, future):
        return future.result()

    def retire(self, slot):
        self.holding.discard(slot)


def tasks(seeds=4, models="abc"):
    runs = (Run(arm=arm(model=model), seed=seed) for model in models for seed in range(seeds))
    return [(Task(run, b"", {}, ()), "data") for run in runs]


def test_a_full_card_gives_fewer_runs_at_once_and_loses_none(capsys):
    assert [event.outcome for event in carry_out(tasks(), Card(5, room=2))] == ["done"] * 12
    assert "Memory ran out: going on with 2 runs at once." in capsys.readouterr().err


def test_two_runs_that_fill_a_card_in_the_same_moment_each_get_it_alone():
    class Shared(Card):
        def submit(self, slot, task, splitter):
            if not self.seeds_of.get(slot):  # Both have begun before either fails.
                self.holding |= {0, 1}
            return super().submit(slot, task, splitter)

    assert [event.outcome for event in carry_out(tasks(), Shared(2, room=1))] == ["done"] * 12


def test_a_run_that_fits_no_card_fails():
    assert [event.outcome.cause for event in carry_out(tasks(), Card(3, room=0))] == ["Full"] * 12


def test_a_worker_stays_with_one_seed_s_split():
    card = Card(2, room=2)
    list(carry_out(tasks(), card))
    assert sorted(map(sorted, card.seeds_of.values())) in ([[0, 2], [1, 3]], [[0, 3], [1, 2]])


def test_the_time_left_comes_from_a_whole_run_of_each_arm():
    every = [task for task, _ in tasks(seeds=10, models="ab")]
    pace = Pace(every)
    for task, seconds in zip([*every[:8], every[10]], [30, *[1] * 7, 100], strict=True):
        assert pace.seconds_left(workers=2) is None
        pace.add(Event(task, "done", seconds, slot=0))
    assert pace.seconds_left(workers=2) is None  # Those 100 seconds may have been encoding.
    pace.add(Event(every[11], "done", 10, slot=0))
    assert pace.seconds_left(workers=2) == pytest.approx((2 * 1 + 8 * 10) / 2)


@pytest.mark.parametrize("seeds", [1, 5])
def test_where_later_rounds_cost_more_the_time_left_is_right_or_is_not_given(seeds):
    rounds = [Round(**UNSCORED, labels=n, cost=n) for n in range(1, 10)]
    outcomes = [*(Checkpoint(rounds=rounds[:n]) for n in range(1, 10)), "done"]
    costs = {"random": 1, "ee": 8, "cal": 3}
    every = [
        Task(Run(arm=arm(sampler=s), seed=n), b"", {}, ()) for n in range(seeds) for s in costs
    ]
    events = [
        Event(task, outcome, seconds=costs[task.run.arm.sampler.label] * number**2, slot=0)
        for task in every
        for number, outcome in enumerate(outcomes, 1)
    ]
    pace, ratios = Pace(every), []
    for done, event in enumerate(events[:-1], 1):
        pace.add(event)
        if estimate := pace.seconds_left(workers=1):
            ratios.append(estimate / sum(later.seconds for later in events[done:]))
    assert all(0.5 <= ratio <= 2 for ratio in ratios)
    assert len(ratios) >= (seeds - 1) * 30


@pytest.mark.parametrize(("trains_on", "used"), [("gpu", 8), ("cpu", 16)])
def test_eight_workers_share_a_gpu_and_all_cores_serve_a_cpu(trains_on, used):
    class Machine(Card):
        def slots(self, on_gpu):
            return range(8 if on_gpu else 16)

        def result(self, future):
            return Record.model_construct(device=trains_on)

    machine = Machine(16, room=16)
    list(carry_out([(replace(t, may_use_gpu=True), data) for t, data in tasks(40, "a")], machine))
    assert len(machine.seeds_of) == used


@pytest.mark.parametrize(
    ("jobs", "device", "on_gpu"), [(None, "auto", 8), (None, "cpu", 16), (12, "gpu", 12)]
)
def test_only_the_default_number_of_workers_is_capped_on_a_gpu(monkeypatch, jobs, device, on_gpu):
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    with Machines(jobs, device).workers() as workers:
        assert (len(workers.slots(on_gpu=True)), len(workers.slots())) == (on_gpu, jobs or 16)


def test_a_long_study_says_once_how_long_it_will_take(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", -1)
    monkeypatch.setattr(Pace, "seconds_left", lambda pace, workers: 600)
    list(carry_out(tasks(seeds=10, models="a"), Card(1, room=1)))
    assert capsys.readouterr().err.count("this will take about 10 minutes") == 1
