"""The stacked one-dimensional CNN."""

from __future__ import annotations

from typing import TYPE_CHECKING

from alharness_plugins.models.networks.plugin import WordModel
from alharness_plugins.models.networks.schedule import Rates, Recipe

if TYPE_CHECKING:
    from alharness_plugins.models.networks.graphs import WordNetwork


class CNN(WordModel):
    """Four stacked convolutions over word embeddings, from scratch.

    Aarts (2025), chapter 5.

    The layers have the thesis' numbers of parameters, which give the last convolution a kernel of 2
    where its text says 3. It names no activation, so that is ReLU.
    """

    version = 2
    recipe = Recipe(Rates(layers=0.0002, embeddings=0.06))

    def network(self, n_classes: int) -> WordNetwork:
        from alharness_plugins.models.networks.graphs import CNNNetwork
        from alharness_plugins.models.networks.network import network_of

        return network_of(CNNNetwork, n_classes)
