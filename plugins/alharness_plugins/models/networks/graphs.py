"""The layers of `cnn` and `colstm`, run over packed texts."""

from __future__ import annotations

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.embedding import WIDTH
from alharness_plugins.models.networks.initial import centred, mirrored, orthogonal
from alharness_plugins.models.networks.packing import CELL
from alharness_plugins.models.networks.training import Network
from alharness_plugins.models.networks.vocabulary import PADDING

ops = keras.ops

# Each fit draws its own weights, and JAX would compile a draw for every shape.
_UNDRAWN = {"kernel_initializer": "zeros"}
_FORGET_GATE, _CELL_INPUT = slice(100, 200), slice(200, 300)  # Columns of Keras' LSTM weights.


class WordNetwork(Network):
    """A network that starts with a convolution over word embeddings.

    That convolution is linear in each word's embedding. So each distinct word is multiplied by the
    kernel once, and a position only adds up what the words in its window contribute.
    """

    learnt_inputs = ("embeddings",)

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """The first convolution's kernel (offset × embedding × filter) and bias."""
        raise NotImplementedError

    def later_layers(self, x: Tensor, inputs: Inputs) -> Tensor:
        """The features of each text, from the first convolution's output at each position."""
        raise NotImplementedError

    def bag_of_words(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        """First values with which the network only adds up words, whatever their order.

        A few hundred labels can teach no more than that, and with more it grows out of it.
        """
        raise NotImplementedError

    def project(self, inputs: Inputs) -> Tensor:
        """What each word contributes: word × offset × filter."""
        kernel, _ = self.first_layer()
        size, _, filters = kernel.shape
        matrix = ops.concatenate(ops.unstack(ops.convert_to_tensor(kernel)), axis=1)
        return ops.reshape(ops.matmul(inputs["embeddings"], matrix), (-1, size, filters))

    def features(self, inputs: Inputs) -> Tensor:
        # A prediction projects the whole vocabulary once, for all of its chunks.
        projected = inputs["projected"] if "projected" in inputs else self.project(inputs)
        _, size, filters = projected.shape
        rows = ops.reshape(projected, (-1, filters))
        places = [_shift(inputs["words"] * size + offset, offset, size) for offset in range(size)]
        x = _total([ops.take(rows, place, axis=0) for place in places])
        _, bias = self.first_layer()
        return self.later_layers(ops.relu(ops.add(x, bias)), inputs)

    def add_convolution(self, channels: int, filters: int, size: int) -> keras.layers.Conv1D:
        layer = keras.layers.Conv1D(filters, size, padding="same", activation="relu", **_UNDRAWN)
        return self.add(layer, None, channels)


class CNNNetwork(WordNetwork):
    """The thesis' table 5.1. Each layer's output is zeroed between texts."""

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.conv1 = self.add_convolution(WIDTH, filters=64, size=3)
        self.conv2 = self.add_convolution(64, filters=32, size=3)
        self.conv3 = self.add_convolution(32, filters=16, size=3)
        self.conv4 = self.add_convolution(16, filters=8, size=2)
        self.add_output(8, n_classes)

    def first_layer(self) -> tuple[Tensor, Tensor]:
        return self.conv1.kernel, self.conv1.bias

    def later_layers(self, x: Tensor, inputs: Inputs) -> Tensor:
        is_word = ops.cast(ops.not_equal(inputs["words"], PADDING), "float32")[:, None]
        is_text = is_word[::CELL]
        x = _convolve(self.conv2, x * is_word) * is_word
        x = ops.max(ops.reshape(x, (-1, CELL, 32)), axis=1)
        x = _convolve(self.conv3, x) * is_text
        x = _convolve(self.conv4, x) * is_text
        cells = ops.maximum((inputs["lengths"] + CELL - 1) // CELL, 1)
        sums = ops.segment_sum(x, inputs["owners"], ops.shape(cells)[0])
        return sums / ops.cast(cells, "float32")[:, None]

    def bag_of_words(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        if variable.name == "bias":
            return self.initial(variable, rng)
        if variable is self.output.kernel:
            return mirrored(orthogonal(4, variable.shape[1], rng), axis=0)
        size, channels, filters = variable.shape
        if variable is self.conv1.kernel:
            half = orthogonal(channels, filters // 2, rng)
        else:
            half = mirrored(orthogonal(channels // 2, filters // 2, rng), axis=0)
        return centred(mirrored(half, axis=1), size)


class CoLSTMNetwork(WordNetwork):
    """The thesis' table 5.2. The LSTM reads 3 time steps, with a feature for each position."""

    def __init__(self, n_classes: int, max_tokens: int) -> None:
        super().__init__()
        self.max_tokens = max_tokens
        self.convs = [self.add_convolution(WIDTH, filters=5, size=size) for size in (3, 5, 7)]
        lstm = keras.layers.LSTM(100, unroll=True, recurrent_initializer="zeros", **_UNDRAWN)
        self.lstm = self.add(lstm, 3, max_tokens)
        self.dense = self.add(keras.layers.Dense(100, activation="relu", **_UNDRAWN), 100)
        self.add_output(100, n_classes)

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """The three convolutions as one, with the narrow kernels widened by zeros."""
        margins = [(7 - conv.kernel_size[0]) // 2 for conv in self.convs]
        kernels = [
            ops.pad(conv.kernel, [(margin, margin), (0, 0), (0, 0)])
            for conv, margin in zip(self.convs, margins, strict=True)
        ]
        return ops.concatenate(kernels, -1), ops.concatenate([conv.bias for conv in self.convs])

    def later_layers(self, x: Tensor, inputs: Inputs) -> Tensor:
        # The mean of each convolution's five filters.
        means = ops.matmul(x, np.repeat(np.eye(3, dtype=np.float32), 5, axis=0) / 5)
        # Each text's positions, with a row of zeros for those past its end.
        means = ops.pad(means, [(1, 0), (0, 0)])
        places = ops.arange(self.max_tokens, dtype="int32")[None]
        inside = places < inputs["lengths"][:, None]
        rows = ops.where(inside, 1 + inputs["starts"][:, None] + places, 0)
        stack = ops.transpose(ops.take(means, rows, axis=0), (0, 2, 1))
        return self.dense(self.lstm(stack))

    def initial(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        value = super().initial(variable, rng)
        if variable is self.lstm.cell.bias:
            value[_FORGET_GATE] = 1
        return value

    def bag_of_words(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        if any(variable is conv.kernel for conv in self.convs):
            size, channels, filters = variable.shape
            return centred(orthogonal(channels, filters, rng), size)
        value = self.initial(variable, rng)
        if variable is self.lstm.cell.kernel:
            # A row is a position in the text. All feed the cell alike, and none a gate.
            cell_input = value[0, _CELL_INPUT].copy()
            value[:] = 0
            value[:, _CELL_INPUT] = cell_input
        elif variable is self.lstm.cell.bias:
            # Memories from short to long let the units tell the three time steps apart.
            value[_FORGET_GATE] = np.linspace(-4, 4, 100)
        elif variable is self.dense.kernel or variable is self.output.kernel:
            value *= 4  # The LSTM's outputs start small.
        return value


def _shift(x: Tensor, offset: int, size: int) -> Tensor:
    """What one offset of a kernel sees at each position. What wraps around is padding."""
    distance = (size - 1) // 2 - offset
    return ops.roll(x, distance, axis=0) if distance else x


def _convolve(layer: keras.layers.Conv1D, x: Tensor) -> Tensor:
    """The layer's output by matrix products, which a CPU does faster than a convolution."""
    matrices = ops.unstack(ops.convert_to_tensor(layer.kernel))
    terms = [_shift(ops.matmul(x, m), offset, len(matrices)) for offset, m in enumerate(matrices)]
    return layer.activation(ops.add(_total(terms), layer.bias))


def _total(terms: list[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])
