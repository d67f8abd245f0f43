"""A task takes one run a little further in a worker, and reports where the run then stands.

Only the main process writes, so a worker that dies, here or on a cluster, loses one round at most.
"""

from __future__ import annotations

import traceback
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import cloudpickle

from alharness.data.split import Split, Splitter
from alharness.errors import UsageError, summarise
from alharness.records import Checkpoint, Run
from alharness.registry.discovery import Registry
from alharness.registry.sources import SourceFile, provide

Work = Callable[[Run, Split, Checkpoint], Iterable[object]]
"""A function that a worker runs. It yields any number of checkpoints, and then its result."""


@dataclass(frozen=True)
class Task:
    """A run, the checkpoint that it has reached, and the work that a worker is to do on it."""

    run: Run
    work: bytes
    """A pickled `Work`, which a worker unpickles only once it can import `sources`."""
    sources: dict[str, SourceFile]
    plugins: tuple[str, ...]
    """The modules that the command named, in which `alharness.make` also looks."""
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    may_use_gpu: bool = False
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of(
        cls, run: Run, work: Work, registry: Registry, checkpoint: Checkpoint | None = None
    ) -> Self:
        try:
            pickled = cloudpickle.dumps(work)
        except Exception as error:
            raise UsageError(f"{run} cannot be sent to a worker: {summarise(error)}") from error
        sources, plugins = registry.user_modules.sources, tuple(registry.added)
        return cls(run, pickled, sources, plugins, checkpoint or Checkpoint())


@dataclass(frozen=True)
class Failure:
    """The reason why a task could not go on."""

    cause: str
    traceback: str = ""
    lacked_memory: bool = False


_under_way: dict[tuple[str, int], Iterator[object]] = {}


def advance(task: Task, splitter: Splitter) -> Any:
    """Do a task's work up to its next checkpoint or its result, and return that or a `Failure`.

    After a checkpoint the run stays in memory, in case the next task continues it.
    """
    steps = _under_way.pop((task.name, len(task.checkpoint.rounds)), None)
    _under_way.clear()
    try:
        steps = steps or _begin(task, splitter)
        outcome = next(steps)
    except (Exception, SystemExit) as error:
        return Failure(summarise(error), traceback.format_exc(), isinstance(error, MemoryError))
    if isinstance(outcome, Checkpoint):
        _under_way[task.name, len(outcome.rounds)] = steps
    return outcome


def _begin(task: Task, splitter: Splitter) -> Iterator[object]:
    provide(task.sources)
    Registry.expect(task.plugins)
    work: Work = cloudpickle.loads(task.work)
    split = _split(splitter, 0 if splitter.is_fixed else task.run.seed)
    return iter(work(task.run, split, task.checkpoint))


_split = lru_cache(maxsize=1)(Splitter.split)
