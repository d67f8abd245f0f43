"""The stacked one-dimensional CNN."""

from __future__ import annotations

from typing import TYPE_CHECKING

from alharness_plugins.models.networks.model import WordModel
from alharness_plugins.models.networks.recipe import Recipe

if TYPE_CHECKING:
    from alharness_plugins.models.networks.training import Graph


class CNN(WordModel):
    """Four stacked convolutions over word embeddings, from scratch.

    Aarts (2025), chapter 5.
    """

    recipe = Recipe(rate=0.0002, embedding_rate=0.06)

    def graph(self, n_classes: int) -> Graph:
        from alharness_plugins.models.networks.graphs import CNNNetwork
        from alharness_plugins.models.networks.training import graph_of

        return graph_of(CNNNetwork, n_classes)
