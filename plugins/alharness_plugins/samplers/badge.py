"""Batch active learning by diverse gradient embeddings."""

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.clustering import kmeans_plus_plus
from alharness_plugins.samplers.geometry import squared_lengths


class Badge:
    """Pick texts whose loss gradients are large and varied.

    Ash et al. 2020, "Deep Batch Active Learning by Diverse, Uncertain Gradient Lower Bounds".
    """

    version = 1

    def select(self, query: Query) -> Integers:
        # With the predicted class as its label, a text's last-layer gradient is error ⊗ embedding.
        embeddings = np.asarray(query.pool.embeddings, np.float32)
        errors = np.array(query.pool.probabilities, np.float64)
        errors[np.arange(len(errors)), errors.argmax(axis=1)] -= 1

        # ⟨a ⊗ x, b ⊗ y⟩ = ⟨a, b⟩ ⟨x, y⟩, so no gradient is ever formed.
        def products(texts: Integers | slice, picks: Integers) -> Floats:
            return (errors[picks] @ errors[texts].T) * (embeddings[picks] @ embeddings[texts].T)

        lengths = squared_lengths(errors) * squared_lengths(embeddings)
        # A random first pick could be a text that the model is sure of.
        return kmeans_plus_plus(
            query.n, products, lengths=lengths, first=int(lengths.argmax()), rng=query.rng
        )
