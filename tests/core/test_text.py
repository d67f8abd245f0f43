import pickle
import unicodedata
from collections import Counter
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from alharness import text as text_module
from alharness import word_counts
from alharness.text import TfIdf, content_words, lsa, words
from alharness.word_counts import WordCounts
from support import toy_frame


def spaced(text):
    return " ".join(words(text)).encode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's GOOD<br />10/10", ["it", "s", "good", "10", "10"]),
        ("Привет, мир", ["привет", "мир"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("很好的iPhone😀", ["很", "好", "的", "iphone", "😀"]),
        ("cafe\u0301", ["café"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected


@given(st.text(st.characters() | st.sampled_from("aB1 _#\u0301\u0338=好😀\ud800")))
def test_the_ascii_shortcut_changes_nothing(text):
    assert words(text) == text_module._WORD.findall(unicodedata.normalize("NFC", text.lower()))


def test_content_words_drop_noise_but_keep_chinese():
    assert content_words("It is a good film, x 10 好") == ["good", "film", "好"]


def test_tfidf_equals_scikit_learn():
    texts = toy_frame(40).text.tolist()
    ours = TfIdf()
    ours.fit_transform(texts[:30])
    theirs = TfidfVectorizer(analyzer=words, sublinear_tf=True, vocabulary=ours.vocabulary)
    expected = theirs.fit(texts[:30]).transform([*texts, ""]).toarray()
    np.testing.assert_allclose(ours.transform([*texts, ""]).toarray(), expected, atol=1e-6)


PIECES = st.sampled_from(["a", "b", "aaaaaaa", "a" * 8, "é", "好", " ", " "])


@given(st.lists(st.lists(PIECES, max_size=12).map("".join), max_size=8), st.sampled_from([1, 18]))
def test_a_row_counts_its_text_s_words_in_the_order_of_their_first_use(texts, slot_bits):
    with mock.patch.multiple(word_counts, _SLOT_BITS=slot_bits, _BATCH=2):
        counts, lexicon = WordCounts(spaced).matrix(texts)
    for text, (start, end) in zip(texts, pairwise(counts.indptr), strict=True):
        row = zip(counts.indices[start:end], counts.data[start:end], strict=True)
        assert [(lexicon[word], n) for word, n in row] == list(Counter(words(text)).items())


@pytest.mark.parametrize("kept_bytes", [0, 10**9])
def test_no_bit_depends_on_what_the_process_read_before(monkeypatch, kept_bytes):
    monkeypatch.setattr(word_counts, "KEPT_BYTES", kept_bytes)
    texts = toy_frame(60).text.tolist()

    def results_after(earlier):
        monkeypatch.setattr(text_module, "_word_counts", WordCounts(spaced))
        TfIdf().fit_transform(earlier)
        tfidf = TfIdf()
        rows = [tfidf.fit_transform(texts[:30]), tfidf.transform(texts)]
        arrays = [array for each in rows for array in (each.data, each.indices, each.indptr)]
        return tfidf.vocabulary, [array.tobytes() for array in [*arrays, lsa(texts)]]

    assert results_after([]) == results_after(["other words", *reversed(texts)])


def test_a_fitted_tfidf_works_in_a_process_that_read_other_texts(monkeypatch):
    tfidf = TfIdf()
    rows = tfidf.fit_transform(["good film", "bad film"])
    monkeypatch.setattr(text_module, "_word_counts", WordCounts(spaced))
    again = pickle.loads(pickle.dumps(tfidf)).transform(["film bad unknown", "film good"])
    assert list(tfidf.vocabulary) == ["good", "film", "bad"]
    np.testing.assert_allclose(again.toarray(), rows.toarray()[::-1])


@pytest.mark.parametrize(("kept_bytes", "readings"), [(0, 3), (10**9, 1)])
def test_a_text_is_read_again_only_past_the_bound(monkeypatch, kept_bytes, readings):
    seen = []
    monkeypatch.setattr(word_counts, "KEPT_BYTES", kept_bytes)
    counts = WordCounts(lambda text: seen.append(text) or spaced(text))
    for other in ("one", "two", "three"):
        counts.matrix([other, "in every pool"])
    assert seen.count("in every pool") == readings


def test_vectors_have_unit_length_or_none():
    vectors = lsa(["good film", "good meal", "?!", "很好"])
    assert vectors.shape == (4, 100)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 0, 1], atol=1e-5)
    assert vectors[0] @ vectors[1] > 0.1
    assert abs(vectors[0] @ vectors[3]) < 1e-4
    assert not lsa(["?", "!"]).any()


def test_a_worker_counts_only_the_texts_that_no_other_has(monkeypatch, tmp_path):
    monkeypatch.setattr(word_counts.cache, "scratch_folder", lambda: tmp_path)
    texts, seen = toy_frame(1500).text.tolist(), []
    WordCounts(spaced).matrix(texts[:1200])
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-5])  # Its last batch is still being written.
    second = WordCounts(lambda text: seen.append(text) or spaced(text))
    second.matrix(["words of its own"])
    counts, lexicon = second.matrix(texts)
    assert len(seen) == 1 + 300 + word_counts._BATCH
    for text, row in zip(texts, counts.toarray(), strict=True):
        assert {lexicon[word]: row[word] for word in row.nonzero()[0]} == Counter(words(text))
