"""The views of a Chinese text, their vectors, and their batches."""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from alharness_plugins.models.mda.fitted import by_length
from alharness_plugins.models.mda.lexicon import UNKNOWN, ViewVectors, vectors
from alharness_plugins.models.mda.views import VIEWS, aligned, tag, tagger

needs_gensim = pytest.mark.skipif(not find_spec("gensim"), reason="word2vec needs gensim")


def test_the_worked_example():
    assert {name: " ".join(view(tag("真是很好"))) for name, view in VIEWS.items()} == {
        "word": "真是 很 好",
        "char": "真 是 很 好",
        "4tag_pos": "B_d E_d S_d S_a",
        "char_4tag_pos": "真B_d 是E_d 很S_d 好S_a",
    }


def test_a_long_word_has_a_middle_and_white_space_is_dropped():
    assert VIEWS["4tag_pos"](tag(" 莫名其妙\n")) == ["B_i", "M_i", "M_i", "E_i"]


def test_a_word_is_repeated_only_beside_characters():
    assert aligned(tag("真是很好"), ["word"]) == [["真是", "很", "好"]]
    assert aligned(tag("真是很好"), ["word", "char"]) == [
        ["真是", "真是", "很", "好"],
        ["真", "是", "很", "好"],
    ]


def test_a_text_is_tagged_once(monkeypatch):
    first = tag("早餐让我十分满意")
    monkeypatch.setattr(tagger(), "cut", None)
    assert tag("早餐让我十分满意") == first


@needs_gensim
def test_each_view_has_its_own_rows_and_unseen_tokens_are_zero():
    lexicon = ViewVectors(("真是很好",), ["word", "char"], width=4, max_tokens=3)
    good, bad = lexicon.encode("好，差")[[0, 2]]
    for view, row in zip(["word", "char"], good, strict=True):
        tokens, table = vectors(view, ("真是很好",), 4)
        np.testing.assert_array_equal(lexicon.vectors[row], table[tokens.index("好")])
    assert bad.tolist() == [UNKNOWN, UNKNOWN]
    assert not lexicon.vectors[UNKNOWN].any()
    assert lexicon.encode("真是很好" * 9).shape == (3, 2)


@needs_gensim
def test_characters_with_the_same_neighbours_get_like_vectors():
    rng = np.random.default_rng(0)
    topics = [[chr(0x4E00 + 40 * topic + i) for i in range(40)] for topic in range(2)]
    texts = tuple(" ".join(rng.choice(topics[i % 2], 20)) for i in range(200))
    tokens, table = vectors("char", texts, 16)
    is_first = np.isin(tokens, topics[0])
    nearest = (table @ table.T - 1e9 * np.eye(len(table))).argmax(axis=1)
    assert (is_first[nearest] == is_first).all()


@needs_gensim
def test_vectors_do_not_depend_on_the_hash_seed():
    texts = ("真是很好", "早餐让我十分满意", "房间很差")
    script = (
        "from alharness_plugins.models.mda.lexicon import vectors\n"
        f"tokens, table = vectors('char_4tag_pos', {texts!a}, 4)\n"
        "print(ascii((tokens, table.tolist())))"
    )
    tokens, table = vectors("char_4tag_pos", texts, 4)
    other = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONHASHSEED": "12345"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert other.stdout.strip() == ascii((tokens, table.tolist()))


def test_batches_by_length_keep_their_rows_and_save_padding():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 129, 256)
    batches = np.concatenate([rng.permutation(256) for _ in range(3)]).reshape(-1, 32)
    dealt = by_length(batches, lengths, rng)
    assert np.bincount(dealt.ravel()).tolist() == [3] * 256
    assert all(len(set(batch)) == 32 for batch in dealt)
    assert lengths[dealt].max(axis=1).mean() < 0.65 * lengths[batches].max(axis=1).mean()
