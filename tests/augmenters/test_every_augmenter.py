"""What holds for every built-in augmenter that varies texts by rule."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from alharness_plugins.augmenters import alharness_augmenters

EDITING = ["plsda", "eda", "aeda"]
BUILT_IN = {name: alharness_augmenters()[name] for name in ["none", "repeat", *EDITING]}
REVIEW = "The story is really terrible, and the films that followed were probably awful too."


def variants(name, text, seed=0, **parameters):
    augmenter = BUILT_IN[name](**parameters)
    return augmenter.augment([text], np.zeros(1, int), np.random.default_rng(seed))[0]


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_text_of_any_script_gets_a_list_of_strings(name):
    texts = [REVIEW, "", "of the and", "😀😀 👍🏽", "这部电影真的很好看", "ужасный фильм", "\ud800"]
    result = BUILT_IN[name]().augment(texts, np.zeros(len(texts), int), np.random.default_rng(0))
    assert len(result) == len(texts)
    assert all(type(variant) is str for found in result for variant in found)


def test_none_adds_nothing_and_repeat_adds_copies():
    assert variants("none", REVIEW) == []
    assert variants("repeat", REVIEW) == [REVIEW] * 5
    assert variants("repeat", REVIEW, n=2) == [REVIEW] * 2


@pytest.mark.parametrize("name", EDITING)
def test_variants_are_distinct_and_follow_the_seed(name):
    found = variants(name, REVIEW)
    assert len({REVIEW, *found}) == 1 + len(found) > 5
    assert found == variants(name, REVIEW) != variants(name, REVIEW, seed=1)


@pytest.mark.parametrize("name", EDITING)
@pytest.mark.parametrize("text", ["", " \n", "?!", "<br /><br />"])
def test_a_text_without_words_has_no_variant(name, text):
    assert variants(name, text) == []


@pytest.mark.parametrize("name", EDITING)
def test_punctuation_digits_and_contractions_stay_as_typed(name):
    found = variants(name, "Great film!!! (Really.) It's 10/10, isn't it?", n=50)
    assert found
    for variant in found:
        assert re.search(r"!!!.*\(.*\.\).*,.*\?$", variant)
        assert set(re.findall(r"\w*['/]\w*", variant)) <= {"It's", "10/10", "isn't"}


@pytest.mark.parametrize("name", EDITING)
def test_white_space_and_markup_stay(name):
    found = variants(name, "the  terrible\tfilm\nstory<br />really", n=50)
    assert found
    for variant in found:
        assert re.search(r"\t.*\n.*<br />", variant)
        assert "  " in variant or name == "eda"  # A deleted word takes one space with it.


@pytest.mark.parametrize("name", EDITING)
def test_no_underscore_comes_from_wordnet(name):
    found = variants(name, "movie film picture", n=200)
    assert found
    assert "_" not in "".join(found)


@pytest.mark.parametrize("name", ["plsda", "eda"])
def test_a_synonym_has_the_case_of_its_word(name):
    for word, has_case in [("TERRIBLE", str.isupper), ("Terrible", str.istitle)]:
        found = variants(name, word)
        assert found
        assert all(map(has_case, found))


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        *((name, "n", 0) for name in ["repeat", *EDITING]),
        ("plsda", "p", 0),
        ("plsda", "p", float("nan")),
        ("plsda", "threshold", 1.5),
        ("plsda", "pos", "noun+verbs"),
        ("plsda", "pos", ""),
        ("eda", "alpha", 2),
        ("aeda", "ratio", 0),
    ],
)
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(ValueError, match=f"^{parameter} must"):
        BUILT_IN[name](**{parameter: value})


def test_a_bare_process_gives_the_same_variants_with_no_network_or_home(tmp_path):
    script = f"""
import sys
def refuse_network(event, arguments):
    assert not event.startswith("socket."), event
sys.addaudithook(refuse_network)
import numpy as np
from alharness_plugins.augmenters import alharness_augmenters
kinds = [alharness_augmenters()[name] for name in {list(BUILT_IN)}]
print([kind().augment([{REVIEW!r}], [0], np.random.default_rng(0))[0] for kind in kinds])
assert not {{"nltk", "textblob", "lemminflect", "scipy"}} & set(sys.modules)
"""
    environment = {"PATH": os.defpath, "HOME": str(tmp_path), "PYTHONHASHSEED": "7"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.strip() == str([variants(name, REVIEW) for name in BUILT_IN])
    assert list(tmp_path.iterdir()) == []
