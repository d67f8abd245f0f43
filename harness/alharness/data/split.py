"""Parts a data set into the pool and the held-out test set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alharness.api import Integers
from alharness.errors import UsageError

if TYPE_CHECKING:
    from alharness.data.clean import Corpus

LARGEST_TEST_SHARE = 0.3
POSITIVE = 1
"""The label of the class that stands against the rest."""


@dataclass(frozen=True)
class Part:
    ids: Integers
    texts: tuple[str, ...]
    labels: Integers

    @classmethod
    def of(cls, corpus: Corpus, ids: Integers) -> Part:
        return cls(ids, tuple(corpus.texts[i] for i in ids), corpus.labels[ids])

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Split:
    pool: Part
    test: Part
    n_classes: int
    generated: Part | None = None
    """Written examples that a policy may buy. Their ids are their own."""


def shuffled(corpus: Corpus, ids: Integers) -> Integers:
    """The ids in a random order that needs no seed.

    It has nothing to do with the ids' own order. If each class gave its lowest ids to the test set,
    a place in the pool would tell a sampler something about the label.
    """
    return ids[np.argsort(corpus.hashes[ids, -1])]


def split(corpus: Corpus, usable: Integers, *, pool: int, test: int) -> Split:
    """Take at most so many of the `usable` ids for each part, stratified by class."""
    usable = shuffled(corpus, usable)
    if corpus.in_test is None:
        # Texts whose hash starts with 8 to f come last, which leaves them free for tuning.
        candidates = usable[np.argsort(corpus.hashes[usable, 0] >= 2**63, kind="stable")]
        test = min(test, int(LARGEST_TEST_SHARE * len(usable)))
        test_ids = _stratified(candidates, corpus.labels, test)
        rest = usable[~np.isin(usable, test_ids)]
    else:
        test_ids = _stratified(usable[corpus.in_test[usable]], corpus.labels, test)
        rest = usable[~corpus.in_test[usable]]
    pool_ids = _stratified(rest, corpus.labels, pool)

    def part(name: str, ids: Integers) -> Part:
        if len(np.unique(corpus.labels[ids])) < 2:
            raise UsageError(
                f"{corpus.name} is too small for this protocol: the {name} would hold "
                f"{len(ids)} of {len(usable)} texts, and needs two classes."
            )
        return Part.of(corpus, ids)

    return Split(part("pool", pool_ids), part("test set", test_ids), len(corpus.classes))


def _stratified(ids: Integers, labels: Integers, size: int) -> Integers:
    """The first ids of each class, in proportion to its size (Sainte-Laguë apportionment)."""
    by_class = ids[np.argsort(labels[ids], kind="stable")]
    counts = np.bincount(labels[ids])
    classes = labels[by_class]
    rank_in_class = np.arange(len(ids)) - (np.cumsum(counts) - counts)[classes]
    priority = (rank_in_class + 0.5) / counts[classes]
    return np.sort(by_class[np.argsort(priority, kind="stable")[:size]])
