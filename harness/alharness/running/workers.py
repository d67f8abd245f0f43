"""Worker processes on this machine."""

import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Collection, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

from loky.backend import get_context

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

    def result(self, future: Future[Outcome]) -> Outcome:
        """The finished task's outcome. Raises `WorkerLostError`."""

    def close(self) -> None: ...


class LocalWorkers:
    """A process per slot: a run stays where its model is, and a death costs one run a round."""

    def __init__(self, jobs: int, device: Device) -> None:
        self._jobs = jobs
        self._environment = worker_environment(device)
        self._scratch = Path(tempfile.mkdtemp(prefix="alharness-"))
        self._waiters = ThreadPoolExecutor(jobs)
        self._workers: dict[int, _Worker] = {}

    def slots(self) -> range:
        return range(self._jobs)

    def submit(self, slot: int, task: Task, split: Split) -> Future[Outcome]:
        if slot not in self._workers or self._workers[slot].is_lost:
            self._workers[slot] = _Worker(self._environment, self._scratch)
        return self._waiters.submit(self._workers[slot].advance, task, split)

    def result(self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.end()
        self._waiters.shutdown(wait=False)
        shutil.rmtree(self._scratch, ignore_errors=True)


class _Worker:
    def __init__(self, environment: dict[str, str], scratch: Path) -> None:
        # A loky process gets its own environment, and does not run the user's script again.
        # Its pools will not do: they replace a process whose memory grows, as a warm one's does.
        context = get_context("loky")
        self._pipe, theirs = context.Pipe()
        arguments = theirs, os.getpid(), scratch
        self._process = context.Process(target=_serve, args=arguments, env=environment)
        self._process.start()
        theirs.close()
        self._split: Split | None = None
        self.is_lost = False

    def advance(self, task: Task, split: Split) -> Outcome:
        try:
            self._pipe.send((task, None if split is self._split else split))
            self._split = split
            return self._pipe.recv()
        except (EOFError, OSError) as error:
            self.is_lost = True
            self._process.join(5)
            raise WorkerLostError(f"Exit code {self._process.exitcode}") from error

    def end(self) -> None:
        if self._process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()


def _serve(pipe: Connection, parent: int, scratch: Path) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # The main process ends its workers.
    os.dup2(2, 1)  # Standard output is for tables, whatever a plugin prints.
    cache.begin_benchmark(scratch)
    watchdog = threading.Thread(target=_end_with, args=(parent, scratch), daemon=True)
    watchdog.start()
    with suppress(EOFError, OSError):
        task, split = pipe.recv()
        while True:
            pipe.send(advance(task, split))
            task, new_split = pipe.recv()
            split = new_split or split
    watchdog.join()


def _end_with(parent: int, scratch: Path) -> None:
    """Leave nothing behind when the main process is killed outright."""
    while os.getppid() == parent:
        time.sleep(0.5)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
