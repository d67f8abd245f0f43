"""Times one run in a worker that has done nothing before it."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import diskcache

from alharness import cache
from alharness.data.split import Split
from alharness.loop.simulation import Setup, Simulation
from alharness.records import Checkpoint, Run
from alharness.workers.devices import Device


def timed_run(
    setup: Setup, stores: Path, device: Device, run: Run, split: Split, _: Checkpoint
) -> Iterator[tuple[float, ...]]:
    """Play a run, and yield the seconds that it took to reach each of the protocol's budgets."""
    # A processor's own seconds do not count what else it had to do, but they miss a GPU's work.
    meter = Meter(perf_counter if device == "gpu" else process_time)
    cache.isolate(lambda name, size_limit: MeteredStore(stores / name, size_limit, meter))
    simulation = Simulation(setup, split, run.seed)
    seconds_at_cost = {0.0: 0.0}
    while not simulation.ending:
        simulation.step()
        seconds_at_cost[simulation.ledger.spent] = round(meter.seconds, 2)
    costs, budgets = list(seconds_at_cost), run.arm.protocol.budgets
    if run.arm.ceiling:  # Its one round stands above every budget.
        budgets = (costs[-1],) * len(budgets)
    yield tuple(seconds_at_cost[costs[bisect_right(costs, budget) - 1]] for budget in budgets)


class Meter:
    """Counts a run's own seconds, and those that other runs' stored results have spared it."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.made: dict[object, float] = {}
        """The seconds that each result took which this run has stored."""
        self.found: dict[object, float] = {}
        """The same for each stored result that this run has read."""
        self._start = clock()

    @property
    def seconds(self) -> float:
        spared = sum(seconds for key, seconds in self.found.items() if key not in self.made)
        return self.clock() - self._start + spared


class MeteredStore(diskcache.Cache):  # type: ignore[misc]
    """A store that keeps with each result the time since it was last touched, which made it.

    So a pass need not encode the same texts anew for each arm, and yet every arm pays for them.
    """

    def __init__(self, folder: Path, size_limit: int, meter: Meter) -> None:
        super().__init__(str(folder), size_limit=size_limit)
        self._meter = meter
        self._touched = meter.clock()

    def get(self, key: object, default: object = None, **options: Any) -> Any:
        value, seconds = super().get(key, default, tag=True, retry=True)
        if seconds is not None:
            self._meter.found[self.directory, key] = seconds
        self._touched = self._meter.clock()
        return value

    def __contains__(self, key: object) -> bool:
        self._touched = self._meter.clock()
        return bool(super().__contains__(key))

    def set(self, key: object, value: object, **options: Any) -> Any:
        before, self._touched = self._touched, self._meter.clock()
        seconds = self._meter.made.setdefault((self.directory, key), self._touched - before)
        return super().set(key, value, **options | {"tag": seconds})
