"""Conformance checks for samplers."""

import tracemalloc
from dataclasses import replace

import numpy as np

from alharness.api import Examples, Integers, Query
from alharness.loop.contract import checked_picks
from alharness.registry.choice import Choice
from alharness.testing.examples import AWKWARD_TEXTS, expect, expect_repeatable
from alharness.testing.queries import make_query


def _picks(choice: Choice, query: Query) -> Integers:
    query = replace(query, pool=_writable(query.pool), labelled=_writable(query.labelled))
    return checked_picks(choice, choice.build().select(query), n=query.n, pool=len(query.pool))


def _writable(examples: Examples) -> Examples:
    """As in a run, where a sampler may change what it is handed."""
    return Examples(
        examples.ids.copy(),
        list(examples.texts),
        probabilities=lambda: examples.probabilities.copy(),
        vectors=lambda: examples.vectors.copy(),
        embeddings=lambda: examples.embeddings.copy(),
    )


def picks_a_batch(choice: Choice) -> None:
    """It picks n distinct positions in the pool."""
    for n, classes in ((1, 2), (10, 2), (10, 7)):
        _picks(choice, make_query(n, n_classes=classes))


def empties_the_pool(choice: Choice) -> None:
    """It picks 5 of 7, and then the last 2."""
    _picks(choice, make_query(5, pool_size=7))
    _picks(choice, make_query(2, pool_size=2))


def breaks_ties(choice: Choice) -> None:
    """It picks 10 of 50 identical texts."""
    vectors, probabilities = np.full((50, 100), 0.1), np.full((50, 2), 0.5)
    _picks(
        choice, make_query(10, texts=["same"] * 50, vectors=vectors, probabilities=probabilities)
    )


def takes_certainty(choice: Choice) -> None:
    """Probabilities of exactly 0 and 1 give no NaN."""
    certain = np.eye(3)[np.arange(30) % 3]
    _picks(choice, make_query(5, probabilities=certain, labelled_probabilities=certain[:12]))


def takes_one_class(choice: Choice) -> None:
    """It goes on from a starting set of one class."""
    _picks(choice, make_query(5, labels=[0] * 6, n_classes=3))
    _picks(choice, make_query(5, labels=[1], n_classes=2))


def takes_awkward_texts(choice: Choice) -> None:
    """It takes texts without words, whose vectors are zero."""
    vectors = np.eye(len(AWKWARD_TEXTS), 100)
    vectors[:3] = 0
    _picks(choice, make_query(6, texts=AWKWARD_TEXTS, vectors=vectors))


def takes_any_embeddings(choice: Choice) -> None:
    """It takes a model's embeddings of any width and length."""
    _picks(choice, make_query(5, embeddings=np.random.default_rng(0).normal(0, 9, (40, 8))))


def is_repeatable(choice: Choice) -> None:
    """The same seed gives the same picks."""
    first, second = (_picks(choice, make_query(10, pool_size=300)) for _ in range(2))
    expect_repeatable(np.array_equal(first, second))


def needs_linear_memory(choice: Choice) -> None:
    """It builds no pool × pool matrix."""
    size = 12_000
    query = make_query(5, pool_size=size)
    tracemalloc.start()
    try:
        _picks(choice, query)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    expect(peak < 2 * size**2, f"A pool of {size:,} took {peak / 1e6:,.0f} MB.")


CHECKS = (
    picks_a_batch,
    empties_the_pool,
    breaks_ties,
    takes_certainty,
    takes_one_class,
    takes_awkward_texts,
    takes_any_embeddings,
    is_repeatable,
    needs_linear_memory,
)
