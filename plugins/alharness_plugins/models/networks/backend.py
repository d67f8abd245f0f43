"""Keras, set up and imported quietly, and the few things that it leaves to its back end."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Inputs: TypeAlias = dict[str, Tensor]
Function: TypeAlias = Callable[[Any, Any, Any], Any]
"""Of a state, inputs and settings. The first two hold arrays, and the settings are constants."""

_OUT_OF_MEMORY = re.compile(
    "resource.?exhausted|out.of.memory|alloc_failed|dst tensor is not initialized"
    "|initialize blas support",  # cuBLAS says no more when it finds no room to start.
    re.IGNORECASE,
)


@contextmanager
def _memory_errors() -> Iterator[None]:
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
# Take a card's memory as it is needed, so that several workers can share the card.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
if os.environ.get("CUDA_VISIBLE_DEVICES") == "-1":
    os.environ["JAX_PLATFORMS"] = "cpu"
if find_spec("tensorflow") is None:
    os.environ.setdefault("KERAS_BACKEND", "jax")

with _quiet():  # TensorFlow's first messages come before it reads its log level.
    import keras

__all__ = ["Inputs", "Tensor", "backend", "keras"]


class Backend:
    title: str
    extra: str
    """The extra that installs its CUDA libraries."""
    card: str | None
    """The name of the GPU that it computes on."""

    @property
    def fixed_shapes(self) -> bool:
        """Whether XLA compiles the functions, which it does anew for every shape."""
        return True

    def missing_gpu(self) -> str | None:
        if self.card:
            return None
        return (
            f"{self.title} finds no GPU: check the driver with nvidia-smi and, in alharness's "
            f"folder, run: pip install '.[{self.extra}]'"
        )

    def call(self, function: Function, state: Any, inputs: Any, settings: Hashable) -> Any:
        """Run the compiled function to its end. What it returns stays on the device.

        Products are in full float32. With TF32, a card's default, a CPU could not repeat them.
        """
        with _memory_errors():
            return self._call(function, state, inputs, settings)

    def _call(self, function: Function, state: Any, inputs: Any, settings: Hashable) -> Any:
        raise NotImplementedError

    def gradient(self, function: Callable[[Any], Tensor], at: Any) -> Any:
        raise NotImplementedError

    def device(self, tensor: Tensor) -> str:
        """Where a result was computed: `cpu` or `gpu`."""
        raise NotImplementedError

    def sum_rows(self, table: Tensor, rows: list[Tensor]) -> Tensor:
        """`table[rows[0]] + table[rows[1]] + ...`"""
        first, *others = [keras.ops.take(table, each, axis=0) for each in rows]
        return sum(others, first)

    def set_rows(self, table: Tensor, rows: Tensor, values: Tensor) -> Tensor:
        """`table[rows] = values`. Only the result may be used afterwards."""
        return keras.ops.scatter_update(table, rows[:, None], values)


class _TensorFlow(Backend):
    title, extra = "TensorFlow", "gpu"

    def __init__(self) -> None:
        import tensorflow as tf

        self._tf = tf
        self._bind = cache(self._bound)
        cards = tf.config.get_visible_devices("GPU")
        details = tf.config.experimental.get_device_details
        self.card = details(cards[0]).get("device_name", "GPU") if cards else None

    @property
    def fixed_shapes(self) -> bool:
        """On a CPU, one plain graph for all lengths is faster than XLA with padding."""
        return self.card is not None

    def _call(self, function: Function, state: Any, inputs: Any, settings: Hashable) -> Any:
        tf = self._tf
        state, inputs = tf.nest.map_structure(tf.convert_to_tensor, (state, inputs))
        specs = tf.nest.map_structure(self._spec, inputs)
        with self._configured():
            compiled = self._bind(function, settings, self.fixed_shapes)
            return compiled.get_concrete_function(state, specs)(state, inputs)

    @contextmanager
    def _configured(self) -> Iterator[None]:
        """No TF32, and no fused products: a CPU generates their code anew for every length."""
        config, optimiser = self._tf.config.experimental, self._tf.config.optimizer
        had_tf32 = config.tensor_float_32_execution_enabled()
        had_fusion = optimiser.get_experimental_options().get("remapping")
        config.enable_tensor_float_32_execution(False)
        optimiser.set_experimental_options({"remapping": False})
        try:
            yield
        finally:
            config.enable_tensor_float_32_execution(had_tf32)
            optimiser.set_experimental_options({"remapping": had_fusion})

    def _bound(self, function: Function, settings: Hashable, xla: bool) -> Any:
        def bound(state: Any, inputs: Any) -> Any:
            return function(state, inputs, settings)

        return self._tf.function(bound, autograph=False, jit_compile=xla)

    def _spec(self, x: Tensor) -> Any:
        is_fixed = self.fixed_shapes or not x.shape.rank
        return self._tf.TensorSpec(x.shape if is_fixed else [None, *x.shape[1:]], x.dtype)

    def gradient(self, function: Callable[[Any], Tensor], at: Any) -> Any:
        tf = self._tf
        with tf.GradientTape() as tape:
            tape.watch(at)
            value = function(at)
        return tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(value, at))

    def device(self, tensor: Tensor) -> str:
        return "gpu" if "GPU" in tensor.device else "cpu"

    def sum_rows(self, table: Tensor, rows: list[Tensor]) -> Tensor:
        if self.fixed_shapes:
            return super().sum_rows(table, rows)
        is_wide = table.shape[1] >= 32 and table.shape[1] % 2 == 0
        return (self._sum_wide_rows if is_wide else self._sum_narrow_rows)(table, rows)

    def _sum_narrow_rows(self, table: Tensor, rows: list[Tensor]) -> Tensor:
        """A sparse product is several times as fast as gathering them."""
        tf = self._tf
        size = tf.size(rows[0])
        ones = tf.stack([tf.tile(tf.range(size), [len(rows)]), tf.concat(rows, 0)], axis=1)
        return tf.raw_ops.SparseTensorDenseMatMul(
            a_indices=ones,
            a_values=tf.ones([size * len(rows)]),
            a_shape=tf.cast([size, tf.shape(table)[0]], tf.int64),
            b=table,
        )

    def _sum_wide_rows(self, table: Tensor, rows: list[Tensor]) -> Tensor:
        """The gradient's kernel adds one number at a time, so pairs pass as complex numbers."""
        tf, width = self._tf, table.shape[1]

        def gradient(upstream: Tensor) -> Tensor:
            pairs = tf.bitcast(tf.reshape(upstream, (-1, width // 2, 2)), tf.complex64)
            repeated, targets = tf.concat([pairs] * len(rows), 0), tf.concat(rows, 0)
            sums = tf.math.unsorted_segment_sum(repeated, targets, tf.shape(table)[0])
            return tf.reshape(tf.bitcast(sums, tf.float32), (-1, width))

        return tf.custom_gradient(lambda x: (Backend.sum_rows(self, x, rows), gradient))(table)

    def set_rows(self, table: Tensor, rows: Tensor, values: Tensor) -> Tensor:
        """Without XLA, a scatter would copy the table."""
        if self.fixed_shapes:
            return super().set_rows(table, rows, values)
        return self._tf.raw_ops.InplaceUpdate(x=table, i=rows, v=values)


class _Jax(Backend):
    title, extra = "JAX", "gpu-jax"

    def __init__(self) -> None:
        import jax

        self._jax: Any = jax
        self._jit = cache(lambda function: jax.jit(function, static_argnums=2))
        first = jax.devices()[0]
        self.card = first.device_kind if first.platform == "gpu" else None

    def _call(self, function: Function, state: Any, inputs: Any, settings: Hashable) -> Any:
        with self._jax.default_matmul_precision("float32"):
            return self._jax.block_until_ready(self._jit(function)(state, inputs, settings))

    def gradient(self, function: Callable[[Any], Tensor], at: Any) -> Any:
        return self._jax.grad(function)(at)

    def device(self, tensor: Tensor) -> str:
        return str(tensor.device.platform)


_BACKENDS = {"tensorflow": _TensorFlow, "jax": _Jax}
if keras.backend.backend() not in _BACKENDS:
    raise ImportError(f"KERAS_BACKEND must be tensorflow or jax, not {keras.backend.backend()}")
with _quiet(), _memory_errors():  # The search for devices has messages too.
    backend: Backend = _BACKENDS[keras.backend.backend()]()
    keras.ops.convert_to_tensor(0.0)
