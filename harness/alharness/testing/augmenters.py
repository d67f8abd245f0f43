"""Conformance checks for augmenters: first for `augment`, and then for `expand`."""

from collections.abc import Sequence

import numpy as np

from alharness.api import Query
from alharness.loop.contract import checked_extra, checked_variants
from alharness.registry.choice import Choice
from alharness.testing.examples import (
    AWKWARD_TEXTS,
    LARGE_POOL,
    as_in_a_run,
    expect,
    expect_repeatable,
    labelled_texts,
    linear_memory,
)
from alharness.testing.queries import make_query


def _variants(choice: Choice, texts: Sequence[str]) -> list[list[str]]:
    labels = np.arange(len(texts)) % 2
    returned = choice.build().augment(list(texts), labels, np.random.default_rng(0))
    return checked_variants(choice, returned, texts=len(texts))


def varies_a_batch(choice: Choice) -> None:
    """It returns a list of variants for each text."""
    _variants(choice, labelled_texts(1)[0])
    _variants(choice, labelled_texts(20)[0])


def takes_awkward_texts(choice: Choice) -> None:
    """It takes empty texts, stop words, emoji, Chinese and markup."""
    _variants(choice, AWKWARD_TEXTS)


def keeps_something(choice: Choice) -> None:
    """No variant of a text is empty."""
    texts = ["film", "great film", *labelled_texts(20)[0]]
    for text, variants in zip(texts, _variants(choice, texts), strict=True):
        expect(all(map(str.strip, variants)), f"A variant of {text!r} was empty.")


def is_repeatable(choice: Choice) -> None:
    """The same seed gives the same variants."""
    texts, _ = labelled_texts(20)
    expect_repeatable(_variants(choice, texts) == _variants(choice, texts))


CHECKS = (varies_a_batch, takes_awkward_texts, keeps_something, is_repeatable)


def _extra(choice: Choice, query: Query) -> list[object]:
    returned = choice.build().expand(as_in_a_run(query))
    extra = checked_extra(choice, returned, classes=query.n_classes)
    return [
        extra.texts,
        extra.share,
        *(np.asarray(a).tolist() for a in (extra.labels, extra.weights)),
    ]


def adds_examples(choice: Choice) -> None:
    """It returns extra examples, with 2 classes and with 77."""
    for classes in (2, 77):
        _extra(choice, make_query(0, n_classes=classes))


def takes_an_empty_pool(choice: Choice) -> None:
    """It goes on when the pool has one text left, or none."""
    for size in (1, 0):
        _extra(choice, make_query(0, pool_size=size))


def takes_any_predictions(choice: Choice) -> None:
    """It takes a model that is sure of every text, of none, or knows one class."""
    _extra(choice, make_query(0, probabilities=np.eye(3)[np.arange(30) % 3]))
    _extra(choice, make_query(0, probabilities=np.full((30, 3), 1 / 3)))
    _extra(choice, make_query(0, labels=[1], n_classes=3))


def takes_an_awkward_pool(choice: Choice) -> None:
    """It takes a pool of texts without words, whose vectors are zero."""
    _extra(choice, make_query(0, texts=AWKWARD_TEXTS, vectors=np.zeros((len(AWKWARD_TEXTS), 100))))


def expands_repeatably(choice: Choice) -> None:
    """The same seed gives the same extra examples."""
    expect_repeatable(_extra(choice, make_query(0)) == _extra(choice, make_query(0)))


def needs_linear_memory(choice: Choice) -> None:
    """It builds no pool × pool matrix."""
    with linear_memory():
        _extra(choice, make_query(0, pool_size=LARGE_POOL))


EXPAND_CHECKS = (
    adds_examples,
    takes_an_empty_pool,
    takes_any_predictions,
    takes_an_awkward_pool,
    expands_repeatably,
    needs_linear_memory,
)
