"""Carries tasks out, and shows on standard error how far they are and the time left."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import nullcontext
from datetime import timedelta
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from alharness.data.split import Splitter
from alharness.notices import counted, notice, printable
from alharness.records import Checkpoint, Run
from alharness.workers.dispatch import Assignment, Dispatcher, Event
from alharness.workers.local import Workers
from alharness.workers.task import Failure, Task

_SECONDS_BETWEEN_LOG_LINES = 15
_SLOW_ROUND = 10
_LONG_STUDY = 180


def carry_out(tasks: Sequence[tuple[Task, Splitter]], workers: Workers) -> Iterator[Event]:
    """Yield each run's checkpoints as they come, and last its result or its failure.

    A terminal gets a bar, and a log an occasional line.
    """
    dispatcher, pace, bar = Dispatcher(tasks, workers), Pace([task for task, _ in tasks]), _bar()
    line = bar.add_task("", total=pace.work)
    began = logged = monotonic()
    is_announced = False
    with nullcontext() if bar.disable else bar:
        for events in dispatcher:
            for event in events:
                pace.add(event)
                yield event
            if not dispatcher.busy:
                continue
            left = pace.seconds_left(workers=len(dispatcher.busy))
            status = f"{pace.ended:,} of {counted(len(tasks), 'run')}"
            if left is not None:
                status += f", about {_as_clock_time(left)} left"
            status += _describe_slow_round(dispatcher.busy.values(), workers)
            bar.update(line, completed=pace.work_done, description=printable(status))
            if monotonic() - logged <= _SECONDS_BETWEEN_LOG_LINES:
                continue
            logged = monotonic()
            if not is_announced and left and left > _LONG_STUDY:
                is_announced, minutes = True, round((left + logged - began) / 60)
                notice(f"By its first runs, this will take about {minutes:,} minutes.")
            elif bar.disable:
                notice(status)


class Pace:
    """Measures how far the tasks are, and estimates the time left.

    One round says little about the next, and one arm little about another. So the estimate comes
    from whole runs, and there is none until each arm that has runs left has finished one.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.ended = 0
        self.work_done = 0.0
        self.work = sum(1 - _share_done(task.run, task.checkpoint) for task in tasks)
        """The work to do, in runs. A resumed run counts for the share that it has left."""
        self._resumed = {task.name for task in tasks if task.checkpoint.rounds}
        self._arm_of = {task.name: task.run.arm.key for task in tasks}
        self._runs_left = Counter(self._arm_of.values())
        self._spent: defaultdict[str, float] = defaultdict(float)
        """The seconds so far of each task that is under way."""
        self._warmed_up: set[tuple[Hashable, str, str]] = set()
        self._most: dict[str, float] = {}
        self._least: dict[str, float] = {}
        """Bounds on the seconds that one more run of each arm takes."""

    def add(self, event: Event) -> None:
        task = event.task
        self.work_done += _share_done(task.run, event.outcome)
        self.work_done -= _share_done(task.run, task.checkpoint)
        self._spent[task.name] += event.seconds
        if isinstance(event.outcome, Checkpoint):
            return
        self.ended += 1
        seconds, arm = self._spent.pop(task.name), self._arm_of[task.name]
        self._runs_left[arm] -= 1
        if task.name in self._resumed or isinstance(event.outcome, Failure):
            return
        self._most[arm] = seconds
        # A worker's first run of a model on a data set also pays for imports and encoding.
        first_use = event.slot, task.run.arm.model.label, task.run.arm.dataset.name
        self._least[arm] = seconds if first_use in self._warmed_up else 0
        self._warmed_up.add(first_use)

    def seconds_left(self, workers: int) -> float | None:
        """Estimate the time left, or return None if it is not known within a factor of two."""
        if not self._most.keys() >= (+self._runs_left).keys():
            return None
        least, most = self._total(self._least), self._total(self._most)
        return most / workers if 0 < most <= 2 * least else None

    def _total(self, seconds_per_run: dict[str, float]) -> float:
        whole = sum(runs * seconds_per_run[arm] for arm, runs in (+self._runs_left).items())
        begun = self._spent.items()
        return whole - sum(min(spent, seconds_per_run[self._arm_of[name]]) for name, spent in begun)


def _share_done(run: Run, outcome: object) -> float:
    if not isinstance(outcome, Checkpoint):
        return 1
    return outcome.rounds[-1].cost / run.arm.protocol.budgets[-1] if outcome.rounds else 0


def _describe_slow_round(assignments: Collection[Assignment], workers: Workers) -> str:
    """Return a remark on the run that has been silent longest, if that is long."""
    assignment = min(assignments, key=lambda assignment: assignment.since)
    if (seconds := monotonic() - assignment.since) < _SLOW_ROUND:
        return ""
    stage = workers.stage(assignment.slot)
    return (
        f"; {assignment.task.run} has spent {_as_clock_time(seconds)} on a round, and is in {stage}"
    )


def _as_clock_time(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _bar() -> Progress:
    console = Console(stderr=True)
    words = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), words
    return Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
