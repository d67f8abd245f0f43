"""Prepares data for a rare class: sets it against the rest, and reads examples written for it."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from alharness.data.split import POSITIVE
from alharness.errors import UsageError, naming, suggest
from alharness.readers.read import read_unlabelled
from alharness.readers.spelling import label_key, normalise_text

if TYPE_CHECKING:
    from alharness.data.corpus import Corpus


def one_against_rest(corpus: Corpus, positive: str | None) -> Corpus:
    """Return the corpus with two classes: the rest (0), and the named or the rarest one (1)."""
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
    ).with_remark(f"the positive class is {corpus.classes[chosen]!r}")


def read_generated(source: str, corpus: Corpus) -> tuple[tuple[str, ...], str]:
    """Return the file's distinct texts of the positive class, and a notice that counts them."""
    rows = read_unlabelled(source)
    with naming(source):
        positive = corpus.classes[POSITIVE]
        written = {
            normalise_text(text)
            for text, label in zip(rows.texts, rows.labels, strict=True)
            if not rows.has_label_column or label_key(label) == label_key(positive)
        } - {""}
        if not written:
            raise UsageError(f"it has no text of the class {positive!r}")
    texts = tuple(sorted(written, key=lambda text: hashlib.sha256(text.encode()).digest()))
    shared = len(written.intersection(corpus.texts))
    left_out = f"; left out where they are test texts: {shared:,}" if shared else ""
    return texts, f"Generated examples of {positive!r}: {len(texts):,} distinct texts{left_out}."
