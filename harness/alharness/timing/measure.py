"""Times the arms of a folder one after the other, and stores each time beside the records."""

import os
import platform
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from alharness.errors import AlharnessError, MissingError, UsageError, blaming_the_temporary_folder
from alharness.notices import counted, notice
from alharness.records import Run
from alharness.registry.discovery import Registry
from alharness.store.files import ArmRecords, Timing
from alharness.store.folder import Store
from alharness.study.rebuild import Rebuilder, Rebuilt
from alharness.timing.meter import timed_run
from alharness.workers.local import Workers
from alharness.workers.machines import Machines
from alharness.workers.progress import carry_out
from alharness.workers.task import Failure, Task


def time_arms(
    store: Store,
    arms: Sequence[ArmRecords],
    rebuilder: Rebuilder,
    machine: str,
    device: Literal["cpu", "gpu"],
    *,
    replace: bool,
) -> Iterator[str]:
    """Time each arm that has no time yet, or with `replace` all, and yield a line for it."""
    finished = [runs for runs in arms if runs.records]
    untimed = [runs for runs in finished if replace or not runs.timing]
    for timing in (runs.timing for runs in finished if runs.timing and not replace):
        if (timing.machine, timing.device) != (machine, device):
            raise UsageError(
                f"The folder has times from {timing.place}, and these would not compare. Give that "
                "machine's --machine and --device to go on, or --replace to time all arms anew."
            )
    done = len(finished) - len(untimed)
    notice(f"{counted(len(untimed), 'arm')} to time on {machine}; {done:,} timed already.")
    failures = 0
    with blaming_the_temporary_folder():
        stores = tempfile.TemporaryDirectory(prefix="alharness-")
    with stores, Machines(jobs=1, device=device).workers() as workers:
        timer = Timer(rebuilder.registry, workers, Path(stores.name), machine, device)
        for runs in untimed:
            first = runs.records[0]
            try:
                timing = timer.time(rebuilder.rebuild(runs.arm, [first]), first.run.seed)
            except MissingError as error:
                failures += 1
                notice(f"{runs.arm} cannot be timed: {error}.")
                continue
            store.save_timing(runs, timing)
            yield f"{runs.arm}: {timing.seconds[-1]:,.1f} s"
    if failures:
        raise AlharnessError(f"{counted(failures, 'arm')} of {len(untimed):,} could not be timed.")


@dataclass(frozen=True)
class Timer:
    """Plays each run in a new worker, whose plugins find nothing that the user has cached."""

    registry: Registry
    workers: Workers
    stores: Path
    """The folder that takes the place of the user's stores."""
    machine: str
    device: Literal["cpu", "gpu"]

    def time(self, rebuilt: Rebuilt, seed: int) -> Timing:
        work = partial(timed_run, rebuilt.setup, self.stores, self.device)
        task = Task.of(Run(arm=rebuilt.arm, seed=seed), work, self.registry)
        [event] = carry_out([(task, rebuilt.splitter)], self.workers)
        self.workers.retire(event.slot)
        if isinstance(event.outcome, Failure):
            raise MissingError(f"its run failed ({event.outcome.cause})")
        return Timing(machine=self.machine, device=self.device, seed=seed, seconds=event.outcome)


def this_machine() -> str:
    """Describe this machine without naming its host or its user."""
    return (
        f"{platform.system()} on {platform.machine()} with {counted(os.cpu_count() or 1, 'core')}"
    )
