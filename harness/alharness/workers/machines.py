"""Starts the workers that `--jobs`, `--device` and `--scheduler` ask for."""

from contextlib import AbstractContextManager, closing
from dataclasses import dataclass

from alharness.errors import UsageError, check_name
from alharness.extras import require
from alharness.workers.devices import DEVICES, Device
from alharness.workers.local import LocalWorkers, Workers


@dataclass(frozen=True)
class Machines:
    """The options that say where runs are made."""

    jobs: int | None = None
    device: Device = "auto"
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_name("device", self.device, DEVICES)
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"--jobs must be at least 1, not {self.jobs}.")
        if self.scheduler:
            require("distributed", extra="dask")

    def workers(self) -> AbstractContextManager[Workers]:
        """Start the workers, which are ended when the `with` block is left."""
        if self.scheduler:
            from alharness.workers.cluster import DaskWorkers

            return closing(DaskWorkers(self.scheduler, self.device))
        return closing(LocalWorkers(self.jobs, self.device))
