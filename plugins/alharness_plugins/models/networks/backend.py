"""Keras, imported quietly, and the few things that it leaves to its back end.

Keras 3 has no neutral way to differentiate or compile a function, so each has two short forms here.
"""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Inputs: TypeAlias = dict[str, Tensor]


@contextmanager
def _quiet() -> Iterator[None]:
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


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with _quiet():  # TensorFlow's first messages come before it reads its log level.
    import keras

    keras.ops.zeros(1)  # The search for devices has messages too.

__all__ = ["Inputs", "Tensor", "backend", "keras"]


class _TensorFlow:
    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function(state, inputs)` as one graph, in which the inputs may have any length."""
        import tensorflow as tf

        def any_length(x: Tensor) -> tf.TensorSpec:
            return tf.TensorSpec([None, *x.shape[1:]], x.dtype)

        def fixed(x: Tensor) -> tf.TensorSpec:
            return tf.TensorSpec(x.shape, x.dtype)

        traced = None

        def call(state: Any, inputs: Any) -> Any:
            nonlocal traced
            state, inputs = tf.nest.map_structure(tf.convert_to_tensor, (state, inputs))
            if traced is None:
                traced = tf.function(function, autograph=False).get_concrete_function(
                    tf.nest.map_structure(fixed, state), tf.nest.map_structure(any_length, inputs)
                )
            return traced(state, inputs)

        return call

    def gradient(self, function: Callable[[Any], Tensor], at: Any) -> Any:
        import tensorflow as tf

        with tf.GradientTape() as tape:
            tape.watch(at)
            value = function(at)
        return tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(value, at))

    def room_for(self, length: int) -> int:
        """The length to which an axis is padded."""
        return length

    def device(self, tensor: Tensor) -> str:
        return "gpu" if "GPU" in tensor.device else "cpu"


class _Jax:
    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        import jax

        return jax.jit(function)

    def gradient(self, function: Callable[[Any], Tensor], at: Any) -> Any:
        import jax

        return jax.grad(function)(at)

    def room_for(self, length: int) -> int:
        """A power of two, because JAX compiles anew for every shape."""
        return max(32, 1 << (length - 1).bit_length())

    def device(self, tensor: Tensor) -> str:
        return str(tensor.device.platform)


_BACKENDS: dict[str, _TensorFlow | _Jax] = {"tensorflow": _TensorFlow(), "jax": _Jax()}
if keras.backend.backend() not in _BACKENDS:
    raise ImportError(f"KERAS_BACKEND must be tensorflow or jax, not {keras.backend.backend()}")
backend = _BACKENDS[keras.backend.backend()]
