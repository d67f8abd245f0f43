"""Handing runs out, and following them, with workers that are made up."""

from concurrent.futures import Future

import pytest

from alharness.records import Run
from alharness.workers import progress
from alharness.workers.dispatch import Event
from alharness.workers.progress import Pace, carry_out
from alharness.workers.task import Failure, Task
from made_up import arm


class Card:
    """Each slot that has worked holds memory until it is retired."""

    def __init__(self, slots, room):
        self.size, self.room, self.holding, self.seeds_of = slots, room, set(), {}

    def slots(self):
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


def test_the_time_left_is_reckoned_by_model():
    every = [task for task, _ in tasks(seeds=10, models="ab")]
    pace = Pace(every)
    for task, seconds in zip([*every[:8], every[10]], [30, *[1] * 7, 100], strict=True):
        pace.add(Event(task, "done", seconds))
    assert pace.seconds_left(workers=2) == pytest.approx((2 * 1 + 9 * 100) / 2)


def test_a_long_study_says_once_how_long_it_will_take(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", -1)
    monkeypatch.setattr(Pace, "seconds_left", lambda pace, workers: 600)
    list(carry_out(tasks(seeds=10, models="a"), Card(1, room=1)))
    assert capsys.readouterr().err.count("this will take about 10 minutes") == 1
