"""Chooses between TensorFlow and JAX, and tidies what their native code prints and raises.

Importing this module imports neither of them.
"""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec

import alharness

BACKENDS = ("tensorflow", "jax")
_OUT_OF_MEMORY = re.compile(
    "resource.?exhausted|out.of.memory|alloc_failed|dst tensor is not initialized"
    "|initialize blas support",  # cuBLAS says no more when it finds no room to start.
    re.IGNORECASE,
)


def require_backend() -> None:
    """Raise an error that says what to install, unless Keras has a back end to run on."""
    wanted = os.environ.get("KERAS_BACKEND")
    if wanted and wanted not in BACKENDS:
        raise alharness.UsageError(f"KERAS_BACKEND must be tensorflow or jax, not {wanted}.")
    if wanted and not _is_installed(wanted):
        raise alharness.UsageError(
            f"KERAS_BACKEND names {wanted}, which is not installed. Run: pip install {wanted}"
        )
    if not any(map(_is_installed, BACKENDS)):
        raise alharness.UsageError(
            "A network needs TensorFlow or JAX, and neither is installed. "
            "Where TensorFlow has no build, run: pip install jax keras"
        )
    if not _is_installed("keras"):
        raise alharness.UsageError("A network needs Keras. Run: pip install keras")


@contextmanager
def chosen_for_keras() -> Iterator[None]:
    """Name the back end while Keras is imported. A process that starts later chooses anew."""
    wanted = os.environ.get("KERAS_BACKEND")
    chosen = wanted or default_backend()
    if chosen == "jax":
        jax_card()  # Before Keras can start JAX with a worker's one thread.
        os.environ["KERAS_BACKEND"] = chosen
    try:
        yield
    finally:
        if not wanted:
            os.environ.pop("KERAS_BACKEND", None)


def default_backend() -> str:
    """Return `jax` if it is the only back end or the only one with a card, else `tensorflow`."""
    if not _is_installed("tensorflow"):
        return "jax"
    if _jax_may_find_a_card() and not tensorflow_card() and jax_card():
        return "jax"
    return "tensorflow"


def tensorflow_card() -> str | None:
    """Return the name of the GPU that TensorFlow would use, without starting its devices."""
    with _keras_held_back():
        import tensorflow as tf

    cards = tf.config.get_visible_devices("GPU")
    if not cards:
        return None
    return tf.config.experimental.get_device_details(cards[0]).get("device_name", "GPU")


@contextmanager
def _keras_held_back() -> Iterator[None]:
    """Keep TensorFlow from importing Keras, which would fix the back end before it is chosen."""
    if "keras" in sys.modules:
        yield
        return
    sys.modules["keras"] = None  # type: ignore[assignment]  # Python's mark of a missing module.
    try:
        yield
    finally:
        del sys.modules["keras"]


@cache
def jax_card() -> str | None:
    """Start JAX, and return the name of the GPU that it computes on, if any.

    A worker's `NPROC=1` gives XLA one thread. A CPU needs that to repeat its results, but on a card
    it only slows the compiler. JAX reads it while it looks for devices, so JAX starts without it,
    and starts again with it if there is no card.
    """
    if not _jax_may_find_a_card():
        return None
    import jax
    from jax.extend.backend import clear_backends

    threads = os.environ.pop("NPROC", None)
    # JAX says with an error that it has no GPU. A card that is only full must not pass for none.
    with suppress(RuntimeError), memory_errors():
        return jax.devices("gpu")[0].device_kind
    if threads is not None:
        os.environ["NPROC"] = threads
        clear_backends()  # type: ignore[no-untyped-call]
    return None


def _jax_may_find_a_card() -> bool:
    """Return whether JAX's support for GPUs is installed and allowed, without importing JAX."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") == "-1"
    return not is_hidden and _is_installed("jax") and _is_installed("jax_plugins")


def _is_installed(module: str) -> bool:
    return find_spec(module) is not None


@contextmanager
def memory_errors() -> Iterator[None]:
    """Turn a back end's report of a full device into `MemoryError`, which the harness acts on."""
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
