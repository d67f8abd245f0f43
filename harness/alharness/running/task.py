"""What a worker does: it takes a run a little further, and hands back where the run stands.

Only the main process writes, so a worker that dies, here or on a cluster, loses one round at most.
"""

from __future__ import annotations

import platform
import sys
import traceback
import uuid
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

import cloudpickle

from alharness.data.split import Split
from alharness.errors import AlharnessError, UsageError, summarise
from alharness.records import Checkpoint, Record
from alharness.registry.sources import Source, provide
from alharness.running.devices import Device
from alharness.running.replay import Replay, Replayed, Script
from alharness.running.simulation import Job, Simulation

if TYPE_CHECKING:
    from alharness.registry.discovery import Registry

SECONDS_BETWEEN_CHECKPOINTS = 0.5

_RECORDED_PACKAGES = {
    "alharness": "alharness",
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "keras": "keras",
    "keras_hub": "keras-hub",
    "tensorflow": "tensorflow",
    "jax": "jax",
    "torch": "torch",
}


@dataclass(frozen=True)
class Task:
    name: str
    """Unique to one run in one benchmark."""
    pickled_job: bytes
    """Unpickled only once `sources` can be imported."""
    sources: dict[str, Source]
    device: Device
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    script: Script | None = None
    """A recorded run to replay, in place of making one."""

    @classmethod
    def of(cls, job: Job, registry: Registry, device: Device, **progress: Any) -> Self:
        try:
            pickled = cloudpickle.dumps(job)
        except Exception as error:
            raise UsageError(f"{job.run} cannot be sent to a worker: {summarise(error)}") from error
        return cls(uuid.uuid4().hex, pickled, registry.user_modules.sources, device, **progress)

    def job(self) -> Job:
        provide(self.sources)
        return cloudpickle.loads(self.pickled_job)


@dataclass(frozen=True)
class Failure:
    cause: str
    traceback: str = ""


Outcome = Checkpoint | Record | Replayed | Failure

_under_way: dict[tuple[str, int], tuple[Job, Simulation]] = {}


def advance(task: Task, split: Split) -> Outcome:
    """Play rounds until a checkpoint is due. The run stays in memory for its next task."""
    try:
        if task.script:
            return Replay(task.job(), split).follow(task.script)
        return _advance(task, split)
    except (Exception, SystemExit) as error:
        return Failure(summarise(error), traceback.format_exc())


def _advance(task: Task, split: Split) -> Checkpoint | Record:
    due = monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    kept = _under_way.get((task.name, len(task.checkpoint.rounds)))
    _under_way.clear()
    if kept is None:
        job = task.job()
        kept = job, Simulation(job, split, task.checkpoint)
    job, simulation = kept
    while not simulation.ending:
        simulation.step()
        has_trained = simulation.rounds[-1].evaluations
        if task.device == "gpu" and has_trained and simulation.device == "cpu":
            raise AlharnessError(
                f"--device gpu was given, but the {job.strategy.model} used a CPU."
            )
        if monotonic() >= due and not simulation.ending:
            _under_way[task.name, len(simulation.rounds)] = kept
            return simulation.checkpoint()
    return Record(
        run=job.run,
        device=str(simulation.device or "cpu"),
        packages=_packages(),
        rounds=tuple(simulation.rounds),
        ending=simulation.ending,
    )


def _packages() -> dict[str, str]:
    in_use = (name for module, name in _RECORDED_PACKAGES.items() if module in sys.modules)
    return {"python": platform.python_version()} | {name: _version(name) for name in in_use}


@cache
def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:  # Installed under another name, such as tensorflow-cpu.
        return str(getattr(sys.modules.get(distribution), "__version__", "unknown"))
