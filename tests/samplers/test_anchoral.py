from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest

from alharness import make
from alharness.testing import make_query
from alharness_plugins.models.logreg import LogReg
from alharness_plugins.samplers.anchoral import AnchorAL
from support import SMALL, simulate


def literal_subpool(query, neighbours, size):
    """Every labelled text is an anchor."""
    found = defaultdict(list)
    for anchor in query.labelled.vectors:
        cosines = query.pool.vectors @ anchor
        for position in np.argsort(-cosines)[:neighbours]:
            found[position].append(cosines[position])
    return sorted(sorted(found, key=lambda position: -fmean(found[position]))[:size])


@pytest.mark.parametrize("size", [300, 3000])
def test_the_inner_sampler_picks_from_the_literal_subpool(size):
    query = make_query(5, pool_size=size)
    subpool = np.array(literal_subpool(query, 50, 60))
    among = make_query(5, probabilities=query.pool.probabilities[subpool])
    expected = subpool[make("sampler", "entropy").select(among)]
    assert AnchorAL("entropy", subpool=60).select(query).tolist() == expected.tolist()


def test_a_rare_class_has_as_many_anchors_as_a_common_one():
    rng = np.random.default_rng(0)
    labels, truth = np.repeat([0, 1], [200, 3]), np.repeat([0, 1], [950, 50])
    pool, labelled = (np.eye(9)[y] + rng.normal(0, 0.2, (len(y), 9)) for y in (truth, labels))
    query = make_query(6, vectors=pool, labelled_vectors=labelled, labels=labels)
    batches = [AnchorAL("random", anchors=3, neighbours=1).select(query) for _ in range(2)]
    assert [truth[batch].sum() for batch in batches] == [3, 3]
    assert set(batches[0]) != set(batches[1])


def test_a_subpool_below_the_batch_is_filled():
    query = make_query(30)
    picks = AnchorAL(neighbours=1).select(query)
    assert len(set(picks)) == 30
    assert set(picks) > set(literal_subpool(query, 1, 30))


def test_the_model_never_predicts_the_whole_pool():
    sizes = []

    class Counting(LogReg):
        def predict_proba(self, texts):
            sizes.append(len(texts))
            return super().predict_proba(texts)

    simulate(SMALL | {"test": 30}, model=Counting, sampler="anchoral:subpool=20")
    assert set(sizes) == {20, 30}
