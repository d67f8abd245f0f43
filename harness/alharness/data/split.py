"""Splits a data set into a pool to pick from and a held-out test set, anew for each seed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from alharness.api import Integers
from alharness.errors import UsageError

if TYPE_CHECKING:
    from alharness.data.corpus import Corpus

LARGEST_TEST_SHARE = 0.3
LARGEST_POOL_SHARE = 0.8
"""The most that a pool takes of a data set's own training part, so that the seeds' pools differ."""
POSITIVE = 1
"""The label of the class that stands against the rest."""

_STREAM = 1000  # Apart from those of the loop.
_TRIAL_DRAWS = 5


class Groups(NamedTuple):
    """Which texts must lie on one side of a split."""

    of_text: Integers
    """For each text, the id of the first text of its group."""
    column: str | None
    """The column that they come from, if not from near twins alone."""


@dataclass(frozen=True)
class Part:
    """One side of a split. Its `ids` are the positions of its texts in the corpus."""

    ids: Integers
    texts: tuple[str, ...]
    labels: Integers

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Split:
    """The pool and the test set of one seed."""

    pool: Part
    test: Part
    classes: tuple[str, ...]
    generated: Part | None = None
    """Written examples that a policy may buy. Their ids are their own."""


@dataclass(frozen=True)
class Sizes:
    """The largest pool and test set.

    With a skew, both have that many negatives for each positive.
    """

    pool: int
    test: int
    skew: int | None = None
    test_positives: int = 0


@dataclass(frozen=True, eq=False)
class Splitter:
    """Draws each seed's split of one corpus."""

    corpus: Corpus
    usable: Integers
    """The ids of the texts that a split may use."""
    sizes: Sizes
    is_fixed: bool
    """Whether all seeds share one split."""
    written: tuple[str, ...] | None = None
    """Generated examples of the positive class, which a policy may buy."""
    twins_left_out: int = 0
    trimmed_pool: int | None = None
    """Where whole groups go to one side, the size to which every seed's pool is cut."""

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        usable: Integers,
        sizes: Sizes,
        is_fixed: bool = False,
        written: tuple[str, ...] | None = None,
    ) -> Self:
        """Make a splitter.

        Unless the split is fixed, only one of each set of exact twins is used.
        """
        twins = corpus.twins
        if is_fixed:
            splitter = cls(corpus, usable, sizes, True, written)._trimmed()
            pool, test = splitter._draw(0)
            return replace(splitter, twins_left_out=int(np.isin(twins[test], twins[pool]).sum()))
        if corpus.in_test is not None:  # Its test part stays as it is.
            usable = usable[np.argsort(~corpus.in_test[usable], kind="stable")]
        kept = np.sort(usable[np.unique(twins[usable], return_index=True)[1]])
        return cls(corpus, kept, sizes, False, written, len(usable) - len(kept))._trimmed()

    @cached_property
    def first_split(self) -> Split:
        """Return seed 0's split, on which a plan is checked. Every seed's has the same sizes."""
        return self.split(0)

    def split(self, seed: int) -> Split:
        """Return this seed's split, with no test text that is an exact twin of one in the pool."""
        pool, test = self._draw(seed)
        test = test[~np.isin(self.corpus.twins[test], self.corpus.twins[pool])]
        parts = self._part("pool", pool), self._part("test set", test)
        if self.written is None:
            return Split(*parts, self.corpus.classes)
        tested = set(parts[1].texts)
        texts = tuple(text for text in self.written if text not in tested)
        written = Part(np.arange(len(texts)), texts, np.full(len(texts), POSITIVE))
        return Split(*parts, self.corpus.classes, written)

    def for_seeds(self, seeds: Iterable[int]) -> Self:
        """Return a copy without the texts that these seeds never use, which is smaller to send."""
        is_seen = np.zeros(len(self.corpus.texts), bool)
        for seed in [0] if self.is_fixed else seeds:
            is_seen[np.concatenate(self._draw(seed))] = True
            if is_seen.mean() > 0.5:
                return self
        pairs = zip(self.corpus.texts, is_seen.tolist(), strict=True)
        texts = tuple(text if seen else "" for text, seen in pairs)
        return replace(self, corpus=replace(self.corpus, texts=texts))

    def _trimmed(self) -> Self:
        """Return a copy whose pool is small enough for most draws of whole groups to fill it."""
        if self.corpus.groups is None:
            return self
        rng, size = np.random.default_rng(_STREAM), self.sizes.pool
        for _ in range(_TRIAL_DRAWS):
            size = min(size, len(self._draw_with(rng)[0]))
            if size == self.sizes.pool:
                break
        return replace(self, trimmed_pool=size)

    def _draw(self, seed: int) -> tuple[Integers, Integers]:
        """Return the ids of this seed's pool and test set."""
        rng = np.random.default_rng([seed, _STREAM])
        while True:
            pool, test = self._draw_with(rng)
            if self.trimmed_pool in (None, len(pool)):
                return pool, test

    def _draw_with(self, rng: np.random.Generator) -> tuple[Integers, Integers]:
        order = self._fixed_order() if self.is_fixed else rng.permutation(self.usable)
        if self.corpus.in_test is not None:
            rest, test = self._as_published(order, self.corpus.in_test, rng)
        elif self.corpus.groups is not None:
            rest, test = self._by_groups(order, self.corpus.groups.of_text, rng)
        else:
            rest, test = self._by_texts(order)
        size = self.sizes.pool if self.trimmed_pool is None else self.trimmed_pool
        positives = max(size // (1 + (self.sizes.skew or 0)), 1)
        return self._take(rest, size, positives, 1), test

    def _by_texts(self, order: Integers) -> tuple[Integers, Integers]:
        """Draw the test set text by text. Return the texts left for the pool, and the test set."""
        candidates = order
        if self.is_fixed and self.sizes.skew is None:
            candidates = order[np.argsort(self.corpus.hashes[order, 0] >= 2**63, kind="stable")]
        test = self._take_test(candidates, int(LARGEST_TEST_SHARE * len(order)))
        return order[~np.isin(order, test)], test

    def _by_groups(
        self, order: Integers, groups: Integers, rng: np.random.Generator
    ) -> tuple[Integers, Integers]:
        """Do as `_by_texts`, but first deal whole groups to the two sides."""
        testable = order[self._is_testable[order]]
        most = int(LARGEST_TEST_SHARE * len(testable))
        # Of ample data, each side gets more groups than it needs, so that it has texts of many.
        ample = len(order) * self.sizes.test // (self.sizes.test + self.sizes.pool)
        by_group = testable[
            np.argsort(rng.permutation(len(groups))[groups[testable]], kind="stable")
        ]
        size, positives = min(most, max(self.sizes.test, ample)), self.sizes.test_positives
        is_held_out = np.zeros(len(groups), bool)
        is_held_out[groups[self._take(by_group, size, positives, positives)]] = True
        held_out = is_held_out[groups[order]]
        return order[~held_out], self._take_test(order[held_out], most)

    @cached_property
    def _is_testable(self) -> NDArray[np.bool_]:
        """Mark the texts that may be tested on.

        A group that is most of a class stays in the pool.
        """
        assert self.corpus.groups is not None
        groups, usable = self.corpus.groups.of_text, self.usable
        is_bulk = is_bulk_of_its_class(groups[usable], self.corpus.labels[usable])
        return ~np.isin(groups, groups[usable[is_bulk]])

    def _as_published(
        self, order: Integers, in_test: NDArray[np.bool_], rng: np.random.Generator
    ) -> tuple[Integers, Integers]:
        """Do as `_by_texts`, but within the data set's own training and test parts."""
        labels, candidates, rest = self.corpus.labels, order[in_test[order]], order[~in_test[order]]
        test = self._take_test(candidates, len(candidates))
        if not self.is_fixed:
            test = self._with_replacement(candidates, labels[test], rng)
            rest = rest[
                np.isin(rest, _stratified(rest, labels, int(LARGEST_POOL_SHARE * len(rest))))
            ]
        return rest, test

    def _take_test(self, order: Integers, most: int) -> Integers:
        positives = self.sizes.test_positives
        return self._take(order, min(self.sizes.test, most), positives, positives)

    def _fixed_order(self) -> Integers:
        """Order the texts by their hashes.

        The bits used are not those that decide the ids, or an id would hint at its label.
        """
        return self.usable[np.argsort(self.corpus.hashes[self.usable, -1])]

    def _take(self, order: Integers, size: int, positives: int, fewest_positives: int) -> Integers:
        """Return the first ids of each class: `size` in proportion, or else at the skew."""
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
        """Draw with replacement one of the ids for each of the wanted labels."""
        labels = self.corpus.labels[ids]
        counts, by_class = np.bincount(labels), ids[np.argsort(labels, kind="stable")]
        starts = np.cumsum(counts) - counts
        return np.sort(by_class[starts[wanted] + rng.integers(counts[wanted])])

    def _part(self, name: str, ids: Integers) -> Part:
        corpus = self.corpus
        if len(np.unique(corpus.labels[ids])) < 2:
            raise UsageError(
                f"{corpus.name} is too small for this protocol: the {name} would hold "
                f"{len(ids)} of {len(self.usable)} texts, and needs two classes.{self._on_groups}"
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
            f"{'' if corpus.in_test is None else ', in a split of its own'}.{self._on_groups}"
        )

    @property
    def _on_groups(self) -> str:
        """Return what an error about too few texts must add, where groups may be the cause."""
        if self.corpus.groups is None:
            return ""
        count = len(np.unique(self.corpus.groups.of_text))
        return (
            f" Its texts form {count:,} groups, such as texts that differ only in numbers, and no "
            "group is divided. To divide the texts yourself, add a column named split."
        )


remembered_split = lru_cache(maxsize=64)(Splitter.split)
"""Caches `Splitter.split`, for going through the records of many arms that share each split."""


def is_bulk_of_its_class(groups: Integers, labels: Integers) -> NDArray[np.bool_]:
    """Return for each text whether its group holds several, and over half, of its class's texts."""
    is_bulk, half = np.zeros(len(groups), bool), np.maximum(np.bincount(labels) / 2, 1)[labels]
    large = np.flatnonzero(np.bincount(groups)[groups] > half)
    cells = groups[large] * (labels.max() + 1) + labels[large]
    _, cell_of, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    is_bulk[large] = sizes[cell_of] > half[large]
    return is_bulk


def _stratified(ids: Integers, labels: Integers, size: int) -> Integers:
    """Return the first ids of each class, in proportion to its size (by Sainte-Laguë's method)."""
    by_class = ids[np.argsort(labels[ids], kind="stable")]
    counts = np.bincount(labels[ids])
    classes = labels[by_class]
    rank_in_class = np.arange(len(ids)) - (np.cumsum(counts) - counts)[classes]
    priority = (rank_in_class + 0.5) / counts[classes]
    return np.sort(by_class[np.argsort(priority, kind="stable")[:size]])
