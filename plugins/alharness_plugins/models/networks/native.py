"""Turns what the back ends' native code prints and raises into what a user can act on."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_OUT_OF_MEMORY = re.compile(
    "resource.?exhausted|out.of.memory|alloc_failed|dst tensor is not initialized"
    "|initialize blas support",  # cuBLAS says no more when it finds no room to start.
    re.IGNORECASE,
)


@contextmanager
def memory_errors() -> Iterator[None]:
    """The back ends' many words for a full device, as the one that the harness acts on."""
    try:
        yield
    except Exception as error:
        if not _OUT_OF_MEMORY.search(f"{type(error).__name__} {error}"):
            raise
        raise MemoryError(
            "the network's device ran out of memory: free some, or lower max_tokens"
        ) from error


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back what native code writes to standard error, and show it only if the block fails."""
    sys.stderr.flush()
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except BaseException:
            held.seek(0)
            os.write(terminal, held.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(terminal, 2)
            os.close(terminal)
