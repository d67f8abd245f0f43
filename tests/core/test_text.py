import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from alharness.text import TfIdf, content_words, lsa, words
from support import toy_frame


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


@given(st.text(st.characters(codec="ascii")))
def test_the_ascii_shortcut_changes_nothing(text):
    assert [*words(text), "é"] == words(f"{text} é")


def test_content_words_drop_noise_but_keep_chinese():
    assert content_words("It is a good film, x 10 好") == ["good", "film", "好"]


def test_tfidf_equals_scikit_learn():
    texts = toy_frame(40).text.tolist()
    ours = TfIdf()
    ours.fit_transform(texts[:30])
    theirs = TfidfVectorizer(analyzer=words, sublinear_tf=True, vocabulary=ours.vocabulary)
    expected = theirs.fit(texts[:30]).transform([*texts, ""]).toarray()
    np.testing.assert_allclose(ours.transform([*texts, ""]).toarray(), expected, atol=1e-6)


def test_vectors_have_unit_length_or_none():
    vectors = lsa(["good film", "good meal", "?!", "很好"])
    assert vectors.shape == (4, 100)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 0, 1], atol=1e-5)
    assert vectors[0] @ vectors[1] > 0.1
    assert abs(vectors[0] @ vectors[3]) < 1e-4
    assert not lsa(["?", "!"]).any()
