"""The layers that `albert` trains on top of its frozen encoder."""

from collections.abc import Sequence

import numpy as np

from alharness import Floats
from alharness_plugins.models.networks.backend import Inputs, Tensor, backend, keras
from alharness_plugins.models.networks.training import Network

ops = keras.ops

POOL = 3


class AlbertHead(Network):
    """The thesis' table 5.3. Positions past a text's end are zero, and are not averaged."""

    def __init__(self, length: int, width: int, n_classes: int) -> None:
        super().__init__()
        self.length, self.width = length, width
        self.conv1 = self._add_convolution(width, filters=64)
        self.pool = keras.layers.MaxPooling1D(POOL)
        self.conv2 = self._add_convolution(64, filters=16)
        self.conv3 = self._add_convolution(16, filters=8)
        self.add_output(8, n_classes)

    def features(self, inputs: Inputs) -> Tensor:
        is_token = inputs["mask"][:, :, None]
        is_text = self.pool(is_token)
        x = (ops.cast(inputs["states"], "float32") - inputs["centre"]) * is_token
        x = self.pool(self.conv1(x) * is_token)
        x = self.conv2(x) * is_text
        x = self.conv3(x) * is_text
        return ops.sum(x, axis=1) / ops.maximum(ops.sum(is_text, axis=1), 1)

    def inputs(self, encoded: Sequence[Floats], centre: Floats) -> Inputs:
        """A batch of texts' token vectors, and then any empty texts that the back end asks for."""
        shape = (backend.room_for(max(len(encoded), 1)), self.length, self.width)
        states, mask = np.zeros(shape, np.float16), np.zeros(shape[:2], np.float32)
        for row, tokens in enumerate(encoded):
            states[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        return {"states": states, "mask": mask, "centre": centre[None, None]}

    def _add_convolution(self, channels: int, filters: int) -> keras.layers.Conv1D:
        layer = keras.layers.Conv1D(filters, 3, padding="same", activation="relu")
        return self.add(layer, None, channels)
