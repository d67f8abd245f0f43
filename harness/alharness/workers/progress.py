"""Carries tasks out, and shows on standard error how far they are and the time left."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from datetime import timedelta
from statistics import fmean
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from alharness.data.split import Splitter
from alharness.notices import counted, notice, printable
from alharness.records import Checkpoint, Run
from alharness.workers.dispatch import Dispatcher, Event, Turn
from alharness.workers.local import Workers
from alharness.workers.task import Task

_SECONDS_BETWEEN_LOG_LINES = 15
_SLOW_ROUND = 10
_LONG_STUDY = 180


def carry_out(tasks: Sequence[tuple[Task, Splitter]], workers: Workers) -> Iterator[Event]:
    """Yield each run's checkpoints as they come, and last its result or its failure.

    A terminal gets a bar, and a log an occasional line.
    """
    dispatcher, pace, bar = Dispatcher(tasks, workers), Pace([task for task, _ in tasks]), _bar()
    line = bar.add_task("", total=pace.work_left)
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
            status += "" if left is None else f", about {_spelled(left)} left"
            status += _slowest(dispatcher.busy.values(), workers)
            bar.update(line, completed=pace.work_done, description=printable(status))
            if monotonic() - logged <= _SECONDS_BETWEEN_LOG_LINES:
                continue
            logged = monotonic()
            if not is_announced and left and left > _LONG_STUDY and pace.is_settled:
                is_announced, minutes = True, round((left + logged - began) / 60)
                notice(f"By its first rounds, this will take about {minutes:,} minutes.")
            elif bar.disable:
                notice(status)


class Pace:
    """Work is counted in runs, and timed by model, since one may be far costlier than another."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.ended = 0
        self.work_done = 0.0
        self._left: defaultdict[str, float] = defaultdict(float)
        self._timed: defaultdict[str, list[tuple[float, float]]] = defaultdict(lambda: [(0, 0)])
        """Running totals of the seconds and the work."""
        for task in tasks:
            self._left[task.run.arm.model.label] += 1 - _share_done(task.run, task.checkpoint)

    @property
    def work_left(self) -> float:
        return sum(self._left.values())

    @property
    def is_settled(self) -> bool:
        return all(len(self._timed[model]) > 4 for model, left in self._left.items() if left > 0.01)

    def add(self, event: Event) -> None:
        run, model = event.task.run, event.task.run.arm.model.label
        work = _share_done(run, event.outcome) - _share_done(run, event.task.checkpoint)
        self.ended += not isinstance(event.outcome, Checkpoint)
        self.work_done += work
        self._left[model] -= work
        seconds_before, work_before = self._timed[model][-1]
        self._timed[model].append((seconds_before + event.seconds, work_before + work))

    def seconds_left(self, workers: int) -> float | None:
        costs = {}
        for model, totals in self._timed.items():
            # The later events alone, since the first also pay for imports and encoding.
            (since, done_then), (now, done) = totals[(len(totals) - 1) // 2], totals[-1]
            if done > done_then:
                costs[model] = (now - since) / (done - done_then)
        if not costs:
            return None
        usual = fmean(costs.values())
        return sum(max(w, 0) * costs.get(model, usual) for model, w in self._left.items()) / workers


def _share_done(run: Run, outcome: object) -> float:
    if not isinstance(outcome, Checkpoint):
        return 1
    return outcome.rounds[-1].cost / run.arm.protocol.budgets[-1] if outcome.rounds else 0


def _slowest(turns: Collection[Turn], workers: Workers) -> str:
    turn = min(turns, key=lambda turn: turn.since)
    if (seconds := monotonic() - turn.since) < _SLOW_ROUND:
        return ""
    stage = workers.stage(turn.slot)
    return f"; {turn.task.run} has spent {_spelled(seconds)} on a round, and is in {stage}"


def _spelled(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _bar() -> Progress:
    console = Console(stderr=True)
    words = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), words
    return Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
