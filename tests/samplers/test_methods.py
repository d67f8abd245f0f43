"""Each sampler against a literal version of its paper's method."""

from collections import Counter
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from skactiveml.pool import CoreSet

from alharness import NO_ANSWER
from alharness.testing import make_query
from alharness_plugins.samplers import alharness_samplers, clustering, geometry, uncertainty

EXAMPLE = np.array([[0.1, 0.85, 0.05], [0.6, 0.3, 0.1], [0.39, 0.61, 0]])


def select(name, query, **parameters):
    return alharness_samplers()[name](**parameters).select(query).tolist()


def top(scores, n):
    return sorted(range(len(scores)), key=lambda position: -scores[position])[:n]


def test_disputed_picks_the_firmest_contradictions_and_then_the_narrowest_agreements():
    rows = [[0.5, 0.4, 0.1], [0.9, 0.1, 0], [0.5, 0.4, 0.1], [0.1, 0.2, 0.7], [0.3, 0.6, 0.1]]
    query = make_query(5, probabilities=rows, suggestions=[0, 0, 1, 0, NO_ANSWER])
    assert select("disputed", query) == [3, 2, 0, 4, 1]


def embedded_query(n, *, size=1500, labelled=300, width=12, offset=0, seed=0):
    rng = np.random.default_rng(seed)
    lengths = rng.uniform(1, 3, (size + labelled, 1))
    rows = (rng.standard_normal((size + labelled, width)) * lengths + offset).astype(np.float32)
    probabilities = rng.dirichlet(np.ones(4), size + labelled)
    return make_query(
        n,
        embeddings=rows[:size],
        probabilities=probabilities[:size],
        labelled_embeddings=rows[size:],
        labelled_probabilities=probabilities[size:],
    )


def assert_drawn_from(chances, draws):
    counts = Counter(map(tuple, draws))
    assert set(counts) <= set(chances)
    expected = np.array(list(chances.values())) * len(draws)
    assert stats.chisquare([counts[outcome] for outcome in chances], expected).pvalue > 0.001


def test_the_measures_give_daudpotas_worked_example():
    assert uncertainty.margin(EXAMPLE) == pytest.approx([0.75, 0.30, 0.22])
    assert uncertainty.entropy(EXAMPLE) == pytest.approx([0.5182, 0.8979, 0.6687], abs=5e-5)


@pytest.mark.parametrize(
    ("name", "order"),
    [("least-confidence", [1, 2, 0]), ("margin", [2, 1, 0]), ("entropy", [1, 2, 0])],
)
def test_the_picks_follow_daudpotas_worked_example(name, order):
    assert select(name, make_query(3, probabilities=EXAMPLE)) == order


@pytest.mark.parametrize("n_classes", [2, 3, 20])
def test_the_uncertainty_samplers_match_a_full_sort(n_classes):
    p = np.random.default_rng(0).dirichlet(np.ones(n_classes), 500)
    query, ordered = make_query(30, probabilities=p), np.sort(p, axis=1)
    assert select("least-confidence", query) == top(1 - ordered[:, -1], 30)
    assert select("margin", query) == top(ordered[:, -2] - ordered[:, -1], 30)
    assert select("entropy", query) == top(stats.entropy(p, axis=1), 30)


def test_random_is_uniform():
    query = make_query(2, pool_size=4)
    chances = dict.fromkeys(permutations(range(4), 2), 1 / 12)
    assert_drawn_from(chances, [select("random", query) for _ in range(1000)])


@pytest.mark.parametrize("beta", [0, 1, 2.5])
def test_power_margin_draws_in_proportion_to_the_powered_score(beta):
    query, weights = make_query(2, probabilities=EXAMPLE), np.array([0.25, 0.7, 0.78]) ** beta
    weights /= weights.sum()
    chances = {
        (a, b): weights[a] * weights[b] / (1 - weights[a]) for a, b in permutations(range(3), 2)
    }
    assert_drawn_from(chances, [select("power-margin", query, beta=beta) for _ in range(2000)])


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize(("labelled", "width"), [(1, 2), (300, 12), (700, 100)])
def test_coreset_matches_the_literal_loop(labelled, width, offset):
    query = embedded_query(80, labelled=labelled, width=width, offset=offset)
    pool = query.pool.embeddings
    distances, picks = cdist(pool, query.labelled.embeddings).min(axis=1), []
    for _ in range(query.n):
        picks.append(distances.argmax())
        distances = np.minimum(distances, cdist(pool, pool[picks[-1:]])[:, 0])
    assert select("coreset", query) == picks


def test_coreset_matches_scikit_activeml():
    query = embedded_query(20)
    x = np.vstack([query.pool.embeddings, query.labelled.embeddings])
    y = np.concatenate([np.full(len(query.pool), np.nan), query.labels])
    assert select("coreset", query) == CoreSet().query(x, y, batch_size=20).tolist()


@pytest.mark.parametrize("proposals", [1, 16])
def test_badge_draws_as_kmeans_plus_plus_on_whole_gradients(proposals, monkeypatch):
    monkeypatch.setattr(clustering, "_PROPOSALS", proposals)  # With 1, D² is often renewed.
    embeddings = np.array([[3, 0], [-2, 1], [-2, 2], [0, 3], [2, 2]])
    p = np.array([[4, 3, 3], [5, 4, 1], [5, 3, 2], [2, 7, 1], [1, 4, 5]]) / 10
    gradients = np.array(
        [np.outer(q - np.eye(3)[q.argmax()], x).ravel() for q, x in zip(p, embeddings, strict=True)]
    )
    d2, first = cdist(gradients, gradients, "sqeuclidean"), (gradients**2).sum(axis=1).argmax()

    def chance(pick, earlier):
        return d2[earlier].min(axis=0)[pick] / d2[earlier].min(axis=0).sum()

    chances = {
        (first, a, b): chance(a, [first]) * chance(b, [first, a])
        for a, b in permutations(set(range(5)) - {first}, 2)
    }
    query = make_query(3, embeddings=embeddings, probabilities=p)
    assert_drawn_from(chances, [select("badge", query) for _ in range(2000)])


def test_badge_takes_a_copy_only_when_nothing_else_is_left():
    rows = np.random.default_rng(0).standard_normal((5, 300))
    query = make_query(8, embeddings=np.tile(rows, (20, 1)), probabilities=[[0.6, 0.4]] * 100)
    assert {pick % 5 for pick in select("badge", query)[:5]} == set(range(5))


@pytest.mark.parametrize("k", [1, 10, 500])
def test_cal_matches_the_literal_version(k):
    query = embedded_query(30, size=1000)
    distances = cdist(query.pool.embeddings, query.labelled.embeddings, "cosine")
    neighbours = distances.argsort(axis=1)[:, :k]
    p, q = query.labelled.probabilities[neighbours], query.pool.probabilities[:, None]
    divergence = (p * np.log(p / q)).sum(axis=2).mean(axis=1)
    assert select("cal", query, neighbours=k) == top(divergence, 30)


@pytest.mark.parametrize("size", [60, 3000])
@pytest.mark.parametrize("k", [1, 4])
def test_equally_near_neighbours_go_to_the_lower_position(k, size):
    rows = np.eye(30, dtype=np.float32)[np.random.default_rng(0).integers(30, size=size)]
    expected = cdist(rows[:60], rows).argsort(axis=1, kind="stable")[:, :k]
    assert geometry.nearest(rows[:60], rows, k)[0].tolist() == expected.tolist()


@pytest.mark.parametrize("beta", [0, 1, 3])
def test_density_matches_the_literal_version(beta):
    query = make_query(20, pool_size=300)
    cosines = 1 - cdist(query.pool.vectors, query.pool.vectors, "cosine")
    scores = stats.entropy(query.pool.probabilities, axis=1) * cosines.mean(axis=1).clip(0) ** beta
    assert select("density", query, beta=beta) == top(scores, 20)


@pytest.fixture
def ensemble():
    """A query whose `train` hands out seven known predictions, and notes what it was asked."""
    predictions, resamples = np.random.default_rng(0).dirichlet(np.ones(4), (7, 200)), []

    def train(positions):
        prediction = predictions[len(resamples)]
        resamples.append(tuple(positions))
        return SimpleNamespace(predict_proba=lambda texts: prediction)

    query = make_query(25, pool_size=200, labelled_size=30, n_classes=4, train=train)
    return query, predictions, resamples


def test_bald_ranks_by_mutual_information(ensemble):
    query, predictions, _ = ensemble
    information = stats.entropy(predictions, predictions.mean(axis=0), axis=2).mean(axis=0)
    assert select("bald", query, members=7) == top(information, 25)


def test_committee_ranks_by_vote_entropy(ensemble):
    query, predictions, _ = ensemble
    splits = [sorted(Counter(votes).values()) for votes in predictions.argmax(axis=2).T]
    assert select("committee", query, members=7) == top(list(map(stats.entropy, splits)), 25)


@pytest.mark.parametrize("name", ["bald", "committee"])
def test_each_member_gets_its_own_bootstrap_resample(name, ensemble):
    query, _, resamples = ensemble
    select(name, query, members=7)
    assert len(set(resamples)) == 7
    assert all(len(each) == 30 and set(each) < set(range(30)) for each in resamples)
