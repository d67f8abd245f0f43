"""The samplers that cluster, against literal versions, on blobs that any k-means finds."""

from itertools import cycle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from alharness import make
from alharness.testing import make_query
from alharness_plugins.samplers import clustering, dropquery, typiclust


def blobs(*sizes):
    """Each row's blob, and the rows, of varied length."""
    rng, which = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    rows = np.eye(len(sizes))[which] + 0.01 * rng.standard_normal((len(which), len(sizes)))
    return which, rows * rng.uniform(1, 3, (len(which), 1))


def select(name, query):
    return make("sampler", name).select(query).tolist()


def central(rows, members):
    points = normalize(rows[members])
    return members[cdist(points, [points.mean(axis=0)]).argmin()]


def typical_in_turn(n, rows, which, order, neighbours=20):
    picks = []
    for _, blob in zip(range(n), cycle(order)):
        members = np.setdiff1d(np.flatnonzero(which == blob), picks)
        points, k = normalize(rows[members]), min(neighbours, len(members) // 2)
        squared = np.sort(cdist(points, points, "sqeuclidean"))[:, 1 : k + 1]
        picks.append(members[np.argmax(1 / (squared.mean(axis=1) + 1e-5))])
    return picks


@pytest.mark.parametrize("name", ["kmeans", "dropquery"])
def test_a_cold_start_is_the_member_nearest_each_centre(name):
    which, rows = blobs(15, 60, 40, 25)
    picks = select(name, make_query(4, embeddings=rows, labelled_size=0))
    assert sorted(picks) == [central(rows, np.flatnonzero(which == blob)) for blob in range(4)]


@pytest.mark.parametrize(("size", "mini_batches"), [(2_000, False), (30_000, True)])
def test_clusters_are_about_as_tight_as_with_scikit_learns_defaults(size, mini_batches):
    rng = np.random.default_rng(0)
    points = rng.standard_normal((size, 6))
    clusters, centres = clustering.cluster(points, 40, rng, mini_batches=mini_batches)
    reference = KMeans(40, random_state=0).fit(points)
    assert ((points - centres[clusters]) ** 2).sum() < 1.05 * reference.inertia_


@pytest.mark.parametrize("k", [3, 20])
def test_typiclust_takes_the_most_typical_text_of_the_largest_uncovered_clusters(k):
    which, rows = blobs(15, 60, 40, 25, 50)
    query = make_query(3, embeddings=rows, labelled_embeddings=np.eye(5)[[1, 3]])
    expected = typical_in_turn(3, rows, which, [4, 2, 0], k)
    assert select(f"typiclust:neighbours={k}", query) == expected


def test_typiclust_caps_its_clusters_drops_small_ones_and_wraps_round(monkeypatch):
    monkeypatch.setattr(typiclust, "_MOST_CLUSTERS", 4)
    which, rows = blobs(5, 60, 12, 25)
    query = make_query(8, embeddings=rows, labelled_embeddings=np.eye(4)[[1]])
    assert select("typiclust", query) == typical_in_turn(8, rows, which, [3, 2, 1])


def test_typiclust_turns_to_small_clusters_once_the_large_ones_run_dry(monkeypatch):
    monkeypatch.setattr(typiclust, "_MOST_CLUSTERS", 3)
    which, rows = blobs(3, 6, 5)
    picks = select("typiclust", make_query(9, embeddings=rows, labelled_size=0))
    assert which[picks].tolist() == [1] * 6 + [2, 0, 2]


@pytest.mark.parametrize(("n", "changes"), [(2, 2), (20, 1)])
def test_dropquery_clusters_the_texts_that_the_models_own_head_changes_its_mind_on(
    n, changes, monkeypatch
):
    rng = np.random.default_rng(1)
    rows, slopes, intercepts = (rng.standard_normal(shape) for shape in [(400, 40), (40, 3), 3])
    kept = np.random.default_rng(0).random((3, 400, 40), np.float32) >= 0.75
    usual = (rows @ slopes + intercepts).argmax(axis=1)
    changed = sum((4 * rows * mask @ slopes + intercepts).argmax(axis=1) != usual for mask in kept)
    candidates, clustered = np.flatnonzero(changed >= changes), []
    monkeypatch.setattr(
        dropquery, "central_points", lambda points, k, rng: clustered.append(points) or range(k)
    )
    query = make_query(n, embeddings=rows, probabilities=softmax(rows @ slopes + intercepts, 1))
    assert select("dropquery", query) == candidates[:n].tolist()
    assert clustered[0] == pytest.approx(normalize(rows[candidates]), abs=1e-6)
