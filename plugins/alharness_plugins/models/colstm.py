"""The convolutional LSTM."""

from __future__ import annotations

from typing import TYPE_CHECKING

from alharness_plugins.models.networks.plugin import WordModel
from alharness_plugins.models.networks.schedule import Rates, Recipe

if TYPE_CHECKING:
    from alharness_plugins.models.networks.graphs import WordNetwork


class CoLSTM(WordModel):
    """Three convolutions side by side, then an LSTM, from scratch.

    Aarts (2025), chapter 5.

    The layers have the thesis' numbers of parameters. By those, the LSTM has a feature for each
    position, so `max_tokens` also sets the size of that layer.
    """

    version = 2
    recipe = Recipe(Rates(layers=0.001, embeddings=0.02, decay=True))

    def network(self, n_classes: int) -> WordNetwork:
        from alharness_plugins.models.networks.graphs import CoLSTMNetwork
        from alharness_plugins.models.networks.network import network_of

        return network_of(CoLSTMNetwork, n_classes, self.max_tokens)
