import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alharness.data.corpus import clean
from alharness.errors import UsageError
from alharness.readers import limits
from alharness.readers.read import from_frame

ROWS = [("good", "pos"), ("fine", "pos"), ("bad", "neg"), ("poor", "neg")]


def corpus_of(rows):
    frame = pd.DataFrame(rows, columns=["text", "label", "split"][: len(rows[0])])
    return clean(from_frame(frame), "mine")


def labels_of(corpus):
    return {t: corpus.classes[n] for t, n in zip(corpus.texts, corpus.labels, strict=True)}


def held_out(corpus):
    return {corpus.texts[at] for at in np.flatnonzero(corpus.in_test)}


def test_ids_follow_the_hashes_of_the_texts():
    corpus = corpus_of(ROWS)
    digests = [hashlib.sha256(text.encode()).digest() for text in corpus.texts]
    assert digests == sorted(digests)
    assert labels_of(corpus) == dict(ROWS)
    assert corpus.classes == ("neg", "pos")
    assert corpus.in_test is None
    assert corpus.notice == "mine: 4 rows, 4 texts, 2 classes."


def test_texts_change_only_at_their_ends_and_line_ends():
    corpus = corpus_of([*ROWS, (" A  b\r\nc\rd\t", "pos"), ("A  b\nc\nd", "pos")])
    assert set(corpus.texts) - dict(ROWS).keys() == {"A  b\nc\nd"}


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        (["pos", "Pos", " pos", "POS.", "ｐｏｓ"], "pos"),
        (["Pos", "Pos", "pos"], "Pos"),
        (["1", "1.0", 1, 1.0, "1,0", "+1"], "1"),
        ([True, "TRUE", "True"], "True"),
        (["café", "cafe\u0301"], "café"),
    ],
)
def test_spellings_of_a_label_are_one_class(spellings, name):
    rows = [(f"text {n}", label) for n, label in enumerate(spellings)]
    assert set(corpus_of([*rows, *ROWS[2:]]).classes) == {name, "neg"}


def test_labels_that_only_look_alike_stay_apart():
    labels = ["-1", "1", "1.1", "1.10", "10", "C", "C#", "C++"]
    rows = [(f"{label} {n}", label) for label in labels for n in range(2)]
    assert list(corpus_of(rows).classes) == labels


def test_conflicts_and_empty_rows_are_settled_and_counted():
    outvoted = [("good", "neg"), ("good", "Pos")]
    tied = [("so so", "pos"), ("so so", "neg")]
    empty = [("", "pos"), (" ", "neg"), ("what", ""), ("who", None), (np.nan, "pos")]
    corpus = corpus_of(ROWS + outvoted + tied + empty)
    assert labels_of(corpus) == dict(ROWS)
    for count in ("13 rows", "4 texts", "merged: 3", "majority: 1", "tied labels: 1", "label: 5"):
        assert count in corpus.notice


def test_a_mistyped_label_is_pointed_out():
    assert "classes with a single text: 1 ('pso')" in corpus_of([*ROWS, ("ok", "pso")]).notice


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["train", " Test", "", "dev"], {"fine"}),
        (["train", "validation", "train", "dev"], {"fine", "poor"}),
    ],
)
def test_validation_is_the_test_set_only_where_there_is_no_other(parts, expected):
    assert held_out(corpus_of([(*r, p) for r, p in zip(ROWS, parts, strict=True)])) == expected


def test_a_text_in_both_parts_is_a_test_text():
    assert held_out(corpus_of([*((*r, "train") for r in ROWS), ("bad", "neg", "test")])) == {"bad"}


@pytest.mark.parametrize("part", ["train", "test"])
def test_a_single_part_is_no_split(part):
    assert corpus_of([(*row, part) for row in ROWS]).fingerprint == corpus_of(ROWS).fingerprint


def test_the_fingerprint_covers_texts_labels_and_split_but_not_the_name():
    changed = [
        ROWS,
        [("Good", "pos"), *ROWS[1:]],
        [("good", "neg"), *ROWS[1:]],
        [(*row, "test" if row[0] == "bad" else "train") for row in ROWS],
    ]
    assert len({corpus_of(rows).fingerprint for rows in changed}) == 4
    renamed = clean(from_frame(pd.DataFrame(ROWS, columns=["text", "label"])), "other")
    assert renamed.fingerprint == corpus_of(ROWS).fingerprint


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("a", "pos"), ("b", "Pos")], "only one class, 'pos'"),
        ([("a", "1"), ("b", "2"), ("c", "3")], "3 of its 3 texts have a class of their own"),
        ([("a", ""), ("", "pos")], "no row has both"),
        ([("a", "pos"), ("a", "neg")], "none has a majority"),
        ([(*row, "fold1") for row in ROWS], "split column holds 'fold1'"),
        ([*ROWS, ("a" * (limits.TEXT_LENGTH + 1), "pos")], "1,000,000 characters in one text"),
        ([(f"{n}", f"{n // 2}") for n in range(2 * limits.CLASSES + 2)], "1,000 classes"),
    ],
)
def test_mistakes_name_their_cause(rows, cause):
    with pytest.raises(UsageError, match=f"^mine: .*{cause}"):
        corpus_of(rows)


MESSY_ROWS = st.tuples(
    st.sampled_from(["a", " a", "b", "c", "d", ""]),
    st.sampled_from(["pos", "Pos", "POS", "neg", "Neg", "1", "1.0", ""]),
    st.sampled_from(["train", "test", "dev"]),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(MESSY_ROWS, max_size=12), st.data())
def test_row_order_changes_nothing(messy, data):
    rows = [*((*row, "train") for row in ROWS), *messy]
    first, second = corpus_of(rows), corpus_of(data.draw(st.permutations(rows)))
    assert labels_of(first) == labels_of(second)
    assert first.texts == second.texts
    assert (first.fingerprint, first.notice) == (second.fingerprint, second.notice)
