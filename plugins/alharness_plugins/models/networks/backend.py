"""Imports Keras quietly, and offers the few operations that differ between TensorFlow and JAX."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeAlias

import alharness
from alharness_plugins.models.networks import backend_choice
from alharness_plugins.models.networks.backend_choice import memory_errors, quiet

Tensor: TypeAlias = Any
Inputs: TypeAlias = dict[str, Tensor]
Function: TypeAlias = Callable[[Any, Any, Any], Any]
"""A function to compile. It takes a state and inputs, which hold arrays, and constant settings."""

_TRITON_SEARCH = "xla_gpu_enable_triton_gemm"
"""XLA's search for faster matrix products, which takes half a minute a shape and saves little."""
_COMPILED_BYTES = 2**29
"""The most that compiled programs take on disk. Those that were used longest ago make room."""

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Take a card's memory as it is needed, so that several workers can share the card.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
if os.environ.get("CUDA_VISIBLE_DEVICES") == "-1":
    os.environ["JAX_PLATFORMS"] = "cpu"

backend_choice.require_backend()
# TensorFlow's first messages come before it reads its log level.
with quiet(), backend_choice.chosen_for_keras():
    import keras

__all__ = ["Inputs", "Tensor", "backend", "keras"]


class Backend:
    """The operations that Keras leaves to its back end. `backend` is this process's instance."""

    title: str
    card: str | None
    """The name of the GPU that it computes on."""

    @property
    def fixed_shapes(self) -> bool:
        """Whether XLA compiles the functions, which it does anew for every shape."""
        return True

    def missing_gpu(self) -> str | None:
        if self.card:
            return None
        advice = (
            f"{self.title} finds no GPU: check the driver with nvidia-smi and, in alharness's "
            "folder, run: pip install '.[gpu]'"
        )
        if os.environ.get("KERAS_BACKEND") == "tensorflow":
            return f"{advice}, which is for JAX, and unset KERAS_BACKEND"
        return advice

    def send(self, array: Any) -> Tensor:
        """Copy an array to the device, where any number of calls can read it."""
        with memory_errors():
            return keras.ops.convert_to_tensor(array)

    def call(self, function: Function, state: Any, inputs: Any, settings: Hashable) -> Any:
        """Run the compiled function to its end. What it returns stays on the device.

        Products are in full float32. With TF32, a card's default, a CPU could not repeat them.
        """
        with memory_errors():
            return self._call(function, state, inputs, settings)

    def _call(self, function: Function, state: Any, inputs: Any, settings: Hashable) -> Any:
        raise NotImplementedError

    def gradient(self, function: Callable[[Any], Tensor], at: Any) -> Any:
        raise NotImplementedError

    def device(self, tensor: Tensor) -> str:
        """Return where a result was computed: `cpu` or `gpu`."""
        raise NotImplementedError

    def sum_rows(self, table: Tensor, rows: list[Tensor]) -> Tensor:
        """Return `table[rows[0]] + table[rows[1]] + ...`."""
        first, *others = [keras.ops.take(table, each, axis=0) for each in rows]
        return sum(others, first)

    def set_rows(self, table: Tensor, rows: Tensor, values: Tensor) -> Tensor:
        """Return the table after `table[rows] = values`. The old table may not be used again."""
        return keras.ops.scatter_update(table, rows[:, None], values)


class _TensorFlow(Backend):
    title = "TensorFlow"

    def __init__(self) -> None:
        import tensorflow as tf

        self._tf = tf
        self._bind = cache(self._bound)
        self.card = backend_choice.tensorflow_card()
        if self.card:
            os.environ.pop("NPROC", None)  # With a card, XLA's threads only compile.
            # TensorFlow takes no options for one function. Of two equal flags, the user's wins.
            flags = os.environ.get("XLA_FLAGS", "")
            os.environ["XLA_FLAGS"] = f"--{_TRITON_SEARCH}=false {flags}"

    @property
    def fixed_shapes(self) -> bool:
        """Use XLA only on a GPU. On a CPU, one plain graph for all lengths is faster."""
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
        """Turn off TF32, and fused products, whose code a CPU generates anew for every length."""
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
        """Sum rows by a sparse product, which is several times as fast as gathering them."""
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
        """Sum rows, with a gradient that adds two numbers at a time as one complex number."""
        tf, width = self._tf, table.shape[1]

        def gradient(upstream: Tensor) -> Tensor:
            pairs = tf.bitcast(tf.reshape(upstream, (-1, width // 2, 2)), tf.complex64)
            repeated, targets = tf.concat([pairs] * len(rows), 0), tf.concat(rows, 0)
            sums = tf.math.unsorted_segment_sum(repeated, targets, tf.shape(table)[0])
            return tf.reshape(tf.bitcast(sums, tf.float32), (-1, width))

        return tf.custom_gradient(lambda x: (Backend.sum_rows(self, x, rows), gradient))(table)

    def set_rows(self, table: Tensor, rows: Tensor, values: Tensor) -> Tensor:
        """Update the table in place. Without XLA, a scatter would copy it."""
        if self.fixed_shapes:
            return super().set_rows(table, rows, values)
        return self._tf.raw_ops.InplaceUpdate(x=table, i=rows, v=values)


class _Jax(Backend):
    title = "JAX"

    def __init__(self) -> None:
        import jax

        self._jax: Any = jax
        first = jax.devices()[0]
        self.card = first.device_kind if first.platform == "gpu" else None
        options = {_TRITON_SEARCH: False} if self.card else None
        self._jit = cache(partial(jax.jit, static_argnums=2, compiler_options=options))
        if self.card and not self._jax.config.jax_compilation_cache_dir:
            self._share_compiled_programs()

    def _share_compiled_programs(self) -> None:
        """Keep programs on disk, for the other workers and for later commands."""
        update = self._jax.config.update
        update("jax_compilation_cache_dir", str(alharness.cache.directory() / "compiled"))
        # Only with a limit does JAX lock the folder, so that no worker reads half a file.
        update("jax_compilation_cache_max_size", _COMPILED_BYTES)
        # XLA's own files there would be neither locked nor limited.
        update("jax_persistent_cache_enable_xla_caches", "none")
        update("jax_persistent_cache_min_compile_time_secs", 0)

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
with quiet(), memory_errors():  # The search for devices has messages too.
    backend: Backend = _BACKENDS[keras.backend.backend()]()
    keras.ops.convert_to_tensor(0.0)
