"""English synonyms, from the table that scripts/build_synonyms.py makes of WordNet 3.0."""

import hashlib
import json
import lzma
from functools import cache
from pathlib import Path
from typing import NamedTuple

import alharness

TABLE = Path(__file__).with_name("synonyms.json.xz")
# Of the unpacked table. A new table needs a new `version` of `plsda` and `eda`.
SHA256 = "b802b7fb42606a29262c3870c7db5f6211f8107b1c52e730cb58dc4f614164ae"

PARTS_OF_SPEECH = frozenset({"noun", "adjective", "adverb", "verb"})
_CASES = {"lower": str.lower, "title": str.title, "upper": str.upper}


class Entry(NamedTuple):
    """What is known about one form of a word, such as "films"."""

    pos: str
    """Its commonest part of speech."""
    cases: list[str]
    """The cases in which it is an ordinary word, and not a name."""
    also_verb: bool
    similarities: dict[str, float]
    """Its synonyms, inflected as it is, with their similarity to it."""


class SynonymTable(NamedTuple):
    """Words that have synonyms, and the fixed phrases that contain them. All are in lower case."""

    words: dict[str, Entry]
    phrases: frozenset[str]


@cache
def table() -> SynonymTable:
    """Return the table of synonyms, which is read once in each process."""
    content = lzma.decompress(TABLE.read_bytes())
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise alharness.AlharnessError(f"{TABLE.name} does not match SHA256 in synonyms.py")
    raw = json.loads(content)
    words = {word: Entry(*fields) for word, fields in raw["words"].items()}
    return SynonymTable(words, frozenset(raw["phrases"]))


def synonyms(word: str, threshold: float = 0.0) -> list[str]:
    """Return the synonyms that are at least this similar to a word, in its case and inflection."""
    if entry := table().words.get(word.lower()):
        for case in map(_CASES.__getitem__, entry.cases):
            if case(word) == word:
                return [
                    case(new) for new, value in entry.similarities.items() if value >= threshold
                ]
    return []
