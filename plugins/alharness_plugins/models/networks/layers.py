"""Keras' layers, computed over packed texts. Each output is zero between the texts."""

from __future__ import annotations

from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.packing import CELL
from alharness_plugins.models.networks.vocabulary import PADDING

ops = keras.ops

RELU_OFF = -1e30
"""Added before a ReLU, it makes the output zero."""


def is_word(batch: Inputs) -> Tensor:
    """Return a column with a 1 for each position that holds a word, and a 0 for padding."""
    return ops.cast(ops.not_equal(batch["words"], PADDING), "float32")[:, None]


def shift(x: Tensor, offset: int, size: int) -> Tensor:
    """Return what one offset of a kernel sees at each position. Only padding wraps around."""
    distance = (size - 1) // 2 - offset
    return ops.roll(x, distance, axis=0) if distance else x


def convolve(layer: keras.layers.Conv1D, x: Tensor, mask: Tensor) -> Tensor:
    return layer.activation(ops.add(_sums(layer, x), layer.bias)) * mask


def convolve_and_pool(layer: keras.layers.Conv1D, x: Tensor, mask: Tensor) -> Tensor:
    """Convolve, and take each cell's maximum. The bias and ReLU are cheaper applied after it."""
    sums = _sums(layer, x) + RELU_OFF * (1 - mask)
    highest = ops.max(ops.reshape(sums, (-1, CELL, layer.filters)), axis=1)
    return layer.activation(ops.add(highest, layer.bias))


def _sums(layer: keras.layers.Conv1D, x: Tensor) -> Tensor:
    """Convolve without bias, by matrix products, which a CPU does faster than a convolution."""
    matrices = ops.unstack(ops.convert_to_tensor(layer.kernel))
    first, *others = [shift(ops.matmul(x, m), at, len(matrices)) for at, m in enumerate(matrices)]
    return sum(others, first)


def average(x: Tensor, batch: Inputs) -> Tensor:
    """Return the mean over each text's own cells."""
    cells = ops.maximum((batch["lengths"] + CELL - 1) // CELL, 1)
    sums = ops.segment_sum(x, batch["owners"], ops.shape(cells)[0])
    return sums / ops.cast(cells, "float32")[:, None]


def last_state(layer: keras.layers.LSTM, x: Tensor) -> Tensor:
    """Run an LSTM over x (time × text × feature), and return its last output.

    Trailing features that are zero may be left out of x.

    All time steps share one product with the kernel, which is most of the work.
    """
    cell, steps, read = layer.cell, x.shape[0], ops.shape(x)[2]
    kernel = ops.convert_to_tensor(cell.kernel)[:read]
    sums = ops.add(ops.matmul(ops.reshape(x, (-1, read)), kernel), cell.bias)
    state, memory = None, 0
    for z in ops.split(sums, steps):
        if state is not None:
            z += ops.matmul(state, cell.recurrent_kernel)
        input_gate, forget_gate, candidate, output_gate = ops.split(z, 4, axis=1)
        memory = ops.sigmoid(forget_gate) * memory + ops.sigmoid(input_gate) * ops.tanh(candidate)
        state = ops.sigmoid(output_gate) * ops.tanh(memory)
    return state
