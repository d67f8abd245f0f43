"""Words and their parts of speech, from jieba's `posseg`.

The Rust port rjieba is far faster, but it is another tagger: it changes the tags of most reviews.
"""

from __future__ import annotations

import hashlib
import logging
import warnings
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import alharness

Tagged: TypeAlias = list[tuple[str, str]]
"""Each word of a text, with its part of speech."""

STORE_BYTES = 2**29


def tag(text: str) -> Tagged:
    """The text's words, without white space. Tagging is slow, so its results are kept on disk."""
    store = _store(alharness.cache.directory())
    key = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    tagged: Tagged | None = store.get(key)
    if tagged is None:
        tagged = [(word, part) for word, part in tagger().cut(text) if not word.isspace()]
        store[key] = tagged
    return tagged


@cache
def tagger() -> Any:
    """A tagger of our own, which words added to jieba's global one do not reach."""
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
    """Opened once, and again if the cache moves."""
    return alharness.cache.store(f"jieba-{version('jieba')}", size_limit=STORE_BYTES)
