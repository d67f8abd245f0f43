"""The helper with which samplers are tested."""

import numpy as np
import pytest

from alharness.testing import make_query


def test_given_arrays_arrive_and_set_the_other_sizes():
    probabilities = [[0.2, 0.8, 0, 0]] * 6
    query = make_query(2, probabilities=probabilities, embeddings=np.ones((6, 9)), labels=[0, 1])
    assert query.pool.probabilities.tolist() == probabilities
    assert query.n_classes == 4
    assert len(set(query.pool.texts)) == len(query.pool) == 6
    assert query.labelled.embeddings.shape == (2, 9)
    assert query.labelled.probabilities.sum(axis=1) == pytest.approx([1, 1])
    assert np.linalg.norm(query.pool.vectors, axis=1) == pytest.approx(np.ones(6))
    assert not set(query.pool.ids) & set(query.labelled.ids)


def test_the_seed_decides_the_rest():
    first, again, other = (make_query(2, seed=seed).pool for seed in (1, 1, 2))
    assert first.texts == again.texts != other.texts
    assert first.vectors.tolist() == again.vectors.tolist() != other.vectors.tolist()


def test_train_learns_from_the_given_positions_only():
    query = make_query(1, vectors=np.eye(3), labelled_vectors=np.eye(3), labels=[2, 0, 1])
    assert query.pool.probabilities.argmax(axis=1).tolist() == [2, 0, 1]
    predictions = query.train([0, 0, 1]).predict_proba(query.pool.texts[:2])
    assert predictions.argmax(axis=1).tolist() == [2, 0]
    assert predictions[:, 1].tolist() == [0, 0]


def test_arrays_are_read_only_but_the_callers_stay_writable():
    vectors = np.eye(3)
    with pytest.raises(ValueError, match="read-only"):
        make_query(1, vectors=vectors).pool.vectors[0] = 0
    assert vectors.flags.writeable


@pytest.mark.parametrize(
    ("n", "arguments", "message"),
    [
        (4, {"pool_size": 3}, "n must be"),
        (-1, {}, "n must be"),
        (1, {"texts": ["a"], "vectors": np.eye(2)}, "number of pool texts"),
        (1, {"probabilities": np.eye(2), "n_classes": 3}, "number of classes"),
        (1, {"probabilities": np.eye(2), "labels": [0, 2]}, "labels must be"),
    ],
)
def test_contradictions_are_refused(n, arguments, message):
    with pytest.raises(ValueError, match=message):
        make_query(n, **arguments)
