"""Each method against its paper's description, written out for words between single spaces."""

import numpy as np
import pytest

from alharness_plugins.augmenters.aeda import Aeda
from alharness_plugins.augmenters.eda import Eda
from alharness_plugins.augmenters.synonyms import synonyms

TEXTS = [
    "terrible film",
    "the story is really terrible and the films that followed it were probably all awful too",
]


def variants(augmenter, text, seed=0):
    return augmenter.augment([text], np.zeros(1, int), np.random.default_rng(seed))[0]


def literal_eda(text, alpha, rng):
    original, words = text.split(), text.split()
    n = max(1, int(alpha * len(words)))
    sources = [i for i, word in enumerate(words) if synonyms(word)]
    operation = rng.choice(["replace", "insert", "swap", "delete"])
    if operation == "replace":
        for i in rng.permutation(sources)[:n]:
            words[i] = rng.choice(synonyms(original[i]))
    elif operation == "insert":
        for i in rng.choice(sources, n):
            words.insert(rng.integers(len(words) + 1), rng.choice(synonyms(original[i])))
    elif operation == "swap":
        for _ in range(n):
            i, j = rng.choice(len(words), 2, replace=False)
            words[i], words[j] = words[j], words[i]
    else:
        words = [word for word in words if rng.random() >= alpha] or [rng.choice(words)]
    return " ".join(words)


def literal_aeda(text, rng):
    words = text.split()
    count = rng.integers(1, max(1, len(words) // 3) + 1)
    marks = {i: rng.choice(list(".;?:!,")) for i in rng.choice(len(words), count, replace=False)}
    result = []
    for i, word in enumerate(words):
        result += [marks[i], word] if i in marks else [word]
    return " ".join(result)


def new(draws, text):
    return [draw for i, draw in enumerate(draws) if draw not in [text, *draws[:i]]]


@pytest.mark.parametrize("alpha", [0.05, 0.3, 1])
@pytest.mark.parametrize("text", TEXTS)
def test_eda_equals_the_literal_version(text, alpha):
    rng = np.random.default_rng(0)
    draws = [literal_eda(text, alpha, rng) for _ in range(200)]
    assert variants(Eda(n=200, alpha=alpha), text) == new(draws, text)


@pytest.mark.parametrize("text", TEXTS)
def test_aeda_equals_the_literal_version(text):
    rng = np.random.default_rng(0)
    draws = [literal_aeda(text, rng) for _ in range(200)]
    assert variants(Aeda(n=200), text) == new(draws, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("很好", {"好很", "很", "好"}),
        ("ужасный фильм!", {"фильм ужасный!", "ужасный!", "фильм!"}),
        ("बहुत अच्छा", {"अच्छा बहुत", "बहुत", "अच्छा"}),
        ("👍🏽😀", {"😀👍🏽", "👍🏽", "😀"}),
        ("the", set()),
        ("好", set()),
        ("the the", {"the"}),
    ],
)
def test_eda_swaps_and_deletes_whole_words_in_any_script(text, expected):
    assert set(variants(Eda(n=100, alpha=0.5), text)) == expected


def test_aeda_inserts_between_the_characters_of_chinese():
    expected = {text for mark in ".;?:!," for text in (f"{mark} 很好", f"很{mark} 好")}
    assert set(variants(Aeda(n=200), "很好")) == expected
