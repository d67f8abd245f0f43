"""The samplers that cover the pool, against literal versions."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from skactiveml import pool as peers
from sklearn.preprocessing import normalize

from alharness import make
from alharness.testing import make_query

SIZE = 400


def rows(size, seed, spread=0.5):
    """Of varied length, around three directions."""
    rng = np.random.default_rng(seed)
    around = np.eye(6)[np.arange(size) % 3] + spread * rng.standard_normal((size, 6))
    return around * rng.uniform(1, 3, (size, 1))


def query_for(n, labelled, spread=0.5, **more):
    known = rows(labelled, 1, spread)
    return make_query(n, embeddings=rows(SIZE, 0, spread), labelled_embeddings=known, **more)


def distances(query):
    points = normalize(np.vstack([query.pool.embeddings, query.labelled.embeddings]))
    return cdist(points, points)


def literal(n, kernel, weights=1):
    """The pool comes first in the kernel, and then the labelled texts."""
    members = list(range(SIZE, len(kernel)))
    for _ in range(n):
        covered = kernel[members].max(axis=0, initial=0)
        members.append((weights * np.maximum(kernel[:SIZE] - covered, 0)).sum(axis=1).argmax())
    return members[-n:]


def select(name, query):
    return make("sampler", name).select(query).tolist()


@pytest.mark.parametrize(("labelled", "sigma"), [(0, 1), (1, 0.5), (30, 1)])
def test_maxherding_matches_the_literal_loop(labelled, sigma):
    query = query_for(20, labelled)
    kernel = np.exp(-(distances(query) ** 2) / sigma**2)
    assert select(f"maxherding:sigma={sigma}", query) == literal(20, kernel)


def test_maxherding_matches_scikit_activeml():
    query = query_for(20, 0)
    peer = peers.MaxHerding(metric_dict={"gamma": 1})
    picks = peer.query(query.pool.embeddings, np.full(SIZE, np.nan), batch_size=20)
    assert select("maxherding", query) == picks.tolist()


def test_only_the_candidates_are_embedded_and_picked():
    query, parts = query_for(10, 0), []
    take = query.pool.take
    query.pool.take = lambda positions: parts.append(positions) or take(positions)
    picks = select("maxherding:candidates=50", query)
    [part] = parts
    among = make_query(10, embeddings=query.pool.embeddings[part], labelled_size=0)
    assert len(part) == 50
    assert picks == part[select("maxherding", among)].tolist()


@pytest.mark.parametrize("name", ["kmeans", "maxherding", "uherding", "probcover"])
def test_a_copy_is_taken_only_when_nothing_else_is_left(name):
    query = make_query(8, embeddings=np.tile(rows(5, 0), (20, 1)), labelled_size=0)
    assert {pick % 5 for pick in select(name, query)[:5]} == set(range(5))


def test_without_labels_uherding_is_maxherding():
    assert select("uherding", query_for(20, 0)) == select("maxherding", query_for(20, 0))


def test_uherding_matches_the_literal_version():
    rng, asked = np.random.default_rng(0), []
    logits, held_out = rng.normal(0, 3, (SIZE, 3)), rng.normal(0, 2, (12, 3))
    truth = np.arange(28, 40) % 3
    held_out[np.arange(12), truth] += 2

    def train(positions):
        asked.append(list(positions))
        return SimpleNamespace(predict_proba=lambda texts: softmax(4 * held_out, axis=1))

    def calibration_error(temperature):
        p = softmax(4 * held_out / temperature, axis=1)
        confidence, right = p.max(axis=1), p.argmax(axis=1) == truth
        bins = [(b / 15 < confidence) & (confidence <= (b + 1) / 15) for b in range(15)]
        return sum(b.mean() * abs(right[b].mean() - confidence[b].mean()) for b in bins if b.any())

    temperature = min(np.arange(10, 200) / 10, key=calibration_error)
    p = np.sort(softmax(logits / temperature, axis=1))
    uncertainty = np.append(1 - (p[:, -1] - p[:, -2]), np.zeros(40))
    query = query_for(20, 40, probabilities=softmax(logits, axis=1), train=train)
    sigma = pdist(normalize(query.labelled.embeddings)).min()
    kernel = np.exp(-(distances(query) ** 2) / sigma**2)
    assert select("uherding", query) == literal(20, kernel, uncertainty)
    assert temperature > 1
    assert asked == [list(range(28))]


@pytest.mark.parametrize("labelled", [0, 30])
def test_probcover_matches_the_literal_loop(labelled):
    query = query_for(20, labelled)
    assert select("probcover:radius=0.5", query) == literal(20, 1.0 * (distances(query) < 0.5))


def test_probcover_takes_the_largest_radius_whose_balls_are_pure():
    query = query_for(2, 0, spread=0.15)  # Three clear clusters.
    between, clusters = distances(query), np.arange(SIZE) % 3
    is_foreign = clusters[:, None] != clusters

    def purity(radius):
        return 1 - ((between < radius) & is_foreign).any(axis=1).mean()

    radius = max(r for r in np.where(is_foreign, between, 9).min(axis=1) if purity(r) >= 0.95)
    found = make("sampler", "probcover")._pure_radius(normalize(query.pool.embeddings), query)
    assert found == pytest.approx(radius, abs=1e-5)
    picks = select("probcover", query_for(2, 0, spread=0.15))
    assert picks == literal(2, 1.0 * (between < radius))


def test_probcover_halves_the_radius_once_all_is_covered():
    query = query_for(5, 30)
    between = distances(query)
    assert between[SIZE:].min(axis=0).max() < 1.2
    assert select("probcover:radius=1.2", query) == literal(5, 1.0 * (between < 0.6))
