import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from alharness import UsageError
from alharness.data.corpus import clean
from alharness.data.rare import one_against_rest
from alharness.data.split import Sizes, Splitter
from alharness.readers.read import from_frame
from support import toy_frame


def split_of(frame, pool=10**6, test=10**6, is_fixed=False, seed=0):
    corpus = clean(from_frame(frame), "toy")
    return Splitter.of(corpus, np.arange(len(corpus.texts)), Sizes(pool, test), is_fixed).split(
        seed
    )


@given(
    sizes=st.lists(st.integers(20, 80), min_size=2, max_size=4),
    pool=st.integers(15, 300),
    test=st.integers(15, 300),
    seed=st.integers(0, 99),
    is_fixed=st.booleans(),
)
def test_a_split_is_disjoint_stratified_bounded_and_free_of_row_order(
    sizes, pool, test, seed, is_fixed
):
    rows = [(f"text {c} {i}", f"c{c}") for c, size in enumerate(sizes) for i in range(size)]
    frame = pd.DataFrame(rows, columns=["text", "label"])
    parts = split_of(frame, pool, test, is_fixed, seed)
    assert not set(parts.pool.texts) & set(parts.test.texts)
    assert len(parts.test) == min(test, int(0.3 * len(frame)))
    assert len(parts.pool) == min(pool, len(frame) - len(parts.test))
    for part in (parts.pool, parts.test):
        fair = len(part) * np.array(sizes) / sum(sizes)
        assert np.abs(np.bincount(part.labels, minlength=len(sizes)) - fair).max() < 2

    with_repeats = pd.concat([frame, frame[::3]]).sample(frac=1, random_state=seed)
    again = split_of(with_repeats, pool, test, is_fixed, seed)
    assert (again.pool.texts, again.test.texts) == (parts.pool.texts, parts.test.texts)


def test_a_split_column_is_respected_and_a_text_in_both_parts_is_only_tested():
    frame = toy_frame(100).assign(split=["train"] * 50 + ["test"] * 50)
    parts = split_of(pd.concat([frame, frame[60:61].assign(split="train")]), is_fixed=True)
    assert set(parts.pool.texts) == set(frame.text[:50])
    assert set(parts.test.texts) == set(frame.text[50:])


def test_each_seed_has_a_split_of_its_own_unless_it_is_fixed():
    for is_fixed, distinct in ((False, 5), (True, 1)):
        splits = [split_of(toy_frame(), 100, 50, is_fixed, seed) for seed in range(5)]
        assert (
            len({s.test.texts for s in splits}) == len({s.pool.texts for s in splits}) == distinct
        )


def test_a_data_set_s_own_parts_stay_apart_and_are_both_drawn_from():
    frame = toy_frame(150).assign(split=["train"] * 100 + ["test"] * 50)
    splits = [split_of(frame, seed=seed) for seed in range(3)]
    for parts in splits:
        assert len(set(parts.pool.texts) & set(frame.text[:100])) == len(parts.pool) == 80
        assert set(parts.test.texts) < set(frame.text[100:])
        assert (
            np.bincount(parts.test.labels).tolist() == frame[100:].groupby("label").size().tolist()
        )
    assert len({parts.test.texts for parts in splits}) == 3


@pytest.mark.parametrize("is_fixed", [False, True])
def test_twins_are_never_on_both_sides(is_fixed):
    frame = toy_frame(100)
    twins = frame.assign(text=frame.text.str.upper().str.replace(" ", ",  ") + "！")
    for seed in range(3):
        parts = split_of(pd.concat([frame, twins]), is_fixed=is_fixed, seed=seed)
        pool, test = (
            {text.lower().split()[-1].strip("！") for text in part.texts}
            for part in (parts.pool, parts.test)
        )
        assert test
        assert not pool & test


def test_too_few_texts_are_refused():
    with pytest.raises(UsageError, match="too small"):
        split_of(pd.DataFrame({"text": list("abcd"), "label": list("xxyy")}))


def test_a_place_in_the_pool_says_nothing_about_the_label():
    corpus = one_against_rest(
        clean(from_frame(toy_frame(6000, shares=[0.05, 0.5, 0.45])), "toy"), None
    )
    everything = np.arange(len(corpus.texts))
    for parts in (
        Splitter.of(corpus, everything, sizes, is_fixed).split(0)
        for sizes in (Sizes(3000, 1500), Sizes(6000, 0, skew=49, test_positives=70))
        for is_fixed in (False, True)
    ):
        places = np.flatnonzero(parts.pool.labels) / len(parts.pool)
        assert stats.kstest(places, "uniform").pvalue > 0.01


def test_a_fixed_split_never_tests_on_half_of_the_texts():
    digests = [
        hashlib.sha256(t.encode()).hexdigest()
        for t in split_of(toy_frame(), is_fixed=True).test.texts
    ]
    assert max(digests) < "8"
