"""Choosing 64 texts from a large pool: 100 dimensions, 4 classes, 1,000 labelled.

Both sides get the same arrays, with the model's predictions already made, so that only the
choosing is timed. `bald` and `committee` include the fits of a nearest-centroid model.
scikit-activeml's `MaxHerding` and `ProbCover` hold all pairs, which is 160 GB for 200,000 texts. So
they run on the smaller pool alone, beside ours with every text as a candidate.
"""

import dataclasses
import tracemalloc

import numpy as np
import pytest
from skactiveml import pool
from skactiveml.base import SkactivemlClassifier

from alharness.testing.queries import make_query
from alharness_plugins.samplers import alharness_samplers

SAMPLERS = {name: cls for name, cls in alharness_samplers().items() if name != "skactiveml"}

# With the built-ins' numbers of neighbours.
PEERS = {
    "margin": lambda: pool.UncertaintySampling(method="margin_sampling", random_state=0),
    "coreset": lambda: pool.CoreSet(random_state=0),
    "badge": lambda: pool.Badge(random_state=0),
    "cal": lambda: pool.ContrastiveAL({"n_neighbors": 10}, random_state=0),
    "typiclust": lambda: pool.TypiClust(k=20, random_state=0),
    "maxherding": lambda: pool.MaxHerding(metric_dict={"gamma": 1}, random_state=0),
    "probcover": lambda: pool.ProbCover(n_classes=4, random_state=0),
    "dropquery": lambda: pool.DropQuery(n_dropout_samples=3, random_state=0),
}
ALL_PAIRS = ("maxherding", "probcover")
MOST_PAIRED = 20_000


class Predicted(SkactivemlClassifier):
    """Hands over stored predictions, of the pool or of the labelled texts."""

    def __init__(self, query):
        super().__init__(classes=range(query.n_classes))
        self.query = query
        self.classes_ = np.arange(query.n_classes)

    def fit(self, x, y):
        return self

    def predict_proba(self, x):
        part = self.query.pool if len(x) == len(self.query.pool) else self.query.labelled
        return part.probabilities.copy()  # ContrastiveAL writes to it.

    def predict(self, x):
        return self.query.model.predict_rows(x).argmax(axis=1)


@pytest.fixture(scope="module")
def queries():
    return {}


@pytest.fixture(params=[20_000, 200_000])
def query(request, smoke, queries):
    size = request.param // 200 if smoke else request.param
    if size not in queries:
        queries[size] = make_query(
            64, pool_size=size, labelled_size=20 if smoke else 1000, n_classes=4
        )
        for part in queries[size].pool, queries[size].labelled:
            assert len(part.probabilities) == len(part.embeddings)  # Computed before any timing.
    return queries[size]


def measure(benchmark, name, who, query, select, rounds):
    benchmark.group = f"{name}, {query.n} of {len(query.pool):,}"
    benchmark.extra_info["who"] = who
    picks = benchmark.pedantic(select, rounds=rounds)
    assert len(set(picks)) == query.n
    return picks


@pytest.mark.parametrize("name", SAMPLERS)
def test_alharness(benchmark, smoke, query, name):
    is_paired = name in ALL_PAIRS and len(query.pool) <= MOST_PAIRED
    sampler = SAMPLERS[name](**{"candidates": MOST_PAIRED} if is_paired else {})

    def select():
        return sampler.select(dataclasses.replace(query, rng=np.random.default_rng(0)))

    tracemalloc.start()
    select()
    benchmark.extra_info["MB"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    assert benchmark.extra_info["MB"] < 2000
    measure(benchmark, name, "alharness", query, select, rounds=1 if smoke else 3)


@pytest.mark.parametrize("name", PEERS)
def test_scikit_activeml(benchmark, smoke, query, name):
    if name in ALL_PAIRS and len(query.pool) > MOST_PAIRED:
        pytest.skip("all pairs do not fit in memory")
    x = np.vstack([query.pool.embeddings, query.labelled.embeddings])
    y = np.concatenate([np.full(len(query.pool), np.nan), query.labels])
    needs_model = name not in ("coreset", "typiclust", *ALL_PAIRS)
    model = {"clf": Predicted(query), "fit_clf": False} if needs_model else {}

    def select():
        return PEERS[name]().query(x, y, batch_size=query.n, **model)

    rounds = 3 if name == "margin" and not smoke else 1
    picks = measure(benchmark, name, "scikit-activeml", query, select, rounds)
    if name in ("margin", "coreset", "cal"):  # No chance is involved, so the batches must agree.
        assert set(picks) == set(SAMPLERS[name]().select(query))
    if name == "maxherding" and not smoke:  # In a tiny pool, close pairs tie exactly.
        assert set(picks) == set(SAMPLERS[name](candidates=MOST_PAIRED).select(query))
