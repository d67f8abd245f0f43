"""The paper's layers: embedding, dropout, fusion, BiLSTM, attention and a dense layer."""

import numpy as np

import alharness
from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.training import Network

ops = keras.ops


class MDANetwork(Network):
    """Inputs come position first, because only a compiled graph's first axis may vary.

    - `tokens`: position × text × view, each a row of `embeddings`;
    - `lengths`: each text's number of positions;
    - `dropout`, only in training: a factor for each number that the embedding layer gives.
    """

    learnt_inputs = ("embeddings",)

    def __init__(
        self, n_views: int, width: int, fusion: str, hidden: int, attention: bool, n_classes: int
    ) -> None:
        super().__init__()
        self.fusion, self.hidden, self.attention = fusion, hidden, attention
        lstm = keras.layers.LSTM(hidden, return_sequences=attention)
        fused_width = n_views * width if fusion == "concat" else width
        self.bilstm = self.add(keras.layers.Bidirectional(lstm), None, fused_width)
        if attention:
            self.score = self.add(keras.layers.Dense(1, use_bias=False), None, 2 * hidden)
        self.add_output(2 * hidden, n_classes)

    def features(self, inputs: Inputs) -> Tensor:
        views = ops.take(inputs["embeddings"], ops.transpose(inputs["tokens"], (1, 0, 2)), axis=0)
        if "dropout" in inputs:
            views *= ops.transpose(inputs["dropout"], (1, 0, 2, 3))
        fuse = concat if self.fusion == "concat" else dot
        sequence, mask = fuse(views, inputs["lengths"])
        states = self.bilstm(sequence, mask=mask)
        return self.attend(states, mask) if self.attention else states

    def attend(self, states: Tensor, mask: Tensor) -> Tensor:
        """The states' mean, weighted by the softmax of w · tanh(state)."""
        scores = self.score(ops.tanh(states))
        shares = ops.softmax(ops.where(mask[:, :, None], scores, -1e9), axis=1)
        return ops.sum(shares * states, axis=1)

    def initial(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        value = super().initial(variable, rng)
        if variable.name == "bias" and variable is not self.output.bias:
            value[self.hidden : 2 * self.hidden] = 1  # The forget gate starts open, as in Keras.
        return value


def concat(views: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """At each position, the views' vectors end to end; and which positions hold text."""
    texts, _, n_views, width = views.shape
    positions = ops.arange(ops.shape(views)[1], dtype="int32")
    return ops.reshape(views, (texts, -1, n_views * width)), positions[None] < lengths[:, None]


def dot(views: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Two views' dot product over the positions: a square matrix, all of whose rows are read."""
    first, second = ops.unstack(views, axis=2)
    product = ops.matmul(ops.transpose(first, (0, 2, 1)), second)
    scale = ops.sqrt(ops.cast(lengths, "float32"))[:, None, None]
    return product / scale, ops.ones(product.shape[:2], "bool")
