"""Batches of texts of like length, so that the LSTM spends few steps on padding."""

import numpy as np

import alharness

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
