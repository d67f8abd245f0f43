"""What every built-in sampler must cope with."""

import dataclasses
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from alharness import ContractError, Examples
from alharness.testing import assert_conforms, make_query
from alharness_plugins.samplers import alharness_samplers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

SAMPLERS = alharness_samplers()
OWN = [name for name in SAMPLERS if name != "skactiveml"]
UNCERTAINTY = {"least-confidence", "margin", "entropy"}
DETERMINED = {*UNCERTAINTY, "ee", "coreset", "cal", "density", "disputed"}
FILL_AT_RANDOM = {"kmeans", "maxherding", "uherding", "probcover", "dropquery"}
CAN_START = {"random", "coreset", "typiclust", *FILL_AT_RANDOM}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def identical(size, n, **more):
    row = normal(1, 100).astype(np.float32)
    vectors = np.tile(row / np.linalg.norm(row), (size, 1))
    return make_query(n, vectors=vectors, probabilities=[[0.3, 0.7]] * size, **more)


def embedded(transform, width=16):
    return make_query(
        5,
        embeddings=transform(normal(40, width)),
        labelled_embeddings=transform(normal(12, width, seed=1)),
    )


CASES = {
    "one pick": lambda: make_query(1),
    "the whole pool": lambda: make_query(70, pool_size=70),
    "a pool of one": lambda: make_query(1, pool_size=1),
    "identical rows": lambda: identical(50, 10),
    "all of an identical pool": lambda: identical(9, 9),
    "three distinct rows": lambda: make_query(10, vectors=np.eye(3)[np.arange(30) % 3]),
    "copies of labelled texts": lambda: make_query(
        6, vectors=np.tile(np.eye(4), (3, 1)), labelled_vectors=np.eye(4)
    ),
    "exact 0 and 1": lambda: make_query(
        5, probabilities=np.eye(3)[np.arange(30) % 3], labelled_probabilities=np.eye(3)
    ),
    "exact 0 and 1 in float32": lambda: make_query(
        5, probabilities=np.eye(3, dtype=np.float32)[np.arange(30) % 3]
    ),
    "no margin at all": lambda: make_query(5, probabilities=np.full((20, 4), 0.25)),
    "one labelled class": lambda: make_query(5, labels=[2] * 6, n_classes=4),
    "one labelled text": lambda: make_query(5, labels=[0]),
    "more labels than pool": lambda: make_query(5, pool_size=8, labelled_size=200),
    "77 classes": lambda: make_query(5, n_classes=77),
    "zero vectors": lambda: make_query(
        5, vectors=np.zeros((20, 100)), labelled_vectors=np.zeros((4, 100))
    ),
    "zero embeddings": lambda: embedded(np.zeros_like),
    "one dimension": lambda: embedded(np.abs, width=1),
    "wide embeddings": lambda: embedded(np.abs, width=1024),
    "long embeddings": lambda: embedded(lambda rows: rows * 1e6),
    "float16 embeddings": lambda: embedded(lambda rows: (rows * 300).astype(np.float16)),
}


def select(name, query):
    return np.asarray(SAMPLERS[name]().select(query))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", SAMPLERS)
def test_picks_n_distinct_positions(name, case):
    query = CASES[case]()
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        picks = select(name, query)
    assert picks.dtype.kind == "i"
    assert picks.shape == (query.n,)
    assert len(set(picks) & set(range(len(query.pool)))) == query.n


@pytest.mark.parametrize("name", SAMPLERS)
def test_one_sampler_empties_a_shrinking_pool(name):
    whole = make_query(1, pool_size=47)
    sampler, left, known = SAMPLERS[name](), list(range(47)), whole.labelled.vectors
    batches = []
    while left:
        query = make_query(
            min(5, len(left)), vectors=whole.pool.vectors[left], labelled_vectors=known
        )
        batches.append([left[position] for position in sampler.select(query)])
        left = [text for text in left if text not in batches[-1]]
        known = np.vstack([known, whole.pool.vectors[batches[-1]]])
    assert [len(set(batch)) for batch in batches] == [5] * 9 + [2]


@pytest.mark.parametrize("size", [50, 67, 1031])
@pytest.mark.parametrize("name", sorted({*DETERMINED, "badge", "bald", "committee", "anchoral"}))
def test_ties_go_to_the_lower_position(name, size):
    assert select(name, identical(size, 10)).tolist() == list(range(10))


@pytest.mark.parametrize("name", OWN)
def test_the_query_is_the_only_source_of_randomness(name):
    def picks(seed):
        query = make_query(10, pool_size=300)
        return select(name, dataclasses.replace(query, rng=np.random.default_rng(seed))).tolist()

    assert picks(1) == picks(1)
    if name not in ("probcover", "anchoral"):  # What they draw seldom changes a small batch.
        assert (picks(1) == picks(2)) == (name in {*DETERMINED, "maxherding", "uherding"})


@pytest.mark.parametrize("name", SAMPLERS)
def test_it_picks_a_starting_set_or_says_that_it_needs_a_model(name):
    if name in CAN_START:
        assert_conforms(name, "first")
    else:
        with pytest.raises(ContractError, match="no trained model"):
            select(name, make_query(4, labelled_size=0))


@pytest.mark.parametrize("name", ["typiclust", *sorted(FILL_AT_RANDOM)])
def test_a_text_without_words_is_not_taken_for_a_central_one(name):
    vectors = normal(400, 100)
    vectors[:8] = 0
    assert select(name, make_query(5, vectors=vectors, labelled_size=0)).min() >= 8


@pytest.mark.parametrize(
    ("name", "parameters", "needed"),
    [
        ("random", {}, set()),
        ("margin", {}, {"probabilities"}),
        ("ee", {}, {"probabilities", "vectors"}),
        ("ee", {"explore": 1}, {"vectors"}),
        ("ee", {"lsa": "labelled"}, {"probabilities"}),
        ("density", {}, {"probabilities", "vectors"}),
        ("coreset", {}, {"embeddings"}),
        ("typiclust", {}, {"embeddings"}),
        ("typiclust", {"space": "vectors"}, {"vectors"}),
        ("kmeans", {}, {"embeddings"}),
        ("maxherding", {}, {"embeddings"}),
        ("probcover", {}, {"embeddings"}),
        ("anchoral", {"sampler": "random"}, {"vectors"}),
        ("bald", {}, set()),
        ("committee", {}, set()),
        ("skactiveml", {"strategy": "CoreSet", "space": "vectors"}, {"vectors"}),
        ("skactiveml", {"strategy": "GreedyBALD"}, {"embeddings"}),
    ],
)
def test_reads_only_what_it_needs(name, parameters, needed):
    read = set()

    def watched(examples):
        def reader(array):
            return lambda: read.add(array) or getattr(examples, array)

        readers = {array: reader(array) for array in ("probabilities", "vectors", "embeddings")}
        return Examples(examples.ids, examples.texts, **readers)

    query = make_query(4)
    query = dataclasses.replace(query, pool=watched(query.pool), labelled=watched(query.labelled))
    SAMPLERS[name](**parameters).select(query)
    assert read == needed


@pytest.fixture(scope="module")
def large_query():
    vectors = normal(200_300, 8).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return make_query(8, vectors=vectors[300:], labelled_vectors=vectors[:300])


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_large_pool_needs_no_matrix_of_distances(name, large_query):
    select(name, make_query(1))  # Imports are not to be counted.
    tracemalloc.start()
    try:
        select(name, large_query)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    # Even pool × labelled, in float32, would take 1,200 bytes a text.
    assert peak / len(large_query.pool) < 500


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("ee", "alpha", -1),
        ("ee", "alpha", float("nan")),
        ("ee", "explore", 32),
        ("ee", "lsa", "test"),
        ("cal", "neighbours", 0),
        ("typiclust", "neighbours", 0),
        ("typiclust", "space", "words"),
        ("maxherding", "sigma", 0),
        ("maxherding", "candidates", 0),
        ("uherding", "sigma", float("inf")),
        ("probcover", "radius", 3),
        ("probcover", "purity", 0),
        ("dropquery", "dropout", 1),
        ("anchoral", "anchors", 0),
        ("anchoral", "space", "logreg"),
        ("bald", "members", 1),
        ("committee", "members", 1),
        ("density", "beta", -1),
        ("power-margin", "beta", float("inf")),
        ("skactiveml", "members", 1),
        ("skactiveml", "space", "words"),
    ],
)
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        SAMPLERS[name](**{parameter: value})


def test_listing_and_adapting_import_no_heavy_library():
    script = """
import sys
from alharness_plugins.samplers import alharness_adapt, alharness_samplers
[sampler() for sampler in alharness_samplers().values()]
alharness_adapt("sampler", object())
print(*{"skactiveml", "sklearn", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
