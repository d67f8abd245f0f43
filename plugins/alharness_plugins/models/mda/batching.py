"""Batches of texts of like length, so that the LSTM spends few steps on padding."""

from collections.abc import Sequence

import numpy as np

import alharness
from alharness_plugins.models.mda.lexicon import UNKNOWN

MAX_GROUP = 16


def by_length(
    batches: alharness.Integers, lengths: alharness.Integers, rng: np.random.Generator
) -> alharness.Integers:
    """Deal the rows of each few batches anew by their `lengths`, and shuffle those batches."""
    batch_size = batches.shape[1]
    # A group longer than a pass over the texts would put a text's repeats into one batch.
    group = min(max(len(lengths) // batch_size, 1), MAX_GROUP)
    dealt = []
    for start in range(0, len(batches), group):
        rows = batches[start : start + group].ravel()
        rows = rows[np.argsort(lengths[rows], kind="stable")]
        dealt.append(rng.permutation(rows.reshape(-1, batch_size)))
    return np.concatenate(dealt)


def pad(
    texts: Sequence[alharness.Integers], length: int, size: int
) -> tuple[alharness.Integers, alharness.Integers]:
    """The tokens (position × text × view) and the lengths of `size` texts; added ones are empty."""
    tokens = np.full((length, size, texts[0].shape[1]), UNKNOWN, np.int32)
    lengths = np.ones(size, np.int32)
    for column, text in enumerate(texts):
        tokens[: len(text), column], lengths[column] = text, len(text)
    return tokens, lengths
