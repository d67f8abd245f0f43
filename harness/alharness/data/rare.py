"""One class against the rest, at a chosen skew, and written examples to add to it."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from alharness.api import Integers
from alharness.data.columns import find_text_and_named_label
from alharness.data.read import read_table
from alharness.data.spelling import label_key, normalise_text
from alharness.data.split import POSITIVE, Part, Split, shuffled
from alharness.data.table import naming
from alharness.errors import UsageError, suggest

if TYPE_CHECKING:
    from alharness.data.clean import Corpus


def one_against_rest(corpus: Corpus, positive: str | None) -> Corpus:
    """The corpus with two classes: the rest (0), and the named or else the rarest one (1)."""
    keys = [label_key(name) for name in corpus.classes]
    if positive is not None and label_key(positive) not in keys:
        hint = suggest(positive, corpus.classes)
        raise UsageError(f"{corpus.name} has no class {positive!r}. {hint}")
    rarest = int(np.bincount(corpus.labels).argmin())
    chosen = rarest if positive is None else keys.index(label_key(positive))
    return replace(
        corpus,
        labels=(corpus.labels == chosen).astype(np.int64),
        classes=("", corpus.classes[chosen]),
        notice=f"{corpus.notice} The positive class is {corpus.classes[chosen]!r}.",
    )


def skewed_split(
    corpus: Corpus, usable: Integers, *, skew: int, test_positives: int, pool: int
) -> Split:
    """A test set and the largest pool that have `skew` negatives per positive, with no repeats."""
    per_positive = np.array([skew, 1])

    def first(ids: Integers, positives: int, needed: int) -> Integers:
        ids = shuffled(corpus, ids)
        by_class = [ids[corpus.labels[ids] == label] for label in (0, POSITIVE)]
        available = int(min(np.array([len(of_class) for of_class in by_class]) // per_positive))
        if min(available, positives) < needed:
            total = (test_positives + 1) * per_positive
            have = np.bincount(corpus.labels[usable], minlength=2)
            raise UsageError(
                f"{corpus.name} cannot give a skew of {skew}: {test_positives} positives to test "
                f"on and one in the pool take {total.sum():,} rows ({total[0]:,} negative, "
                f"{total[1]:,} positive), and it has {have[0]:,} negative and {have[1]:,} positive"
                f"{'' if corpus.in_test is None else ', in a split of its own'}."
            )
        sizes = min(available, positives) * per_positive
        return np.sort(np.concatenate([c[:n] for c, n in zip(by_class, sizes, strict=True)]))

    candidates = usable if corpus.in_test is None else usable[corpus.in_test[usable]]
    test_ids = first(candidates, test_positives, needed=test_positives)
    rest = np.setdiff1d(usable, test_ids if corpus.in_test is None else candidates)
    pool_ids = first(rest, max(pool // (skew + 1), 1), needed=1)
    return Split(Part.of(corpus, pool_ids), Part.of(corpus, test_ids), n_classes=2)


def read_generated(source: str, corpus: Corpus, test: Part) -> tuple[Part, str]:
    """The file's texts of the positive class, without repeats or test texts, and a notice."""
    table = read_table(source)
    with naming(source):
        text_at, label_at = find_text_and_named_label(table)
        positive = corpus.classes[POSITIVE]
        written = {
            normalise_text(row[text_at])
            for row in table.rows
            if label_at is None or label_key(row[label_at]) == label_key(positive)
        } - {""}
        texts = sorted(written - set(test.texts), key=lambda t: hashlib.sha256(t.encode()).digest())
        if not texts:
            raise UsageError(f"it has no text of the class {positive!r} outside the test set")
    part = Part(np.arange(len(texts)), tuple(texts), np.full(len(texts), POSITIVE))
    left_out = f"; left out as test texts: {len(written) - len(texts):,}" * (
        len(written) > len(texts)
    )
    return part, f"Generated examples of {positive!r}: {len(texts):,} distinct texts{left_out}."
