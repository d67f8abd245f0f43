"""The shipped table, and the script that builds it."""

import hashlib
import json
import lzma
import re
import runpy
from pathlib import Path

import pytest

import alharness
from alharness_plugins.augmenters import synonyms
from alharness_plugins.augmenters.synonyms import SHA256, TABLE, table


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "build_synonyms.py"))


@pytest.fixture(scope="module")
def vocabulary():
    words = table().words
    return {*words, *(new for entry in words.values() for new in entry.similarities)}


def test_the_sum_in_the_source_is_the_tables():
    assert hashlib.sha256(lzma.decompress(TABLE.read_bytes())).hexdigest() == SHA256


def test_another_table_is_refused(monkeypatch):
    monkeypatch.setattr(synonyms, "SHA256", "0")
    with pytest.raises(alharness.AlharnessError, match="does not match"):
        table.__wrapped__()


def test_the_licence_lies_beside_the_table():
    assert "WordNet 3.0 Copyright 2006" in TABLE.with_name("LICENSE-WordNet").read_text()


@pytest.mark.parametrize(
    ("word", "synonym", "similarity"),
    [
        ("film", "movie", 0.91),
        ("film", "cinema", 0.37),
        ("stories", "tales", 0.89),
        ("terrible", "awful", 0.56),
        ("really", "truly", 0.82),
    ],
)
def test_similarities(word, synonym, similarity):
    assert table().words[word].similarities[synonym] == pytest.approx(similarity, abs=0.006)


def test_every_word_is_letters_only_and_no_stop_word(vocabulary):
    assert all(re.fullmatch("[a-z]+", word) for word in vocabulary)
    assert vocabulary.isdisjoint(alharness.text.STOP_WORDS)


def test_no_slur_obscenity_or_negation_is_in_the_table(vocabulary, script):
    assert not [word for word in vocabulary if re.search("fuck|shit|^nigg(?!l)|whore|^piss", word)]
    assert vocabulary.isdisjoint(script["OFFENSIVE"] | script["KEPT"])


def test_the_script_builds_a_table_from_senses(script):
    def sense(uses, spelling, offensive=False):
        return script["Sense"](uses, spelling, offensive)

    senses = {
        ("film", "noun"): {"movie": sense(2, "film"), "coating": sense(0, "film")},
        ("movie", "noun"): {"movie": sense(9, "movie")},
        ("flick", "noun"): {"movie": sense(0, "flick")},
        ("picture", "noun"): {"movie": sense(9, "picture"), "rude": sense(0, "picture", True)},
        ("home_movie", "noun"): {"movie": sense(9, "home_movie")},
    }
    built = json.loads(script["build"](senses))
    cosine = pytest.approx(3 / (3**2 + 0.5**2) ** 0.5, abs=0.001)
    assert built["words"]["film"][3] == {"movie": cosine}
    assert built["words"]["films"][3] == {"movies": cosine}
    assert "picture" not in built["words"]
    assert built["phrases"] == ["home movie", "home movies"]
