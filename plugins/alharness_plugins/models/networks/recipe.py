"""How a network over words starts, and how fast it learns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    rate: float
    embedding_rate: float
    embedding_scale: float = 0.005
    """Embeddings start uniform within this distance of zero."""
    bag_of_words: bool = True
    """Whether the layers start as a sum over words, or as Keras would draw them."""
    decay: bool = False
    """Whether both rates fall to zero in a straight line over the fit."""


KERAS_DEFAULTS = Recipe(rate=0.001, embedding_rate=0.001, embedding_scale=0.05, bag_of_words=False)
