"""Worker processes on this machine."""

import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Collection, Hashable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import loky

from alharness import cache
from alharness.data.split import Split
from alharness.running.devices import Device, worker_environment
from alharness.running.task import Outcome, Task, advance


class WorkerLostError(Exception):
    """A worker died with a task in hand."""


class Workers(Protocol):
    """Places that each take one task at a time."""

    def slots(self) -> Collection[Hashable]: ...

    def submit(self, slot: Any, task: Task, split: Split) -> Future[Outcome]: ...

    def result(self, slot: Any, future: Future[Outcome]) -> Outcome:
        """The finished task's outcome. Raises `WorkerLostError`."""

    def close(self) -> None: ...


class LocalWorkers:
    """A pool of one process per slot: a run stays where its model is, and a death costs one run."""

    def __init__(self, jobs: int, device: Device) -> None:
        self._jobs = jobs
        self._environment = worker_environment(device)
        self._scratch = Path(tempfile.mkdtemp(prefix="alharness-"))
        self._executors: dict[int, loky.ProcessPoolExecutor] = {}
        self._splits: dict[int, Split] = {}

    def slots(self) -> range:
        return range(self._jobs)

    def submit(self, slot: int, task: Task, split: Split) -> Future[Outcome]:
        if slot not in self._executors:
            self._executors[slot] = loky.ProcessPoolExecutor(
                max_workers=1,
                env=self._environment,
                initializer=_become_worker,
                initargs=(os.getpid(), self._scratch),
            )
        unsent = None if self._splits.get(slot) is split else split
        self._splits[slot] = split
        try:
            future: Future[Outcome] = self._executors[slot].submit(_advance, task, unsent)
        except BrokenExecutor as error:  # It died between two tasks.
            future = Future()
            future.set_exception(error)
        return future

    def result(self, slot: int, future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except BrokenExecutor as error:
            self._executors.pop(slot).shutdown(kill_workers=True)
            del self._splits[slot]
            raise WorkerLostError(str(error)) from error

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)
        shutil.rmtree(self._scratch, ignore_errors=True)


_split: Split


def _advance(task: Task, new_split: Split | None) -> Outcome:
    global _split
    if new_split is not None:
        _split = new_split
    return advance(task, _split)


def _become_worker(parent: int, scratch: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process ends its workers.
    with suppress(OSError):
        os.dup2(2, 1)  # Standard output is for tables, whatever a plugin prints.
    cache.begin_benchmark(scratch)
    threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()


def _end_with(parent: int, scratch: Path) -> None:
    """Leave nothing behind when the main process is killed outright."""
    while os.getppid() == parent:
        time.sleep(0.5)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
