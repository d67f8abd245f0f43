"""A worker process: pickled tasks come in on standard input, and their outcomes go out."""

import gc
import os
import pickle
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, NoReturn

from alharness import cache
from alharness.loop import stopwatch
from alharness.registry.inputs import watch_files
from alharness.workers.local import stage_file
from alharness.workers.task import advance

# None may start a thread, since a fork can then deadlock. scikit-learn does, through Arrow.
_IMPORTED_FOR_ALL = ("alharness.workers.playing", "scipy.optimize", "scipy.sparse")


def fork_on_demand(scratch: Path) -> None:
    """Fork a worker for each message on standard input, which brings the worker's two pipes."""
    gc.disable()
    for module in _IMPORTED_FOR_ALL:
        import_module(module)
    gc.freeze()
    gc.enable()
    children = []
    with socket.socket(fileno=os.dup(0)) as launch_socket:
        while pipes := socket.recv_fds(launch_socket, 1, 2)[1]:
            # No child is waited for, so that its id is never another process's.
            if (child := os.fork()) == 0:
                launch_socket.close()
                os.setsid()
                serve(scratch, *pipes)
            children.append(child)
            for pipe in pipes:
                os.close(pipe)
    for child in children:  # The main process has died, and a busy worker may not notice.
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
    shutil.rmtree(scratch, ignore_errors=True)


def serve(scratch: Path, incoming: int, outgoing: int) -> NoReturn:
    """Answer each task on one pipe with its outcome on the other, until the main process ends."""
    tasks, outcomes = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")
    # Plugins get neither pipe. What they print joins the notices.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if os.name == "posix":
        for pipe in (incoming, outgoing):
            os.set_inheritable(pipe, False)
        os.register_at_fork(after_in_child=lambda: _release_pipes(tasks, outcomes))
    cache.begin_benchmark(scratch)
    watch_files(scratch)
    _publish_stages(stage_file(scratch, os.getpid()))
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_receive, args=(tasks, inbox, scratch), daemon=True).start()
    answer = pickle.dumps(os.getpid())
    splitter: Any = None
    while True:
        try:
            outcomes.write(answer)
            outcomes.flush()
        except OSError:
            _exit(scratch)
        task, new_splitter = inbox.get()
        splitter = new_splitter or splitter
        answer = pickle.dumps(advance(task, splitter))


def _publish_stages(path: Path) -> None:
    """Keep the name of the run's current stage in a file, for the progress bar."""

    def publish(stage: str) -> None:
        with suppress(OSError):
            os.lseek(file, 0, os.SEEK_SET)
            os.write(file, stage.ljust(16).encode())

    with suppress(OSError):  # No run needs it.
        file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
        stopwatch.listeners.append(publish)


def _receive(tasks: IO[bytes], inbox: SimpleQueue[Any], scratch: Path) -> None:
    """Queue the incoming tasks, and exit when the main process does, however it is killed."""
    try:
        while True:
            inbox.put(pickle.load(tasks))
    finally:
        _exit(scratch)


def _exit(scratch: Path) -> NoReturn:
    shutil.rmtree(scratch, ignore_errors=True)
    if os.name == "posix":
        os.killpg(os.getpid(), signal.SIGKILL)  # With what a plugin has started.
    os._exit(1)


def _release_pipes(*pipes: IO[bytes]) -> None:
    """Close the pipes in a plugin's child process, where they would hide this worker's death."""
    for pipe in pipes:
        os.dup2(0, pipe.fileno())


if __name__ == "__main__":
    if sys.argv[1] == "fork":
        fork_on_demand(Path(sys.argv[2]))
    else:
        serve(Path(sys.argv[2]), os.dup(0), os.dup(1))
