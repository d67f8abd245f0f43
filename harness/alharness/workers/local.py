"""Worker processes on this machine.

They are plain subprocesses: `multiprocessing` would run the user's script again in each, and
joblib replaces a process whose memory grows, as a warm one's does.
"""

from __future__ import annotations

import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Collection, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from alharness.errors import AlharnessError, blaming_the_temporary_folder
from alharness.workers.devices import Device, worker_environment

if TYPE_CHECKING:
    from alharness.data.split import Splitter
    from alharness.workers.task import Task

CAN_FORK = sys.platform == "linux"
"""Whether workers are forked. On macOS, a fork can crash in the system's libraries."""
WORKERS_PER_GPU = 8
"""On an H100, sixteen were no faster than eight, and each takes memory of its own."""


class WorkerLostError(Exception):
    """A worker died while it was busy with a task."""


class Workers(Protocol):
    """A set of workers. Each is known by its slot, and takes one task at a time."""

    def slots(self, *, on_gpu: bool = False) -> Collection[Hashable]:
        """Return the slots to use now. There may be fewer for runs that share a GPU."""

    def submit(self, slot: Any, task: Task, splitter: Splitter) -> Future[Any]: ...

    def result(self, future: Future[Any]) -> Any:
        """Return a finished task's outcome, or raise `WorkerLostError`."""

    def stage(self, slot: Any) -> str:
        """Return what a worker's run is doing now, such as `fit`."""

    def retire(self, slot: Any) -> None:
        """End a worker, to free the memory that it holds."""

    def close(self) -> None: ...


class LocalWorkers:
    """The `Workers` of this machine, with a process for each slot.

    A run stays in the process that holds its model, and a process that dies costs only that run's
    latest round.
    """

    def __init__(self, jobs: int | None, device: Device) -> None:
        """Start `jobs` workers or, by default, one for each core or as many as fill a GPU."""
        import joblib  # Only here, since workers import this module too.

        self._jobs = jobs or joblib.cpu_count()
        is_capped = jobs is None and device != "cpu"
        self._jobs_on_gpu = min(self._jobs, WORKERS_PER_GPU) if is_capped else self._jobs
        with blaming_the_temporary_folder():
            self._scratch = Path(tempfile.mkdtemp(prefix="alharness-"))
        self._launcher = _Launcher(self._scratch, worker_environment(device))
        self._waiters = ThreadPoolExecutor(self._jobs)
        # The first two start at once, and are ready by the time the data has been read.
        self._workers = {slot: _Worker(self._launcher) for slot in range(min(self._jobs, 2))}

    def slots(self, *, on_gpu: bool = False) -> range:
        return range(self._jobs_on_gpu if on_gpu else self._jobs)

    def submit(self, slot: int, task: Task, splitter: Splitter) -> Future[Any]:
        if slot not in self._workers or self._workers[slot].is_lost:
            self._workers[slot] = _Worker(self._launcher)
        return self._waiters.submit(self._workers[slot].advance, task, splitter)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def stage(self, slot: int) -> str:
        return self._workers[slot].stage

    def retire(self, slot: int) -> None:
        self._workers[slot].end()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.end()
        self._launcher.close()
        self._waiters.shutdown(wait=False)
        shutil.rmtree(self._scratch, ignore_errors=True)


class _Launcher:
    """Starts workers. On Linux, it forks them from one process that has imported the libraries."""

    def __init__(self, scratch: Path, environment: dict[str, str]) -> None:
        self.scratch = scratch
        path = os.pathsep.join(map(str, sys.path))
        self._environment = os.environ | environment | {"PYTHONPATH": path}
        self._processes: list[subprocess.Popen[bytes]] = []
        self._launch_socket: socket.socket | None = None

    def launch(self, tasks: int, outcomes: int) -> None:
        """Start a worker on these pipes."""
        if not CAN_FORK:
            self._start("serve", stdin=tasks, stdout=outcomes)
            return
        if self._launch_socket is None or self._processes[-1].poll() is not None:
            self._launch_socket, theirs = socket.socketpair()
            with theirs:
                self._start("fork", stdin=theirs, stdout=subprocess.DEVNULL)
        try:
            socket.send_fds(self._launch_socket, [b"."], [tasks, outcomes])
        except OSError as error:
            raise AlharnessError(f"No worker can be started: {error.strerror}.") from error

    def close(self) -> None:
        for process in self._processes:
            with process:
                process.kill()
        if self._launch_socket:
            self._launch_socket.close()

    def _start(self, mode: str, **pipes: Any) -> None:
        command = [sys.executable, "-P", "-m", "alharness.workers.serve", mode, str(self.scratch)]
        # In a session of its own: Ctrl-C is for the main process, which ends its workers.
        process = subprocess.Popen(command, env=self._environment, start_new_session=True, **pipes)
        self._processes.append(process)


class _Worker:
    """The main process's end of the two pipes to one worker."""

    def __init__(self, launcher: _Launcher) -> None:
        (its_input, tasks), (outcomes, its_output) = os.pipe(), os.pipe()
        self._tasks, self._outcomes = os.fdopen(tasks, "wb"), os.fdopen(outcomes, "rb")
        try:
            launcher.launch(its_input, its_output)
        finally:
            os.close(its_input)
            os.close(its_output)
        self._scratch = launcher.scratch
        self._pid: int | None = None
        self._splitter: Splitter | None = None
        self._is_busy = False
        self.is_lost = False

    @property
    def stage(self) -> str:
        with suppress(OSError):
            return stage_file(self._scratch, self._pid).read_text().strip() or "set-up"
        return "set-up"

    def advance(self, task: Task, splitter: Splitter) -> Any:
        """Send the task, and wait for its outcome. The data are sent only when they change."""
        self._is_busy = True
        try:
            self._pid = self._pid or pickle.load(self._outcomes)
            # In one write: after each of many, this thread would wait for its turn to run.
            self._tasks.write(
                pickle.dumps((task, None if splitter is self._splitter else splitter))
            )
            self._tasks.flush()
            self._splitter = splitter
            return pickle.load(self._outcomes)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            self._is_busy = False
            self.end()
            raise WorkerLostError(f"It was in {self.stage}.") from error
        finally:
            self._is_busy = False

    def end(self) -> None:
        if self._pid and not self.is_lost:
            with suppress(OSError):
                if os.name == "posix":
                    os.killpg(self._pid, signal.SIGKILL)  # With what a plugin has started.
                else:
                    os.kill(self._pid, signal.SIGTERM)
        self.is_lost = True
        # A pipe that is being read cannot be closed from here, but its reader will see it end.
        for pipe in (self._tasks,) if self._is_busy else (self._tasks, self._outcomes):
            with suppress(OSError):
                pipe.close()


def stage_file(scratch: Path, pid: int | None) -> Path:
    """Return the file in which a worker writes its stage. One that hangs could not be asked."""
    return scratch / f"{pid}.stage"
