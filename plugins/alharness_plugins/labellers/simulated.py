"""Labellers that imitate a person, starting from the data set's own labels."""

from typing import Literal

import numpy as np

import alharness
from alharness import Integers, LabelRequest


class Truth:
    """Answer with the data set's own label."""

    version = 1
    simulates = True

    def label(self, request: LabelRequest) -> Integers:
        assert request.truth is not None
        return request.truth


class Nobody:
    """Abstain on every text. As the assistant, it stands for having none."""

    version = 1
    simulates = True

    def label(self, request: LabelRequest) -> list[None]:
        return [None] * len(request.texts)


class Noisy:
    """Answer with a wrong class for a share of the texts.

    `rate` is that share. The wrong class is `any` other one, or the most `similar` one: that whose
    texts use the true class's words most.
    """

    version = 1
    simulates = True

    def __init__(self, rate: float = 0.2, kind: Literal["any", "similar"] = "any") -> None:
        if not 0 <= rate <= 1:
            raise ValueError("rate must be from 0 to 1")
        self.rate = rate
        self.kind = kind

    def label(self, request: LabelRequest) -> Integers:
        truth, classes = request.truth, len(request.classes)
        assert truth is not None
        is_wrong = request.random() < self.rate
        if self.kind == "similar":
            wrong = _most_similar_classes(request.texts, truth, classes)[truth]
        else:
            wrong = (truth + 1 + (request.random() * (classes - 1)).astype(int)) % classes
        return np.where(is_wrong, wrong, truth)


def _most_similar_classes(texts: list[str], labels: Integers, classes: int) -> Integers:
    """For each class, the other whose mean TF-IDF row has the largest cosine with its own."""
    from scipy.sparse import csr_array

    members = csr_array((np.ones(len(texts)), (labels, range(len(texts)))), (classes, len(texts)))
    sums = members @ alharness.text.TfIdf().fit_transform(texts)
    products = (sums @ sums.T).toarray()
    # Each row is compared only within itself, so it needs no division by its own length.
    cosines = products / np.sqrt(products.diagonal()).clip(min=1e-9)
    np.fill_diagonal(cosines, -1)
    return cosines.argmax(axis=1)
