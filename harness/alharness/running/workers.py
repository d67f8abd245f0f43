"""Worker processes on this machine."""

from __future__ import annotations

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from alharness.running.devices import Device, worker_environment

if TYPE_CHECKING:
    from alharness.data.split import Split
    from alharness.running.task import Outcome, Task


class WorkerLostError(Exception):
    """A worker died with a task in hand."""


class Workers(Protocol):
    """Places that each take one task at a time."""

    def slots(self) -> Collection[Hashable]: ...

    def submit(self, slot: Any, task: Task, split: Split) -> Future[Outcome]: ...

    def result(self, future: Future[Outcome]) -> Outcome:
        """The finished task's outcome. Raises `WorkerLostError`."""

    def close(self) -> None: ...


class LocalWorkers:
    """A process per slot: a run stays where its model is, and a death costs one run a round."""

    def __init__(self, jobs: int, device: Device) -> None:
        self._jobs = jobs
        self._environment = worker_environment(device)
        self._scratch = tempfile.mkdtemp(prefix="alharness-")
        self._waiters = ThreadPoolExecutor(jobs)
        # The first two start at once, and are ready by the time the data has been read.
        self._workers = {slot: self._new_worker() for slot in range(min(jobs, 2))}

    def slots(self) -> range:
        return range(self._jobs)

    def submit(self, slot: int, task: Task, split: Split) -> Future[Outcome]:
        if slot not in self._workers or self._workers[slot].is_lost:
            self._workers[slot] = self._new_worker()
        return self._waiters.submit(self._workers[slot].advance, task, split)

    def result(self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.end()
        self._waiters.shutdown(wait=False)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _new_worker(self) -> _Worker:
        return _Worker(self._environment, self._scratch)


class _Worker:
    """A plain subprocess.

    `multiprocessing` would run the user's script again in it, and joblib replaces a process whose
    memory grows, as a warm one's does.
    """

    def __init__(self, environment: dict[str, str], scratch: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "alharness.running.serve", scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | environment | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the main process, which ends its workers.
        )
        self._split: Split | None = None
        self.is_lost = False

    def advance(self, task: Task, split: Split) -> Outcome:
        tasks, outcomes = self._process.stdin, self._process.stdout
        assert tasks is not None
        assert outcomes is not None
        try:
            pickle.dump((task, None if split is self._split else split), tasks)
            tasks.flush()
            self._split = split
            return pickle.load(outcomes)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.end()
            raise WorkerLostError(f"Exit status {self._process.returncode}") from error

    def end(self) -> None:
        self.is_lost = True
        with suppress(OSError), self._process:
            if os.name == "posix" and self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)  # With what a plugin has started.
            self._process.kill()
