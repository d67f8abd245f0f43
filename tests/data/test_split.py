import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from alharness import UsageError
from alharness.data.clean import clean
from alharness.data.rare import one_against_rest, skewed_split
from alharness.data.split import split
from support import toy_frame


def split_of(frame, pool=10**6, test=10**6):
    corpus = clean(frame, "toy")
    return split(corpus, np.arange(len(corpus.texts)), pool=pool, test=test)


@given(
    sizes=st.lists(st.integers(20, 80), min_size=2, max_size=4),
    pool=st.integers(15, 300),
    test=st.integers(15, 300),
    seed=st.integers(0, 99),
)
def test_a_split_is_disjoint_stratified_bounded_and_free_of_row_order(sizes, pool, test, seed):
    rows = [(f"text {c} {i}", f"c{c}") for c, size in enumerate(sizes) for i in range(size)]
    frame = pd.DataFrame(rows, columns=["text", "label"])
    parts = split_of(frame, pool, test)
    assert not set(parts.pool.texts) & set(parts.test.texts)
    assert len(parts.test) == min(test, int(0.3 * len(frame)))
    assert len(parts.pool) == min(pool, len(frame) - len(parts.test))
    for part in (parts.pool, parts.test):
        fair = len(part) * np.array(sizes) / sum(sizes)
        assert np.abs(np.bincount(part.labels, minlength=len(sizes)) - fair).max() < 2

    with_repeats = pd.concat([frame, frame[::3]]).sample(frac=1, random_state=seed)
    again = split_of(with_repeats, pool, test)
    assert (again.pool.texts, again.test.texts) == (parts.pool.texts, parts.test.texts)


def test_a_split_column_is_respected_and_a_text_in_both_parts_is_only_tested():
    frame = toy_frame(100).assign(split=["train"] * 50 + ["test"] * 50)
    parts = split_of(pd.concat([frame, frame[60:61].assign(split="train")]))
    assert set(parts.pool.texts) == set(frame.text[:50])
    assert set(parts.test.texts) == set(frame.text[50:])


def test_too_few_texts_are_refused():
    with pytest.raises(UsageError, match="too small"):
        split_of(pd.DataFrame({"text": list("abcd"), "label": list("xxyy")}))


def test_a_place_in_the_pool_says_nothing_about_the_label():
    corpus = one_against_rest(clean(toy_frame(6000, shares=[0.05, 0.5, 0.45]), "toy"), None)
    everything = np.arange(len(corpus.texts))
    for parts in (
        split(corpus, everything, pool=3000, test=1500),
        skewed_split(corpus, everything, skew=49, test_positives=70, pool=6000),
    ):
        places = np.flatnonzero(parts.pool.labels) / len(parts.pool)
        assert stats.kstest(places, "uniform").pvalue > 0.01


def test_half_of_the_texts_are_never_tested_on():
    digests = [hashlib.sha256(t.encode()).hexdigest() for t in split_of(toy_frame()).test.texts]
    assert max(digests) < "8"
