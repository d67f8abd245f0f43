"""Keeps every worker busy until all runs have ended."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from time import monotonic, sleep
from typing import Any

from alharness.data.split import Splitter
from alharness.notices import counted, notice
from alharness.records import Checkpoint, Record
from alharness.workers.local import WorkerLostError, Workers
from alharness.workers.task import Failure, Task

ATTEMPTS = 3
"""How many workers may die in one round of a run before the run is blamed."""


@dataclass(frozen=True)
class Event:
    """The news that a worker has sent back about a task."""

    task: Task
    outcome: Any
    """A checkpoint, the work's result or a failure."""
    seconds: float
    slot: Hashable


@dataclass(frozen=True)
class Assignment:
    """A task that a worker is busy with, and since when."""

    slot: Hashable
    task: Task
    splitter: Splitter
    since: float = field(default_factory=monotonic)


class _Queue:
    """The waiting tasks, grouped by split.

    A worker stays with one split while it can, since what it has computed for that split's texts
    serves all the arms.
    """

    def __init__(self, tasks: Iterable[tuple[Task, Splitter]]) -> None:
        self._by_split: dict[tuple[Splitter, int], deque[Task]] = {}
        self._split_of: dict[Hashable, tuple[Splitter, int]] = {}
        for task, splitter in tasks:
            self._by_split.setdefault((splitter, task.run.seed), deque()).append(task)

    def __bool__(self) -> bool:
        return bool(self._by_split)

    def take(self, slot: Hashable) -> tuple[Task, Splitter]:
        split = self._split_of.get(slot)
        if split is None or split not in self._by_split:
            held = set(self._split_of.values())
            unheld = (each for each in self._by_split if each not in held)
            split = self._split_of[slot] = next(unheld, next(iter(self._by_split)))
        task = self._by_split[split].popleft()
        if not self._by_split[split]:
            del self._by_split[split]
        return task, split[0]

    def put_back(self, task: Task, splitter: Splitter) -> None:
        self._by_split.setdefault((splitter, task.run.seed), deque()).appendleft(task)


class Dispatcher:
    """Hands tasks to free workers, and tries a task again if its worker dies or lacks memory."""

    def __init__(self, tasks: Sequence[tuple[Task, Splitter]], workers: Workers) -> None:
        self.busy: dict[Future[Any], Assignment] = {}
        self._workers = workers
        self._waiting = _Queue(tasks)
        self._continuing: dict[Hashable, tuple[Task, Splitter]] = {}
        self._in_use: set[Hashable] = set()
        self._is_memory_short = False
        self._crowded: set[str] = set()
        """The tasks that were running when another gave up its memory, and may have lacked it."""
        self._deaths: Counter[tuple[str, int]] = Counter()
        self._gpu_models = {task.run.arm.model.label for task, _ in tasks if task.may_use_gpu}
        """The models that can train on a GPU, and have not been seen to train on a CPU."""

    def __iter__(self) -> Iterator[list[Event]]:
        """Yield the new events at least once a second, until every task has ended."""
        events: list[Event] = []
        while self._waiting or self.busy or self._continuing:
            self._hand_out()
            yield events  # Only now, so that no worker waits while the caller writes to disk.
            if not self.busy:
                sleep(1)
            done = wait(self.busy, timeout=1, return_when=FIRST_COMPLETED).done
            events = [event for future in done if (event := self._collect(future))]
        yield events

    def _hand_out(self) -> None:
        slots = set(self._workers.slots(on_gpu=bool(self._gpu_models)))
        self._in_use &= slots
        if self._is_memory_short and self._in_use:
            slots = self._in_use
        free = slots - {assignment.slot for assignment in self.busy.values()}
        for slot in set(self._continuing) - free:
            self._waiting.put_back(*self._continuing.pop(slot))
        for slot in free:
            if slot in self._continuing:
                task, splitter = self._continuing.pop(slot)
            elif self._waiting:
                task, splitter = self._waiting.take(slot)
            else:
                continue
            future = self._workers.submit(slot, task, splitter)
            self.busy[future] = Assignment(slot, task, splitter)
            self._in_use.add(slot)

    def _collect(self, future: Future[Any]) -> Event | None:
        """Return the event for a finished future, or None if its task will be tried again."""
        assignment = self.busy.pop(future)
        task = assignment.task
        try:
            outcome = self._workers.result(future)
        except WorkerLostError as error:
            place = task.name, len(task.checkpoint.rounds)
            self._deaths[place] += 1
            if self._deaths[place] < ATTEMPTS:
                self._waiting.put_back(task, assignment.splitter)
                return None
            cause = f"Its worker died {ATTEMPTS} times, perhaps for lack of memory."
            outcome = Failure(cause, str(error))
        if isinstance(outcome, Checkpoint | Record) and outcome.device == "cpu":
            self._gpu_models.discard(task.run.arm.model.label)
        if isinstance(outcome, Checkpoint):
            self._continuing[assignment.slot] = (
                replace(task, checkpoint=outcome),
                assignment.splitter,
            )
        elif (
            isinstance(outcome, Failure)
            and outcome.lacked_memory
            and self._retry_with_fewer_workers(assignment)
        ):
            return None
        return Event(task, outcome, monotonic() - assignment.since, assignment.slot)

    def _retry_with_fewer_workers(self, assignment: Assignment) -> bool:
        """Retire a worker that lacked memory, and return whether its task gets another try.

        It gets none if it lacked memory while it had the machine to itself.
        """
        self._workers.retire(assignment.slot)
        was_crowded = assignment.task.name in self._crowded
        self._crowded.discard(assignment.task.name)
        if was_crowded and self._in_use == {assignment.slot}:
            self._waiting.put_back(assignment.task, assignment.splitter)
            return True
        self._crowded.update(other.task.name for other in self.busy.values())
        self._in_use.discard(assignment.slot)
        self._is_memory_short = bool(self._in_use)
        if self._is_memory_short:
            notice(f"Memory ran out: going on with {counted(len(self._in_use), 'run')} at once.")
            self._waiting.put_back(assignment.task, assignment.splitter)
        return self._is_memory_short
