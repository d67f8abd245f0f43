"""Measures the seconds that each stage of a round takes, such as `select` or `fit`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

SET_UP = "set-up"
"""The stage of once-per-split work, which is no part of a round's time."""

listeners: list[Callable[[str], None]] = []
"""Functions that are told each stage that this process enters, so that progress can show it."""


class Stopwatch:
    """A stage within another, such as a fit that a sampler asks for, pauses the outer one."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._stage = SET_UP
        self._since = perf_counter()

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        outer = self._switch(stage)
        try:
            yield
        finally:
            self._switch(outer)

    def lap(self) -> dict[str, float]:
        """The seconds of each stage since the last lap."""
        seconds, self._seconds = self._seconds, defaultdict(float)
        return {stage: round(spent, 5) for stage, spent in seconds.items() if stage != SET_UP}

    def _switch(self, stage: str) -> str:
        now = perf_counter()
        self._seconds[self._stage] += now - self._since
        previous, self._stage, self._since = self._stage, stage, now
        for listener in listeners:
            listener(stage)
        return previous
