"""Small inputs that the checks share."""

import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from alharness.api import Examples, Integers, Query
from alharness.errors import ContractError

TOPICS = (
    "wonderful great film story actor scene music ending",
    "terrible awful meal soup waiter table price kitchen",
    "quick long journey train station ticket delay platform",
)
AWKWARD_TEXTS = (
    "",
    " \t\n",
    "the of and",
    "😀🎉",
    "这本书真是很好",
    "Great film!!! (Really.) It's 10/10, isn't it?",
    "Naïve  café<br />www.example.com @handle #tag",
    "word " * 2000,
)
LARGE_POOL = 12_000


def labelled_texts(size: int, seed: int = 0) -> tuple[list[str], Integers]:
    """Texts on three topics in turn, easy to tell apart."""
    rng = np.random.default_rng(seed)
    labels = np.arange(size) % len(TOPICS)
    texts = [" ".join(rng.choice(TOPICS[label].split(), rng.integers(5, 12))) for label in labels]
    return texts, labels


def as_in_a_run(query: Query) -> Query:
    """Return the query with copies of its arrays, which a plugin may change, as in a run."""

    def copied(examples: Examples) -> Examples:
        return Examples(
            examples.ids.copy(),
            list(examples.texts),
            probabilities=lambda: examples.probabilities.copy(),
            vectors=lambda: examples.vectors.copy(),
            embeddings=lambda: examples.embeddings.copy(),
            suggestions=examples.suggestions.copy(),
        )

    return replace(
        query, pool=copied(query.pool), labelled=copied(query.labelled), labels=query.labels.copy()
    )


@contextmanager
def linear_memory() -> Iterator[None]:
    """Fail if the block takes as much memory as a matrix of all pairs in a `LARGE_POOL` would."""
    tracemalloc.start()
    try:
        yield
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    expect(peak < 2 * LARGE_POOL**2, f"A pool of {LARGE_POOL:,} took {peak / 1e6:,.0f} MB.")


def expect(condition: object, fault: str) -> None:
    """Fail the check with the message `fault`, unless the condition holds."""
    if not condition:
        raise ContractError(fault)


def expect_repeatable(same: object) -> None:
    expect(same, "Two tries differed: take all randomness from the rng that is handed in.")
