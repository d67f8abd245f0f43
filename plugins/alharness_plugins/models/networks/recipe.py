"""How a network starts, and how fast it learns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rates:
    layers: float
    embeddings: float = 0
    decay: bool = False
    """Whether both fall to zero in a straight line over the fit."""


@dataclass(frozen=True)
class Recipe:
    """For a network that learns its word embeddings from scratch.

    They start small and learn much faster than the layers: at first, there is little to learn but
    what each word means.
    """

    rates: Rates
    embedding_scale: float = 0.005
    """Embeddings start uniform within this distance of zero."""
    bag_of_words: bool = True
    """Whether the layers start as a sum over words, or as Keras would draw them."""


KERAS_DEFAULTS = Recipe(Rates(0.001, 0.001), embedding_scale=0.05, bag_of_words=False)
