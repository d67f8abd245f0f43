"""Exploration-exploitation against its definition."""

import numpy as np
import pytest
from scipy.stats import entropy

import alharness
from alharness.testing import make_query
from alharness_plugins.samplers.ee import ExplorationExploitation


def literal(probabilities, pool, labelled, n_exploit, n_explore, alpha):
    pool, labelled = pool.astype(float), list(labelled.astype(float))
    uncertainty = entropy(probabilities, axis=1) / np.log(probabilities.shape[1])
    left, batch = list(range(len(pool))), []

    def sim(x, members):
        return (members @ pool[x]).max() if len(members) else 0

    for _ in range(n_exploit):
        chosen = pool[batch]
        batch.append(max(left, key=lambda x: uncertainty[x] - alpha * sim(x, chosen)))
        left.remove(batch[-1])
    for _ in range(n_explore):
        known = np.array([*labelled, *pool[batch]])
        batch.append(min(left, key=lambda x: sim(x, known) if pool[x].any() else np.inf))
        left.remove(batch[-1])
    return batch


def directions(count, width, rng):
    rows = rng.standard_normal((count, width), dtype=np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize(("width", "n_labelled", "n_classes"), [(100, 300, 2), (4, 3, 5)])
@pytest.mark.parametrize(
    ("alpha", "explore", "n_exploit", "n_explore"),
    [
        (1, 0.5, 16, 16),
        (1, 0.5, 4, 3),
        (0.3, 0.25, 15, 5),
        (2, 0, 70, 0),
        (1, 1, 0, 9),
        (0, 0.5, 1, 0),
    ],
)
def test_matches_the_literal_loop(
    width, n_labelled, n_classes, alpha, explore, n_exploit, n_explore
):
    rng = np.random.default_rng(width)
    pool, labelled = directions(400, width, rng), directions(n_labelled, width, rng)
    pool[::37] = 0
    probabilities = rng.dirichlet(np.ones(n_classes), 400)
    query = make_query(
        n_exploit + n_explore, probabilities=probabilities, vectors=pool, labelled_vectors=labelled
    )
    picks = ExplorationExploitation(alpha=alpha, explore=explore).select(query)
    assert picks.tolist() == literal(probabilities, pool, labelled, n_exploit, n_explore, alpha)


def test_a_text_without_words_is_explored_last():
    vectors = [[0, 0], [1, 0], [0, 0], [0, 1]]
    query = make_query(4, vectors=vectors, labelled_vectors=[[1, 0]])
    assert ExplorationExploitation(explore=1).select(query).tolist() == [3, 1, 0, 2]


def test_a_copy_of_a_pick_is_passed_over():
    query = make_query(
        2, vectors=[[1, 0], [1, 0], [0, 1]], probabilities=[[0.5, 0.5], [0.5, 0.5], [0.9, 0.1]]
    )
    assert ExplorationExploitation(explore=0).select(query).tolist() == [0, 2]
    assert ExplorationExploitation(explore=0, alpha=0).select(query).tolist() == [0, 1]


def test_lsa_can_be_fitted_on_the_labelled_texts():
    rng = np.random.default_rng(0)
    vocabulary = [f"word{number}" for number in range(60)]
    texts = [" ".join(rng.choice(vocabulary, 12)) for _ in range(100)]
    pool, labelled = ["nothing known here", *texts[:80]], texts[80:]
    query = make_query(10, texts=pool, labelled_texts=labelled)
    vectors = [alharness.text.lsa(part, fit_on=labelled) for part in (pool, labelled)]
    picks = ExplorationExploitation(lsa="labelled").select(query)
    assert picks.tolist() == literal(query.pool.probabilities, *vectors, 5, 5, alpha=1)
