"""Anchored active learning."""

from dataclasses import replace

import numpy as np

import alharness
from alharness import Examples, Floats, Integers, Query
from alharness_plugins.samplers.clustering import kmeans_seeds
from alharness_plugins.samplers.geometry import nearest, unit
from alharness_plugins.samplers.ranking import fill_at_random, largest, sample_positions


class AnchorAL:
    """Let another sampler pick among the neighbours of a few labelled texts of each class.

    Lesci and Vlachos 2024, "AnchorAL: Computationally Efficient Active Learning for Large and
    Imbalanced Datasets". `space` is `vectors`, `embeddings` or a pretrained model, as `sentence`.
    """

    version = 1

    def __init__(
        self,
        sampler: str = "margin",
        anchors: int = 10,
        neighbours: int = 50,
        subpool: int = 10_000,
        space: str = "vectors",
    ) -> None:
        for name, value in (("anchors", anchors), ("neighbours", neighbours), ("subpool", subpool)):
            if value < 1:
                raise ValueError(f"{name} must be at least 1")
        self.sampler = sampler
        self.anchors = anchors
        self.neighbours = neighbours
        self.subpool = subpool
        self.space = space
        self._sampler = alharness.make("sampler", sampler.replace(";", ","))
        if space not in ("vectors", "embeddings") and not _embeds_before_fit(space):
            raise ValueError("space must be vectors, embeddings or a pretrained model")

    def select(self, query: Query) -> Integers:
        if len(query.labelled):
            found = self._near_anchors(query)
        else:
            found = sample_positions(self.subpool, len(query.pool), query.rng)
        subpool = np.sort(fill_at_random(found, query.n, len(query.pool), query.rng))
        picks = self._sampler.select(replace(query, pool=query.pool.take(subpool)))
        return subpool[np.asarray(picks)]

    def _near_anchors(self, query: Query) -> Integers:
        """Draw anchors from each class, and return the pool texts that are most like them."""
        labelled, pool = self._points(query.labelled), self._points(query.pool)
        classes = (labelled[query.labels == label] for label in np.unique(query.labels))
        anchors = np.vstack(
            [own[kmeans_seeds(own, min(self.anchors, len(own)), query.rng)] for own in classes]
        )
        neighbours, cosines = nearest(anchors, pool, min(self.neighbours, len(pool)))
        found, which, times = np.unique(neighbours.ravel(), return_inverse=True, return_counts=True)
        scores = np.bincount(which, cosines.ravel()) / times
        return found[largest(scores, min(self.subpool, len(found)))]

    def _points(self, examples: Examples) -> Floats:
        if self.space in ("vectors", "embeddings"):
            return unit(getattr(examples, self.space))
        return unit(alharness.make("model", self.space).embed(examples.texts))


def _embeds_before_fit(model: str) -> bool:
    return bool(getattr(alharness.make("model", model), "embeds_before_fit", False))
