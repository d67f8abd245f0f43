"""Finds the groups of a data set: texts that belong together, and so share a side of each split.

A group joins near twins with the texts that share a value in the group column, such as a thread.
Of exact twins only the first links anything, so that one "thanks" does not chain many authors.
"""

import hashlib
from dataclasses import replace
from itertools import compress

import numpy as np

from alharness.api import Integers
from alharness.data.corpus import Corpus
from alharness.data.split import Groups, is_bulk_of_its_class
from alharness.data.twins import first_equal, near_twins
from alharness.errors import UsageError

FEWEST_GROUPS = 20
"""A group column must divide the texts at least as finely as this many equal groups would."""


def grouped(corpus: Corpus, *, is_column_named: bool = False) -> Corpus:
    """Return the corpus with its groups and a new fingerprint, or unchanged if it has no groups.

    A column that allows no fair split is ignored, or is an error if the user named it.
    """
    column = corpus.group_column
    if corpus.in_test is not None:
        if column is None:
            return corpus
        return corpus.with_remark(f"its own split is kept, so {column.name!r} groups nothing")

    is_first = corpus.twins == np.arange(len(corpus.texts))
    leaders = near_twins(list(compress(corpus.texts, is_first.tolist())))
    column_name = None
    if column is not None:
        joined = _joined(leaders, column.groups[is_first])
        fault = _fault(joined, corpus.labels[is_first])
        if fault is None:
            leaders, column_name = joined, column.name
        elif is_column_named:
            raise UsageError(
                f"{corpus.name} cannot be split fairly by --group-column {column.name!r}: {fault}."
            )
        else:
            corpus = corpus.with_remark(f"not grouped by {column.name!r}, since {fault}")

    sizes = np.bincount(leaders)
    shared = sizes[sizes > 1]
    if not len(shared):
        return corpus
    of_text = np.zeros_like(corpus.twins)
    of_text[is_first] = np.flatnonzero(is_first)[leaders]
    of_text = of_text[corpus.twins]
    content = corpus.fingerprint.encode() + of_text.astype("<i8").tobytes()
    by = "near twins" if column_name is None else f"{column_name!r} and near twins"
    return replace(
        corpus, groups=Groups(of_text, column_name), fingerprint=hashlib.sha256(content).hexdigest()
    ).with_remark(
        f"groups kept on one side of each split, by {by}: {len(shared):,}, "
        f"with {shared.sum():,} texts"
    )


def _joined(twin_leaders: Integers, column_groups: Integers) -> Integers:
    """Return for each text the first one that a chain of twins or shared groups links it to."""
    texts = np.arange(len(twin_leaders))
    groups = first_equal(np.where(column_groups >= 0, column_groups, -1 - texts))
    links = np.flatnonzero(groups != groups[twin_leaders])
    if not len(links):
        return groups

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = groups[links], groups[twin_leaders[links]]
    graph = coo_array((np.ones(len(links)), ends), shape=(len(texts), len(texts)))
    return first_equal(connected_components(graph, directed=False)[1][groups])


def _fault(groups: Integers, labels: Integers) -> str | None:
    """Return why these groups allow no fair split, or None if they do."""
    sizes = np.bincount(groups)
    if len(groups) ** 2 < FEWEST_GROUPS * (sizes @ sizes):
        return (
            f"its groups are too few or too large ({np.count_nonzero(sizes):,}, the largest with "
            f"{sizes.max() / len(groups):.0%} of the texts)"
        )
    classes, confined = labels.max() + 1, len(set(labels[is_bulk_of_its_class(groups, labels)]))
    if 4 * confined > classes:
        return f"{confined:,} of the {classes:,} classes lie mostly in a single group"
    return None
