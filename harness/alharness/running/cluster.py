"""Workers of a Dask cluster."""

import os
import threading
import uuid
from concurrent.futures import CancelledError, Future

import distributed
from threadpoolctl import threadpool_limits

from alharness import cache
from alharness.data.split import Split
from alharness.errors import AlharnessError, UsageError
from alharness.notices import notice
from alharness.running.devices import worker_environment
from alharness.running.task import Outcome, Task, advance
from alharness.running.workers import WorkerLostError


class DaskWorkers:
    """A slot for each worker process, as they come and go."""

    def __init__(self, address: str) -> None:
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}.") from error
        self._benchmark = uuid.uuid4().hex
        self._scattered: dict[int, distributed.Future[Split]] = {}
        if not self.slots():
            notice(f"Waiting for a worker to join {address}.")

    def slots(self) -> list[str]:
        try:
            return list(self._client.nthreads())
        except (OSError, RuntimeError) as error:
            raise AlharnessError("The connection to the Dask scheduler is lost.") from error

    def submit(self, slot: str, task: Task, split: Split) -> Future[Outcome]:
        sent = self._scattered.get(id(split))
        if sent is None or sent.status != "finished":  # All the workers that held it are gone.
            [sent] = self._client.scatter([split], broadcast=True, hash=False)
            self._scattered[id(split)] = sent
        executor = self._client.get_executor(workers=[slot], allow_other_workers=True, pure=False)
        future: Future[Outcome] = executor.submit(_advance, self._benchmark, task, sent)
        return future

    def result(self, future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except (CancelledError, distributed.KilledWorker) as error:
            raise WorkerLostError(str(error)) from error

    def close(self) -> None:
        self._client.close()


_one_run_at_a_time = threading.Lock()
_benchmark = ""


def _advance(benchmark: str, task: Task, split: Split) -> Outcome:
    global _benchmark
    with _one_run_at_a_time, threadpool_limits(1):
        if benchmark != _benchmark:
            _benchmark = benchmark
            os.environ.update(worker_environment(task.device))
            cache.begin_benchmark(None)
        return advance(task, split)
