"""Keras' layers, computed over packed texts. Each output is zero between the texts."""

from __future__ import annotations

from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.packing import CELL
from alharness_plugins.models.networks.vocabulary import PADDING

ops = keras.ops

SHUT = -1e30
"""Added before a ReLU, it makes the output zero."""


def is_word(batch: Inputs) -> Tensor:
    """A column with a 1 for each position that holds a word, and a 0 for padding."""
    return ops.cast(ops.not_equal(batch["words"], PADDING), "float32")[:, None]


def shift(x: Tensor, offset: int, size: int) -> Tensor:
    """What one offset of a kernel sees at each position. What wraps around is padding."""
    distance = (size - 1) // 2 - offset
    return ops.roll(x, distance, axis=0) if distance else x


def convolve(layer: keras.layers.Conv1D, x: Tensor, mask: Tensor) -> Tensor:
    return layer.activation(ops.add(_sums(layer, x), layer.bias)) * mask


def convolve_and_pool(layer: keras.layers.Conv1D, x: Tensor, mask: Tensor) -> Tensor:
    """Each cell's maximum. The bias and the ReLU keep the order, so they can wait for it."""
    sums = _sums(layer, x) + SHUT * (1 - mask)
    highest = ops.max(ops.reshape(sums, (-1, CELL, layer.filters)), axis=1)
    return layer.activation(ops.add(highest, layer.bias))


def _sums(layer: keras.layers.Conv1D, x: Tensor) -> Tensor:
    """By matrix products, which a CPU does faster than a convolution."""
    matrices = ops.unstack(ops.convert_to_tensor(layer.kernel))
    first, *others = [shift(ops.matmul(x, m), at, len(matrices)) for at, m in enumerate(matrices)]
    return sum(others, first)


def average(x: Tensor, batch: Inputs) -> Tensor:
    """The mean over each text's own cells."""
    cells = ops.maximum((batch["lengths"] + CELL - 1) // CELL, 1)
    sums = ops.segment_sum(x, batch["owners"], ops.shape(cells)[0])
    return sums / ops.cast(cells, "float32")[:, None]


def last_state(layer: keras.layers.LSTM, x: Tensor) -> Tensor:
    """The output for x (time × text × feature), whose last features may be left out as zero.

    All time steps share one product with the kernel, which is most of the work.
    """
    cell, steps, read = layer.cell, x.shape[0], ops.shape(x)[2]
    kernel = ops.convert_to_tensor(cell.kernel)[:read]
    sums = ops.add(ops.matmul(ops.reshape(x, (-1, read)), kernel), cell.bias)
    state, memory = None, 0
    for z in ops.split(sums, steps):
        if state is not None:
            z += ops.matmul(state, cell.recurrent_kernel)
        enter, keep, news, show = ops.split(z, 4, axis=1)
        memory = ops.sigmoid(keep) * memory + ops.sigmoid(enter) * ops.tanh(news)
        state = ops.sigmoid(show) * ops.tanh(memory)
    return state
