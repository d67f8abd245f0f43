"""Parts a data set into a pool and a held-out test set, for each seed anew."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np

from alharness.api import Integers
from alharness.data.twins import families
from alharness.errors import UsageError

if TYPE_CHECKING:
    from alharness.data.clean import Corpus

LARGEST_TEST_SHARE = 0.3
LARGEST_POOL_SHARE = 0.8
"""Of a data set's own training part, so that the seeds' pools differ."""
POSITIVE = 1
"""The label of the class that stands against the rest."""

_STREAM = 1000  # Apart from those of the loop.


@dataclass(frozen=True)
class Part:
    ids: Integers
    texts: tuple[str, ...]
    labels: Integers

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Split:
    pool: Part
    test: Part
    classes: tuple[str, ...]
    generated: Part | None = None
    """Written examples that a policy may buy. Their ids are their own."""


@dataclass(frozen=True)
class Sizes:
    """Upper bounds. With a skew, both parts have that many negatives for each positive."""

    pool: int
    test: int
    skew: int | None = None
    test_positives: int = 0


@dataclass(frozen=True, eq=False)
class Splitter:
    corpus: Corpus
    usable: Integers
    sizes: Sizes
    is_fixed: bool
    """Whether all seeds share one split."""
    families: Integers
    """For each text, a number that it shares with its twins."""
    written: tuple[str, ...] | None = None
    twins_left_out: int = 0

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        usable: Integers,
        sizes: Sizes,
        is_fixed: bool = False,
        written: tuple[str, ...] | None = None,
    ) -> Self:
        """Where seeds draw their own splits, one text of each family of twins takes part."""
        family = families(corpus.texts)
        if is_fixed:
            splitter = cls(corpus, usable, sizes, True, family, written)
            pool, test = splitter._draw(0)
            return replace(splitter, twins_left_out=int(np.isin(family[test], family[pool]).sum()))
        if corpus.in_test is not None:  # Its test part stays as it is.
            usable = usable[np.argsort(~corpus.in_test[usable], kind="stable")]
        kept = np.sort(usable[np.unique(family[usable], return_index=True)[1]])
        return cls(corpus, kept, sizes, False, family, written, len(usable) - len(kept))

    @cached_property
    def first_split(self) -> Split:
        """Seed 0's split, on which a plan is checked. Every seed's has the same sizes."""
        return self.split(0)

    def split(self, seed: int) -> Split:
        pool, test = self._draw(seed)
        test = test[~np.isin(self.families[test], self.families[pool])]
        parts = self._part("pool", pool), self._part("test set", test)
        if self.written is None:
            return Split(*parts, self.corpus.classes)
        tested = set(parts[1].texts)
        texts = tuple(text for text in self.written if text not in tested)
        written = Part(np.arange(len(texts)), texts, np.full(len(texts), POSITIVE))
        return Split(*parts, self.corpus.classes, written)

    def for_seeds(self, seeds: Iterable[int]) -> Self:
        """Without the texts that these seeds never see, since every worker gets a copy."""
        is_seen = np.zeros(len(self.corpus.texts), bool)
        for seed in [0] if self.is_fixed else seeds:
            is_seen[np.concatenate(self._draw(seed))] = True
            if is_seen.mean() > 0.5:
                return self
        texts = tuple(map(str.__mul__, self.corpus.texts, is_seen.tolist()))
        return replace(self, corpus=replace(self.corpus, texts=texts))

    def _draw(self, seed: int) -> tuple[Integers, Integers]:
        """The ids of the pool and of the test set."""
        corpus, sizes, in_test = self.corpus, self.sizes, self.corpus.in_test
        rng = np.random.default_rng([seed, _STREAM])
        order = self._fixed_order() if self.is_fixed else rng.permutation(self.usable)
        if in_test is None:
            size = min(sizes.test, int(LARGEST_TEST_SHARE * len(order)))
            candidates = order
            if self.is_fixed and sizes.skew is None:
                candidates = order[np.argsort(corpus.hashes[order, 0] >= 2**63, kind="stable")]
            test = self._take(candidates, size, sizes.test_positives, sizes.test_positives)
            rest = order[~np.isin(order, test)]
        else:
            candidates, rest = order[in_test[order]], order[~in_test[order]]
            test = self._take(candidates, sizes.test, sizes.test_positives, sizes.test_positives)
            if not self.is_fixed:
                test = self._with_replacement(candidates, corpus.labels[test], rng)
                most = _stratified(rest, corpus.labels, int(LARGEST_POOL_SHARE * len(rest)))
                rest = rest[np.isin(rest, most)]
        positives = max(sizes.pool // (1 + (sizes.skew or 0)), 1)
        return self._take(rest, sizes.pool, positives, 1), test

    def _fixed_order(self) -> Integers:
        """By bits of the hash that say nothing of the id, or an id would hint at its label."""
        return self.usable[np.argsort(self.corpus.hashes[self.usable, -1])]

    def _take(self, order: Integers, size: int, positives: int, fewest_positives: int) -> Integers:
        """The first ids of each class: `size` in the classes' proportions, or else at the skew."""
        labels, skew = self.corpus.labels, self.sizes.skew
        if skew is None:
            return _stratified(order, labels, size)
        negative, positive = (order[labels[order] == label] for label in (0, POSITIVE))
        positives = min(positives, len(positive), len(negative) // skew)
        if positives < fewest_positives:
            raise self._cannot_skew(skew)
        return np.sort(np.append(negative[: positives * skew], positive[:positives]))

    def _with_replacement(
        self, ids: Integers, wanted: Integers, rng: np.random.Generator
    ) -> Integers:
        """One of the ids for each of the wanted labels."""
        labels = self.corpus.labels[ids]
        counts, by_class = np.bincount(labels), ids[np.argsort(labels, kind="stable")]
        starts = np.cumsum(counts) - counts
        return np.sort(by_class[starts[wanted] + rng.integers(counts[wanted])])

    def _part(self, name: str, ids: Integers) -> Part:
        corpus = self.corpus
        if len(np.unique(corpus.labels[ids])) < 2:
            raise UsageError(
                f"{corpus.name} is too small for this protocol: the {name} would hold "
                f"{len(ids)} of {len(self.usable)} texts, and needs two classes."
            )
        return Part(ids, tuple(corpus.texts[i] for i in ids.tolist()), corpus.labels[ids])

    def _cannot_skew(self, skew: int) -> UsageError:
        corpus, tested = self.corpus, self.sizes.test_positives
        total = (tested + 1) * np.array([skew, 1])
        have = np.bincount(corpus.labels[self.usable], minlength=2)
        return UsageError(
            f"{corpus.name} cannot give a skew of {skew}: {tested} positives to test "
            f"on and one in the pool take {total.sum():,} rows ({total[0]:,} negative, "
            f"{total[1]:,} positive), and it has {have[0]:,} negative and {have[1]:,} positive"
            f"{'' if corpus.in_test is None else ', in a split of its own'}."
        )


remembered_split = lru_cache(maxsize=64)(Splitter.split)
"""For going through the records of many arms, which share each seed's split."""


def _stratified(ids: Integers, labels: Integers, size: int) -> Integers:
    """The first ids of each class, in proportion to its size (Sainte-Laguë apportionment)."""
    by_class = ids[np.argsort(labels[ids], kind="stable")]
    counts = np.bincount(labels[ids])
    classes = labels[by_class]
    rank_in_class = np.arange(len(ids)) - (np.cumsum(counts) - counts)[classes]
    priority = (rank_in_class + 0.5) / counts[classes]
    return np.sort(by_class[np.argsort(priority, kind="stable")[:size]])
