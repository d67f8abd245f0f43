import re
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from alharness_plugins.augmenters.plsda import Plsda, draw_choices
from alharness_plugins.augmenters.tokens import join, split

SEEDED = settings(max_examples=100, derandomize=True, database=None, deadline=None)
ALL = 10_000


def variants(text, **parameters):
    return Plsda(**parameters).augment([text], np.zeros(1, int), np.random.default_rng(0))[0]


def test_a_word_with_two_candidates_has_two_variants():
    assert sorted(variants("story")) == ["narrative", "tale"]


@pytest.mark.parametrize("p", [1e-300, 0.5, 1 - 1e-15])
def test_all_variants_come_when_there_are_few(p):
    pairs = product(["film", "movie", "cinema"], ["story", "tale", "narrative"])
    expected = [f"{first}, {second}" for first, second in pairs][1:]
    assert sorted(variants("film, story", n=20, p=p)) == sorted(expected)


def test_p_of_one_replaces_every_word():
    assert sorted(variants("movie, story", p=1)) == ["film, narrative", "film, tale"]


@pytest.mark.parametrize("p", [1e-9, 1])
def test_a_long_text_gets_n_variants_whatever_p_is(p):
    assert len(set(variants("story, " * 1500, p=p))) == 5


def test_words_are_replaced_with_probability_p_by_uniform_candidates():
    counts = Counter(" ".join(variants("story " * 1000, p=0.2, n=10)).split())
    shares = {word: count / 10_000 for word, count in counts.items()}
    assert shares == pytest.approx({"story": 0.8, "tale": 0.1, "narrative": 0.1}, abs=0.015)


def test_choices_are_distributed_as_if_repeats_were_drawn_again():
    sizes, p, n, rng = [1, 2], 0.2, 3, np.random.default_rng(0)

    def literal():
        found = set()
        while len(found) < n:
            choice = tuple(rng.integers(size) + 1 if rng.random() < p else 0 for size in sizes)
            if any(choice):
                found.add(choice)
        return found

    ours = Counter(c for _ in range(2000) for c in draw_choices(sizes, p, n, rng))
    theirs = Counter(c for _ in range(2000) for c in literal())
    assert ours.keys() == theirs.keys()
    assert chi2_contingency([[ours[c], theirs[c]] for c in ours]).pvalue > 0.01


def test_threshold_and_pos_choose_the_candidates():
    assert variants("film", threshold=0.5) == ["movie"]
    assert variants("bought the movie") == ["bought the film"]
    assert variants("bought the movie", pos="verb") == ["purchased the movie"]


def test_each_replacement_has_the_case_of_its_word():
    found = variants("TERRIBLE Movie. terrible movie.", n=ALL)
    assert "AWFUL Movie. dreadful film." in found
    assert all(re.fullmatch(r"[A-Z]+ [A-Z][a-z]+\. [a-z]+ [a-z]+\.", text) for text in found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("an awful film", "a terrible film"),
        ("an awful film", "an unspeakable movie"),
        ("A terrible film", "An awful film"),
        ("A TERRIBLE FILM", "AN AWFUL FILM"),
        ("AN AWFUL FILM", "A TERRIBLE FILM"),
        ('a  "terrible" film', 'an  "awful" film'),
        ("the world, a world", "the world, a universe"),
        ("an honest man", "an honorable man"),
        ("the grade A car", "the grade A automobile"),
        ("two films", "two movies"),
        ("the children", "the kids"),
        ("It ended.<br /><br />Terrible, I say", "It ended.<br /><br />Awful, I say"),
    ],
)
def test_articles_and_inflections_agree(text, expected):
    assert expected in variants(text, n=ALL)


def test_no_variant_has_a_wrong_article_or_number():
    for variant in variants("an awful film", n=ALL):
        assert re.match("an [aeiou]|a [^aeiou]", variant)
    assert variants("two films", n=ALL) == ["two movies"]


@pytest.mark.parametrize(
    "kept",
    [
        "not good",
        "never",
        "hardly",
        "Bruce Lee",
        "Terrible Ivan",
        "by Mr. Little",
        "in Toy Story",
        "https://example.com/terrible/film?story=1,film",
        "www.film.example",
        "film.example/story",
        "terrible.film@story.example",
        "@film #story",
        '<br /><a title="terrible film">',
        "film-like film's 35film film_noir filmé",
        "special effects",
        "we film",
        "they just film",
        "they don’t film",
        "bigger, biggest",
    ],
)
def test_negations_names_addresses_markup_phrases_and_verbs_stay(kept):
    found = variants(f"{kept} (story)", n=ALL)
    assert sorted(found) == [f"{kept} (narrative)", f"{kept} (tale)"]


def test_a_negated_word_changes_but_its_negation_does_not():
    assert {text.split()[0] for text in variants("never boring", threshold=0)} == {"never"}


@pytest.mark.parametrize("text", ["", "it is not the very same", "😀👍🏽", "这部电影真的很好看"])
def test_no_variant_where_none_exists(text):
    assert variants(text) == []


@SEEDED
@given(st.text() | st.text("ab_-'.@#<>/& \n好é😀"))
def test_split_and_join_lose_nothing(text):
    assert join(*split(text)) == text


@SEEDED
@given(st.lists(st.text(st.characters(exclude_categories=["Ll", "Lu"]), max_size=8), min_size=2))
def test_everything_outside_replaced_words_stays_byte_for_byte(surroundings):
    text = " story ".join(surroundings)
    found = variants(text)
    assert found
    for variant in found:
        assert re.sub("tale|narrative", "story", variant) == text
