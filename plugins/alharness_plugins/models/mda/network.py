"""The paper's layers: embedding, dropout, fusion, BiLSTM, attention and a dense layer."""

import numpy as np

import alharness
from alharness_plugins.models.mda.lexicon import UNKNOWN
from alharness_plugins.models.networks.backend import Inputs, Tensor, keras
from alharness_plugins.models.networks.network import Network
from alharness_plugins.models.networks.schedule import BATCH_SIZE
from alharness_plugins.models.networks.shapes import Capacity

ops = keras.ops

DROPOUT_MASKS = 8191
_MASKS_PER_STEP = 5063  # By the golden ratio, so that steps start far apart among the masks.


class MDANetwork(Network):
    """The network. A batch holds `words` (text × position × view), `lengths` and any `masks`."""

    def __init__(
        self, n_views: int, width: int, fusion: str, hidden: int, attention: bool, n_classes: int
    ) -> None:
        super().__init__()
        self.embedded = (n_views, width)
        self.fusion, self.hidden, self.attention = fusion, hidden, attention
        fused_width = n_views * width if fusion == "concat" else width
        self.forward = self._add_lstm(fused_width, go_backwards=False)
        self.backward = self._add_lstm(fused_width, go_backwards=True)
        if attention:
            self.score = self.add(keras.layers.Dense(1, use_bias=False), None, 2 * hidden)
        self.add_output(2 * hidden, n_classes)

    def batch(self, data: Inputs, rows: Tensor, capacity: Capacity) -> Inputs:
        starts, lengths = (ops.take(data[name], rows, axis=0) for name in ("starts", "lengths"))
        places = ops.arange(capacity.positions or ops.max(lengths), dtype="int32")[None]
        inside = places < lengths[:, None]
        cells = ops.take(data["cells"], ops.where(inside, starts[:, None] + places, 0), axis=0)
        words = ops.where(inside[:, :, None], cells, UNKNOWN)
        masks = {"masks": data["masks"]} if "masks" in data else {}
        return {"words": words, "lengths": ops.maximum(lengths, 1)} | masks

    def features(self, batch: Inputs) -> Tensor:
        views = ops.take(batch["vectors"], batch["places"], axis=0)
        if "masks" in batch:
            views *= _dropout(batch["masks"], batch["step"], ops.shape(views)[1])
        fuse = concat if self.fusion == "concat" else dot
        sequence, mask = fuse(views, batch["lengths"])
        forward, backward = self.forward(sequence, mask=mask), self.backward(sequence, mask=mask)
        if not self.attention:
            return ops.concatenate([forward, backward], axis=-1)
        return self.attend(ops.concatenate([forward, ops.flip(backward, axis=1)], axis=-1), mask)

    def attend(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return the states' mean, weighted by the softmax of w · tanh(state)."""
        scores = self.score(ops.tanh(states))
        shares = ops.softmax(ops.where(mask[:, :, None], scores, -1e9), axis=1)
        return ops.sum(shares * states, axis=1)

    def initial(self, variable: keras.Variable, rng: np.random.Generator) -> alharness.Floats:
        value = super().initial(variable, rng)
        if variable.name == "bias" and variable is not self.output.bias:
            value[self.hidden : 2 * self.hidden] = 1  # The forget gate starts open, as in Keras.
        return value

    def _add_lstm(self, width: int, *, go_backwards: bool) -> keras.layers.LSTM:
        lstm = keras.layers.LSTM(
            self.hidden,
            return_sequences=self.attention,
            go_backwards=go_backwards,
            use_cudnn=False,  # XLA cannot compile it.
        )
        lstm.supports_masking = True  # It does, yet Keras 3.16 would warn that it does not.
        return self.add(lstm, None, width)


def _dropout(masks: Tensor, step: Tensor, length: Tensor) -> Tensor:
    """Pick a step's dropout masks, so that they do not depend on how far the batch is padded."""
    texts, places = ops.arange(BATCH_SIZE, dtype="int32"), ops.arange(length, dtype="int32")
    first = step % DROPOUT_MASKS * _MASKS_PER_STEP
    rows = first + texts[:, None] + BATCH_SIZE * places[None]
    return ops.take(masks, rows % DROPOUT_MASKS, axis=0)


def concat(views: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Join the views' vectors at each position. Also return which positions hold text."""
    texts, _, n_views, width = views.shape
    positions = ops.arange(ops.shape(views)[1], dtype="int32")
    return ops.reshape(views, (texts, -1, n_views * width)), positions[None] < lengths[:, None]


def dot(views: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Multiply two views over the positions, into a square matrix whose rows the BiLSTM reads.

    A dot product at each position would leave the BiLSTM one number to read.
    """
    first, second = ops.unstack(views, axis=2)
    product = ops.matmul(ops.transpose(first, (0, 2, 1)), second)
    scale = ops.sqrt(ops.cast(lengths, "float32"))[:, None, None]
    return product / scale, ops.ones(product.shape[:2], "bool")
