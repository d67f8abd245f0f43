"""Conformance checks for samplers."""

import numpy as np

from alharness.api import Integers, Query
from alharness.loop.contract import checked_picks
from alharness.registry.choice import Choice
from alharness.testing.examples import (
    AWKWARD_TEXTS,
    LARGE_POOL,
    as_in_a_run,
    expect_repeatable,
    linear_memory,
)
from alharness.testing.queries import make_query


def _picks(choice: Choice, query: Query) -> Integers:
    returned = choice.build().select(as_in_a_run(query))
    return checked_picks(choice, returned, n=query.n, pool=len(query.pool))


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
    with linear_memory():
        _picks(choice, make_query(5, pool_size=LARGE_POOL))


def picks_a_start(choice: Choice) -> None:
    """With no labels, it picks a starting set."""
    for n in (1, 25):
        _picks(choice, make_query(n, labelled_size=0))


def starts_on_any_pool(choice: Choice) -> None:
    """With no labels, it takes a whole pool, identical texts and texts without words."""
    _picks(choice, make_query(7, pool_size=7, labelled_size=0))
    for value in (0.1, 0):
        _picks(choice, make_query(10, vectors=np.full((50, 100), value), labelled_size=0))


def starts_repeatably(choice: Choice) -> None:
    """With no labels, the same seed gives the same picks."""
    first, second = (_picks(choice, make_query(10, labelled_size=0)) for _ in range(2))
    expect_repeatable(np.array_equal(first, second))


def starts_soundly_or_not_at_all(choice: Choice) -> None:
    """As --first, it is either refused before any run or takes any pool."""
    try:
        _picks(choice, make_query(4, labelled_size=0))
    except Exception:  # As in the trial with which `bench` refuses it.
        return
    for check in START_CHECKS:
        check(choice)


START_CHECKS = (picks_a_start, starts_on_any_pool, starts_repeatably)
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
    starts_soundly_or_not_at_all,
)
