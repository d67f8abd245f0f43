"""Shows how far a benchmark has come, and the time left, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from alharness.notices import counted, notice

_SECONDS_BETWEEN_LOG_LINES = 15

Update = Callable[[int, float], None]
"""Takes the number of runs that have ended and the work done."""


@contextmanager
def showing_progress(runs: int, work: float) -> Iterator[Update]:
    """A bar in a terminal; an occasional line in a log."""
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
    task = bar.add_task(f"0 of {counted(runs, 'run')}", total=work)
    logged = monotonic()
    marks = [(logged, 0.0)]

    def update(ended: int, done: float) -> None:
        nonlocal logged
        # The pace of the later marks, since the first rounds also pay for imports and encoding.
        since, done_then = marks[len(marks) // 4]
        marks.append((monotonic(), done))
        seconds_left = (monotonic() - since) * max(work - done, 0) / max(done - done_then, 0.01)
        left = timedelta(seconds=round(seconds_left))
        status = f"{ended:,} of {counted(runs, 'run')}, about {left} left"
        bar.update(task, completed=done, description=status)
        if bar.disable and ended < runs and monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = monotonic()
            notice(status)

    if bar.disable:
        yield update
    else:
        with bar:
            yield update
