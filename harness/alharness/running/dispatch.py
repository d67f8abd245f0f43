"""Keeps every worker busy until all runs have ended."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from time import sleep

from alharness.data.split import Split
from alharness.records import Checkpoint, Run
from alharness.running.task import Failure, Outcome, Task
from alharness.running.workers import WorkerLostError, Workers

ATTEMPTS = 3
"""How many workers may die in one round of a run before the run is blamed."""


@dataclass
class Assignment:
    run: Run
    task: Task
    split: Split
    furthest: int = 0
    deaths: int = 0
    """Since the run last got further than before."""


@dataclass(frozen=True)
class Event:
    run: Run
    before: Checkpoint
    outcome: Outcome


def dispatch(assignments: Iterable[Assignment], workers: Workers) -> Iterator[Event]:
    """Yield each run's checkpoints as they come, and last its record or its failure."""
    waiting = deque(assignments)
    busy: dict[Future[Outcome], tuple[Hashable, Assignment]] = {}
    continuing: dict[Hashable, Assignment] = {}
    events: list[Event] = []
    while waiting or busy or continuing:
        free = set(workers.slots()) - {slot for slot, _ in busy.values()}
        waiting.extendleft(continuing.pop(slot) for slot in set(continuing) - free)
        for slot in free:
            if slot in continuing or waiting:
                chosen = continuing.pop(slot, None) or waiting.popleft()
                busy[workers.submit(slot, chosen.task, chosen.split)] = slot, chosen
        # Only now, so that no worker waits while the caller writes to disk.
        yield from events
        events = []
        if not busy:
            sleep(1)
        for future in wait(busy, timeout=1, return_when=FIRST_COMPLETED).done:
            slot, assignment = busy.pop(future)
            try:
                outcome = workers.result(future)
            except WorkerLostError as error:
                assignment.deaths += 1
                if assignment.deaths < ATTEMPTS:
                    waiting.appendleft(assignment)
                    continue
                cause = f"Its worker died {ATTEMPTS} times, perhaps for lack of memory."
                outcome = Failure(cause, str(error))
            events.append(Event(assignment.run, assignment.task.checkpoint, outcome))
            if isinstance(outcome, Checkpoint):
                if len(outcome.rounds) > assignment.furthest:
                    assignment.furthest, assignment.deaths = len(outcome.rounds), 0
                assignment.task = replace(assignment.task, checkpoint=outcome)
                continuing[slot] = assignment
    yield from events
