"""Queries for testing a sampler without a data set or a run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from alharness.api import Examples, Floats, Integers, Model, Query
from alharness.errors import ContractError

_WORDS = "plot cast score scene twist pace ending script hero villain fine dull odd warm".split()  # noqa: SIM905


def make_query(
    n: int,
    *,
    texts: Sequence[str] | None = None,
    probabilities: ArrayLike | None = None,
    vectors: ArrayLike | None = None,
    embeddings: ArrayLike | None = None,
    suggestions: ArrayLike | None = None,
    labelled_texts: Sequence[str] | None = None,
    labelled_probabilities: ArrayLike | None = None,
    labelled_vectors: ArrayLike | None = None,
    labelled_embeddings: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pool_size: int | None = None,
    labelled_size: int | None = None,
    n_classes: int | None = None,
    classes: Sequence[str] | None = None,
    train: Callable[[ArrayLike], Model] | None = None,
    seed: int = 0,
) -> Query:
    """A query for `n` texts, made of whatever is given and of seeded values for the rest.

    Sizes follow from the arrays; without any, the pool holds 100 texts (or `n`, if more), 12 are
    labelled, and there are 3 classes. Embeddings default to the vectors. The default `train` fits
    a nearest-centroid model on the vectors, and that model, fitted on all labelled texts, gives
    the default probabilities. Arrays are read-only, so a sampler that writes to one fails.
    With `labelled_size=0` it is a query for a starting set, and with `n=0` one for `expand`.
    """
    labels = None if labels is None else np.asarray(labels, dtype=np.int64)
    pool_size = _agreed(
        "pool texts",
        max(n, 100),
        pool_size,
        *_sizes(0, texts, probabilities, vectors, embeddings, suggestions),
    )
    if not 0 <= n <= pool_size:
        raise ValueError(f"n must be from 0 to the pool's size, {pool_size}, not {n}")
    given = labelled_texts, labelled_probabilities, labelled_vectors, labelled_embeddings, labels
    labelled_size = _agreed("labelled texts", 12, labelled_size, *_sizes(0, *given))
    n_classes = _agreed(
        "classes",
        3 if labels is None else int(labels.max(initial=1)) + 1,
        n_classes,
        *_sizes(0, classes),
        *_sizes(1, probabilities, labelled_probabilities),
    )
    answers = _frozen(np.arange(labelled_size) % n_classes if labels is None else labels)
    if ((answers < 0) | (answers >= n_classes)).any():
        raise ValueError(f"labels must be from 0 to {n_classes - 1}")
    width = _agreed("vector columns", 100, *_sizes(1, vectors, labelled_vectors))
    embedding_width = _agreed(
        "embedding columns", width, *_sizes(1, embeddings, labelled_embeddings)
    )
    # A stream apart from the query's own, so that no draw of a sampler echoes the data.
    rng = np.random.default_rng([seed, 1])

    def examples(
        ids: Integers,
        texts: Sequence[str] | None,
        probabilities: ArrayLike | None,
        vectors: ArrayLike | None,
        embeddings: ArrayLike | None,
    ) -> Examples:
        rows = _floats(_directions(len(ids), width, rng) if vectors is None else vectors)
        if embeddings is None:
            same = embedding_width == width
            embeddings = rows if same else _directions(len(ids), embedding_width, rng)
        return Examples(
            _frozen(ids),
            _sentences(ids, rng) if texts is None else list(texts),
            probabilities=lambda: _floats(
                fit(np.arange(labelled_size)).predict_rows(rows)
                if probabilities is None
                else probabilities
            ),
            vectors=lambda: rows,
            embeddings=lambda: _floats(embeddings),
        )

    # Ids differ from positions, so that a sampler which confuses the two is caught.
    pool = examples(labelled_size + np.arange(pool_size), texts, probabilities, vectors, embeddings)
    if suggestions is not None:
        pool.suggestions = _frozen(np.asarray(suggestions))
    labelled = examples(np.arange(labelled_size), *given[:4])

    @cache
    def known_vectors() -> dict[str, Floats]:
        return dict(
            zip(labelled.texts + pool.texts, [*labelled.vectors, *pool.vectors], strict=True)
        )

    def vectorise(texts: Sequence[str]) -> Floats:
        if texts == pool.texts:
            return pool.vectors
        if texts == labelled.texts:
            return labelled.vectors
        unknown = np.zeros(width, np.float32)
        return np.array([known_vectors().get(text, unknown) for text in texts]).reshape(-1, width)

    def fit(positions: ArrayLike) -> _NearestCentroid:
        if not labelled_size:
            raise ContractError("There is no trained model before the first labels.")
        chosen = np.asarray(positions, dtype=np.intp)
        model = _NearestCentroid(vectorise)
        model.fit_rows(labelled.vectors[chosen], answers[chosen], n_classes)
        return model

    return Query(
        n=n,
        pool=pool,
        labelled=labelled,
        labels=answers,
        n_classes=n_classes,
        round=int(labelled_size > 0),
        rng=np.random.default_rng(seed),
        train=train or fit,
        classes=tuple(classes or (f"{_WORDS[i % len(_WORDS)]} {i}" for i in range(n_classes))),
        _model=lambda: (train or fit)(np.arange(labelled_size)),
    )


class _NearestCentroid:
    """A tiny model, which scores a vector by its product with each class's mean vector."""

    def __init__(self, vectorise: Callable[[Sequence[str]], Floats]) -> None:
        self.vectorise = vectorise

    def fit(
        self, texts: Sequence[str], labels: Integers, *, n_classes: int, rng: np.random.Generator
    ) -> None:
        self.fit_rows(self.vectorise(texts), labels, n_classes)

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        return self.predict_rows(self.vectorise(texts))

    def fit_rows(self, rows: Floats, labels: Integers, n_classes: int) -> None:
        members = np.eye(n_classes, dtype=np.float32)[labels]
        counts = members.sum(axis=0)
        self.centroids = members.T @ rows / np.maximum(counts, 1)[:, None]
        self.seen = counts > 0

    def predict_rows(self, rows: Floats) -> Floats:
        # BLAS rounds a matrix's last rows differently, so equal texts would not tie.
        products = np.einsum("ij,kj->ik", rows, self.centroids)
        scores = np.where(self.seen, 10 * products, -np.inf).astype(np.float64)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities


def _sizes(axis: int, *arrays: Any) -> list[int]:
    return [np.shape(array)[1] if axis else len(array) for array in arrays if array is not None]


def _agreed(what: str, default: int, *sizes: int | None) -> int:
    """Return the size on which all the given ones agree, or the default if none is given."""
    distinct = sorted({size for size in sizes if size is not None})
    if len(distinct) > 1:
        raise ValueError(f"the arguments disagree on the number of {what}: {distinct}")
    return distinct[0] if distinct else default


def _directions(count: int, width: int, rng: np.random.Generator) -> Floats:
    rows = rng.standard_normal((count, width), dtype=np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def _sentences(ids: Integers, rng: np.random.Generator) -> list[str]:
    """Return a distinct made-up text for each id."""
    phrases = [" ".join(rng.choice(_WORDS, rng.integers(2, 12))) for _ in range(min(len(ids), 500))]
    return [f"{phrases[id_ % len(phrases)]} {id_}" for id_ in ids.tolist()]


def _floats(values: ArrayLike) -> Floats:
    array = np.asarray(values)
    return _frozen(array if array.dtype.kind == "f" else array.astype(np.float64))


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
