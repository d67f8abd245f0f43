"""Gives up on a check that does not end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SECONDS = 60.0
SECONDS_FOR_A_MODEL = 600.0


class GaveUp(BaseException):
    """No `Exception`, which the plugin's own code might catch."""


@contextmanager
def giving_up_after(seconds: float) -> Iterator[None]:
    """The error is raised where the plugin then is. Only the main thread, on Unix, can do that."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return

    def give_up(*_: object) -> None:
        raise GaveUp(f"it had not returned after {seconds:g} s")

    before = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
