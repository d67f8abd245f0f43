"""The views of a Chinese text: its words, its characters, and their parts of speech.

Words and parts of speech come from jieba's `posseg`. The Rust port rjieba is far faster, but it
changes the tags of most reviews. The examples below are for the text 真是很好.
"""

from __future__ import annotations

import hashlib
import logging
import warnings
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import alharness

Tagged: TypeAlias = list[tuple[str, str]]
"""Each word of a text, with its part of speech."""

STORE_BYTES = 2**29


def tag(text: str) -> Tagged:
    """Return a text's words and their parts of speech. That is slow, so it is cached on disk."""
    store = _store(alharness.cache.directory())
    key = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    tagged: Tagged | None = store.get(key)
    if tagged is None:
        tagged = [(word, part) for word, part in tagger().cut(text) if not word.isspace()]
        store[key] = tagged
    return tagged


@cache
def tagger() -> Any:
    """Return a tagger of our own, so that words added to jieba's global one have no effect."""
    with warnings.catch_warnings(action="ignore"):  # About its escapes and pkg_resources.
        import jieba.posseg

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    # By default, jieba loads its prefix table from a file in /tmp that any user may have written.
    segmenter.tmp_dir = _store(alharness.cache.directory()).directory
    segmenter.initialize()
    return jieba.posseg.POSTokenizer(segmenter)


@lru_cache(maxsize=1)
def _store(_cache_directory: Path) -> Any:
    """Open the cache of tagged texts, once for each place that the cache folder is in."""
    return alharness.cache.store(f"jieba-{version('jieba')}", size_limit=STORE_BYTES)


def word(tagged: Tagged) -> list[str]:
    """Return the words: 真是 很 好."""
    return [word for word, _ in tagged]


def char(tagged: Tagged) -> list[str]:
    """Return the characters: 真 是 很 好."""
    return [character for word, _ in tagged for character in word]


def four_tag_pos(tagged: Tagged) -> list[str]:
    """Return each character's place in its word, and the word's part of speech: B_d E_d S_d S_a."""
    return [f"{place}_{part}" for word, part in tagged for place in _places(word)]


def char_four_tag_pos(tagged: Tagged) -> list[str]:
    """Return each character with its place and part of speech: 真B_d 是E_d 很S_d 好S_a."""
    return [c + mark for c, mark in zip(char(tagged), four_tag_pos(tagged), strict=True)]


VIEWS: dict[str, Callable[[Tagged], list[str]]] = {
    "word": word,
    "char": char,
    "4tag_pos": four_tag_pos,
    "char_4tag_pos": char_four_tag_pos,
}


def aligned(tagged: Tagged, views: Sequence[str]) -> list[list[str]]:
    """Return the views at one length, by repeating a word for each of its characters."""
    if len(views) == 1:
        return [VIEWS[views[0]](tagged)]
    repeated = [word for word, _ in tagged for _ in word]
    return [repeated if view == "word" else VIEWS[view](tagged) for view in views]


def _places(word: str) -> str:
    """Mark a word's characters as beginning, middle and end, or its only one as single."""
    return "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
