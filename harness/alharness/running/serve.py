"""A worker process: pickled tasks come in on standard input, and their outcomes go out."""

import os
import pickle
import shutil
import signal
import sys
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from alharness import cache
from alharness.running.task import advance


def serve(scratch: Path) -> None:
    tasks, outcomes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Plugins get neither pipe. What they print joins the notices.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if os.name == "posix":
        os.register_at_fork(after_in_child=lambda: _let_go(tasks, outcomes))
    cache.begin_benchmark(scratch)
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_receive, args=(tasks, inbox, scratch), daemon=True).start()
    task, split = inbox.get()
    while True:
        outcome = pickle.dumps(advance(task, split))
        try:
            outcomes.write(outcome)
            outcomes.flush()
        except OSError:
            _leave(scratch)
        task, new_split = inbox.get()
        split = new_split or split


def _receive(tasks: IO[bytes], inbox: SimpleQueue[Any], scratch: Path) -> None:
    """The input ends when the main process does, however it is killed."""
    try:
        while True:
            inbox.put(pickle.load(tasks))
    finally:
        _leave(scratch)


def _leave(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    if os.name == "posix":
        os.killpg(os.getpid(), signal.SIGKILL)  # With what a plugin has started.
    os._exit(1)


def _let_go(*pipes: IO[bytes]) -> None:
    """A plugin's child process that held a pipe open would hide this worker's death."""
    for pipe in pipes:
        os.dup2(0, pipe.fileno())


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
