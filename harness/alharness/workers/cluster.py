"""Runs tasks on the workers of a Dask cluster."""

import threading
import uuid
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any

import distributed

from alharness.data.split import Splitter
from alharness.errors import AlharnessError, UsageError
from alharness.notices import notice
from alharness.workers.devices import Device
from alharness.workers.local import LocalWorkers, WorkerLostError
from alharness.workers.task import Task

_BENCHMARKS_KEPT = 2


class DaskWorkers:
    """The `Workers` of a cluster. A slot is a Dask worker's address, so slots come and go."""

    def __init__(self, address: str, device: Device) -> None:
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}.") from error
        self._benchmark = uuid.uuid4().hex
        self._device = device
        self._scattered: dict[Splitter, distributed.Future[Splitter]] = {}
        if not self.slots():
            notice(f"Waiting for a worker to join {address}.")

    def slots(self, *, on_gpu: bool = False) -> list[str]:
        try:
            return list(self._client.nthreads())
        except (OSError, RuntimeError) as error:
            raise AlharnessError("The connection to the Dask scheduler is lost.") from error

    def submit(self, slot: str, task: Task, splitter: Splitter) -> Future[Any]:
        sent = self._scattered.get(splitter)
        if sent is None or sent.status != "finished":  # All the workers that held it are gone.
            [sent] = self._client.scatter([splitter], broadcast=True, hash=False)
            self._scattered[splitter] = sent
        executor = self._client.get_executor(workers=[slot], allow_other_workers=True, pure=False)
        future: Future[Any] = executor.submit(_advance, self._benchmark, self._device, task, sent)
        return future

    def result(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except (CancelledError, distributed.KilledWorker) as error:
            raise WorkerLostError(str(error)) from error

    def stage(self, slot: str) -> str:
        with suppress(OSError, KeyError):
            return str(self._client.run(_stage, self._benchmark, workers=[slot])[slot])
        return "set-up"

    def retire(self, slot: str) -> None:
        with suppress(OSError):
            self._client.run(_end, self._benchmark, workers=[slot])

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(_end, self._benchmark, on_error="ignore")
        self._client.close()


_one_run_at_a_time = threading.Lock()
_by_benchmark: dict[str, LocalWorkers] = {}


def _advance(benchmark: str, device: Device, task: Task, splitter: Splitter) -> Any:
    """Advance a task on a Dask worker, in a subprocess like those that run tasks locally.

    Dask's own process has another hash seed, and is not allowed to start processes through
    `multiprocessing`.
    """
    with _one_run_at_a_time:
        if benchmark not in _by_benchmark:
            for older in list(_by_benchmark)[: 1 - _BENCHMARKS_KEPT]:  # Perhaps it was killed.
                _end(older)
            _by_benchmark[benchmark] = LocalWorkers(1, device)
        return _by_benchmark[benchmark].submit(0, task, splitter).result()


def _stage(benchmark: str) -> str:
    return _by_benchmark[benchmark].stage(0)


def _end(benchmark: str) -> None:
    if workers := _by_benchmark.pop(benchmark, None):
        workers.close()
