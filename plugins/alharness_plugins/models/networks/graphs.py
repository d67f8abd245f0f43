"""The layers of `cnn` and `colstm`, run over packed texts."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

import alharness
from alharness_plugins.models.networks import layers
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend, keras
from alharness_plugins.models.networks.network import Network, centred, mirrored, orthogonal
from alharness_plugins.models.networks.packing import CELL, pack
from alharness_plugins.models.networks.shapes import Capacity

ops = keras.ops

WIDTH = 300
_FORGET_GATE, _CELL_INPUT = slice(100, 200), slice(200, 300)  # Columns of Keras' LSTM weights.


class WordNetwork(Network):
    """A network that starts with a convolution over word embeddings.

    That convolution is linear in each word's embedding. So each distinct word is multiplied by the
    kernel once, and a position only adds up what the words in its window contribute.
    """

    window: ClassVar[int]
    """The size of the first convolution's kernel."""

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """Return the first convolution's kernel (offset × embedding × filter) and bias."""
        raise NotImplementedError

    def later_layers(self, x: Tensor, batch: Inputs) -> Tensor:
        """Return each text's features, from the first convolution's output at each position."""
        raise NotImplementedError

    def bag_of_words(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        """Draw initial weights with which the network adds up words, whatever their order.

        A few hundred labels can teach no more than that, and with more it grows out of it.
        """
        raise NotImplementedError

    def batch(self, data: Inputs, rows: Tensor, capacity: Capacity) -> Inputs:
        return pack(data, rows, capacity.cells)

    def project(self, embeddings: Tensor) -> Tensor:
        """Return what each word adds to the first convolution, in a row for each kernel offset.

        The middle row includes the bias. For padding, which is word 0, it turns the ReLU off.
        """
        kernel, bias = self.first_layer()
        size, _, filters = kernel.shape
        matrix = ops.concatenate(ops.unstack(ops.convert_to_tensor(kernel)), axis=1)
        biases = ops.pad(bias, [(size // 2 * filters, size // 2 * filters)])
        rows = ops.reshape(ops.add(ops.matmul(embeddings, matrix), biases), (-1, filters))
        is_padding = ops.equal(ops.arange(ops.shape(rows)[0], dtype="int32"), size // 2)
        return rows + layers.RELU_OFF * ops.cast(is_padding, "float32")[:, None]

    def features(self, batch: Inputs) -> Tensor:
        size = self.window
        rows = [layers.shift(batch["places"] * size + at, at, size) for at in range(size)]
        return self.later_layers(ops.relu(backend.sum_rows(batch["vectors"], rows)), batch)


class CNNNetwork(WordNetwork):
    """The layers of table 5.1 in Aarts 2025."""

    window = 3

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.conv1 = self.add_convolution(WIDTH, filters=64, size=3)
        self.conv2 = self.add_convolution(64, filters=32, size=3)
        self.conv3 = self.add_convolution(32, filters=16, size=3)
        self.conv4 = self.add_convolution(16, filters=8, size=2)
        self.add_output(8, n_classes)

    def first_layer(self) -> tuple[Tensor, Tensor]:
        return self.conv1.kernel, self.conv1.bias

    def later_layers(self, x: Tensor, batch: Inputs) -> Tensor:
        is_word = layers.is_word(batch)
        is_text = is_word[::CELL]
        x = layers.convolve_and_pool(self.conv2, x, is_word)
        x = layers.convolve(self.conv3, x, is_text)
        return layers.average(layers.convolve(self.conv4, x, is_text), batch)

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
    """The layers of table 5.2 in Aarts 2025.

    The LSTM reads 3 time steps, with a feature for each position in the text.
    """

    window = 7

    def __init__(self, n_classes: int, max_tokens: int) -> None:
        super().__init__()
        self.max_tokens = max_tokens
        self.convs = [self.add_convolution(WIDTH, filters=5, size=size) for size in (3, 5, 7)]
        self.lstm = self.add(keras.layers.LSTM(100), 3, max_tokens)
        self.dense = self.add(keras.layers.Dense(100, activation="relu"), 100)
        self.add_output(100, n_classes)

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """Merge the three convolutions into one, by widening the narrow kernels with zeros."""
        margins = [(self.window - conv.kernel_size[0]) // 2 for conv in self.convs]
        kernels = [
            ops.pad(conv.kernel, [(margin, margin), (0, 0), (0, 0)])
            for conv, margin in zip(self.convs, margins, strict=True)
        ]
        return ops.concatenate(kernels, -1), ops.concatenate([conv.bias for conv in self.convs])

    def later_layers(self, x: Tensor, batch: Inputs) -> Tensor:
        # The mean of each convolution's five filters.
        means = ops.matmul(x, np.repeat(np.eye(3, dtype=np.float32), 5, axis=0) / 5)
        # Each text's positions, with a row of zeros for those past its end.
        means = ops.pad(means, [(1, 0), (0, 0)])
        lengths = batch["lengths"]
        read = self.max_tokens if backend.fixed_shapes else ops.maximum(ops.max(lengths), 1)
        places = ops.arange(read, dtype="int32")[None]
        rows = ops.where(places < lengths[:, None], 1 + batch["starts"][:, None] + places, 0)
        stack = ops.transpose(ops.take(means, rows, axis=0), (2, 0, 1))
        return self.dense(layers.last_state(self.lstm, stack))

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
