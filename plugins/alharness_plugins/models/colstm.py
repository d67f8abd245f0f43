"""The convolutional LSTM."""

from __future__ import annotations

from typing import TYPE_CHECKING

from alharness_plugins.models.networks.model import WordModel
from alharness_plugins.models.networks.recipe import Recipe

if TYPE_CHECKING:
    from alharness_plugins.models.networks.training import Graph


class CoLSTM(WordModel):
    """Three convolutions side by side, then an LSTM, from scratch.

    Aarts (2025), chapter 5.
    """

    recipe = Recipe(rate=0.001, embedding_rate=0.02, decay=True)

    def graph(self, n_classes: int) -> Graph:
        from alharness_plugins.models.networks.graphs import CoLSTMNetwork
        from alharness_plugins.models.networks.training import graph_of

        return graph_of(CoLSTMNetwork, n_classes, self.max_tokens)
