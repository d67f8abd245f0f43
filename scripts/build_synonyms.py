"""Build the synonym table of the augmenters `plsda` and `eda` from WordNet 3.0.

    sudo apt-get install wordnet-base wordnet-sense-index
    pip install '.[test]'
    python scripts/build_synonyms.py /usr/share/wordnet

Tagging and inflection depend on the word alone, so they are done here, once, and the augmenters
need nothing but the table. Tags come from TextBlob's lexicon (Brill's, with additions from Gimpel
et al. 2011), and inflections from LemmInflect.

The same libraries always give the same table. The shipped one is from NLTK 3.10.4, TextBlob 0.20.1
and LemmInflect 0.2.3.
"""

import argparse
import hashlib
import io
import json
import lzma
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import lemminflect
import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader
from textblob.en import lexicon, parser

from alharness.text import STOP_WORDS
from alharness_plugins.augmenters.synonyms import TABLE

PARTS_OF_SPEECH = {"n": "noun", "a": "adjective", "r": "adverb", "v": "verb"}
# Comparatives and superlatives are absent: inflecting them invents words such as "dreadfullest".
TAGS = {
    "noun": ["NN", "NNS"],
    "adjective": ["JJ"],
    "adverb": ["RB"],
    "verb": ["VB", "VBP", "VBZ", "VBD", "VBN", "VBG"],
}
BASE_TAGS = {"NN", "JJ", "VB", "VBP"}
COMPARED_TAGS = {"JJR", "JJS", "RBR", "RBS"}

NEGATIONS = frozenset(
    """
    barely cannot cant dont hardly nary naught neither never nevermore nobody non none nope nothing
    nought nowhere rarely scarcely seldom without wont
    """.split()  # noqa: SIM905
)
# WordNet knows only senses of these that are not the usual one: "someone" is no "mortal".
FUNCTION_WORDS = frozenset(
    ["enough", "lots", "next", "plenty", "rather", "several", "somebody", "someone", "well", "yet"]
)
ABBREVIATIONS = frozenset(["atm", "meq", "min", "sec"])
KEPT = STOP_WORDS | NEGATIONS | FUNCTION_WORDS | ABBREVIATIONS
"""These carry the grammar, and a negation can carry the label."""
OFFENSIVE_DOMAINS = {"disparagement.n.01", "ethnic_slur.n.01", "obscenity.n.02"}
# What the usage domains miss, and words that become an insult or a claim about a person's race,
# sexuality or health when they are read in the wrong sense.
OFFENSIVE = frozenset(
    """
    aboriginal aborigine arse bawdyhouse bedamn bitch black boob booby bugger colored coloured
    cretin cripple crippled crippling crone cunt damn damned dwarf fuckhead fuckup gay gipsy goddam
    goddamn goddamned gyp gypsy hag harlot hillbilly homo homosexual hussy idiot imbecile john
    lunatic madhouse midget mongoloid moron mulatto negro negroid nuthouse puss pussy rape retard
    retardation retarded savage shithead slut sod spastic squaw tit titty twat wench white whore
    whoredom whorehouse
    """.split()  # noqa: SIM905
)

Lemma = tuple[str, str]
"""A word's dictionary form, and its part of speech."""


class Sense(NamedTuple):
    """One meaning of a word."""

    uses: int
    """How often the word has this meaning in WordNet's sense-tagged corpus."""
    spelling: str
    offensive: bool


Senses = dict[Lemma, dict[str, Sense]]
"""Each lemma's senses by synset, the commonest first."""


class Reader(WordNetCorpusReader):  # type: ignore[misc]
    """NLTK's reader, for a folder that holds only Princeton's database files."""

    def open(self, file: str) -> Any:
        if file == "lexnames":  # The 45 topics' names, which Debian omits and nothing here reads.
            return io.StringIO("".join(f"{number} topic 0\n" for number in range(45)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping to NLTK's own download of WordNet."""


def read_senses(folder: Path) -> Senses:
    nltk.data.path.append(str(folder))
    with warnings.catch_warnings(action="ignore"):  # It warns that it has no other languages.
        wordnet = Reader(str(folder), None)
    # `Lemma.count` would search this file anew for each of 200,000 senses.
    lines = (folder / "cntlist.rev").read_text().splitlines()
    uses = {key: int(count) for key, _, count in map(str.split, lines)}
    return {
        (word, pos): {
            lemma.synset().name(): Sense(
                uses.get(lemma.key(), 0),
                lemma.name(),
                any(
                    domain.name() in OFFENSIVE_DOMAINS
                    for domain in lemma.synset().usage_domains()
                    + [domain.synset() for domain in lemma.usage_domains()]
                ),
            )
            for lemma in wordnet.lemmas(word, letter)
        }
        for letter, pos in PARTS_OF_SPEECH.items()
        for word in wordnet.all_lemma_names(letter)
    }


def similarity(first: dict[str, Sense], second: dict[str, Sense]) -> float:
    """The cosine between two words' sense distributions: P(sense | word) ∝ uses + 1 / rank.

    WordNet's usual measures compare senses, so all synonyms would score 1.
    """
    a, b = (
        {synset: sense.uses + 1 / rank for rank, (synset, sense) in enumerate(word.items(), 1)}
        for word in (first, second)
    )
    shared = math.fsum(weight * b.get(synset, 0) for synset, weight in a.items())
    return shared / (math.hypot(*a.values()) * math.hypot(*b.values()))


@cache
def tag_of(word: str) -> str:
    """The tag from TextBlob's `PatternTagger`, which looks at no other word."""
    return str(parser.find_tags([word])[0][1])


@cache
def inflect(word: str, tag: str) -> str | None:
    """The form of a word for a tag, or None if it has none that the tagger's lexicon attests."""
    if tag == "RB":  # WordNet also lists "easy" and "awful" as adverbs.
        return word if tag_of(word) == "RB" else None
    if tag in BASE_TAGS:
        return None if tag_of(word) in COMPARED_TAGS | {"NNS"} else word
    forms = lemminflect.getInflection(word, tag, inflect_oov=False)
    if not forms or (tag == "NNS" and forms[0] == word):
        return None
    return str(forms[0]) if forms[0] in lexicon else None


def is_plain(word: str) -> bool:
    """Whether it is one word of letters, and no abbreviation, stop word or negation."""
    return re.fullmatch("(?=.*[aeiouy])[a-z]{3,}", word) is not None and word not in KEPT


def offensive_words(senses: Senses) -> frozenset[str]:
    """Words with any offensive sense: a reader cannot know that another sense was meant."""
    return OFFENSIVE | {
        word for (word, _), own in senses.items() if any(sense.offensive for sense in own.values())
    }


def synonyms(senses: Senses) -> Iterator[tuple[Lemma, dict[str, float]]]:
    """Each lemma with its candidates and their similarities, the most used lemma last."""
    offensive = offensive_words(senses)
    usable = {
        (word, pos): own
        for (word, pos), own in senses.items()
        if is_plain(word) and word not in offensive
    }
    attested = defaultdict(list)
    for (word, _), own in usable.items():
        for synset, sense in own.items():
            if sense.uses >= 1 and sense.spelling == word:  # That keeps obscure words out.
                attested[synset].append(word)
    for word, pos in sorted(usable, key=lambda it: (sum(s.uses for s in usable[it].values()), it)):
        own = usable[word, pos]
        others = {other for synset in own for other in attested[synset]} - {word}
        yield (word, pos), {other: similarity(own, usable[other, pos]) for other in others}


def ordinary_cases(word: str, pos: str, names: set[str]) -> list[str]:
    """The cases in which a word is no name: "bill" and "BILL" perhaps, but not "Bill"."""
    title_is_name = lexicon.get(word.title(), "").startswith("NNP")
    if title_is_name and word not in lexicon:
        return []
    if word in names:
        return ["lower"]
    return ["lower", "upper"] if title_is_name and pos == "noun" else ["lower", "title", "upper"]


def word_entries(senses: Senses) -> dict[str, list[Any]]:
    """For each form of each word, the fields of `synonyms.Entry`."""
    offensive = offensive_words(senses)
    names = {
        word
        for (word, pos), own in senses.items()
        if pos == "noun" and any(sense.spelling != word for sense in own.values())
    }
    verbs = {
        inflect(word, tag)
        for (word, pos), own in senses.items()
        if pos == "verb" and any(sense.uses for sense in own.values())
        for tag in ("VB", "VBZ")
    }
    entries = {}
    for (word, pos), candidates in synonyms(senses):
        for tag in TAGS[pos]:
            form = inflect(word, tag)
            if form is None or tag_of(form) != tag or not is_plain(form) or form in offensive:
                continue
            inflected = {
                new: math.floor(value * 1000 + 1e-6) / 1000
                for other, value in sorted(candidates.items())
                if (new := inflect(other, tag)) and new != form and is_plain(new)
                if new not in offensive
            }
            also_verb = pos != "verb" and form in verbs
            entries[form] = [pos, ordinary_cases(form, pos, names), also_verb, inflected]
    return {form: entry for form, entry in entries.items() if entry[1] and entry[3]}


def fixed_phrases(senses: Senses, replaceable: set[str]) -> list[str]:
    """WordNet's phrases of two or three words, such as "of course", and their plurals."""
    phrases = set()
    for lemma, pos in senses:
        *first, last = lemma.split("_")
        if len(first) in (1, 2) and re.fullmatch("[a-z_]+", lemma):
            for ending in (last, inflect(last, "NNS") if pos == "noun" else None):
                if ending and not replaceable.isdisjoint([*first, ending]):
                    phrases.add(" ".join([*first, ending]))
    return sorted(phrases)


def build(senses: Senses) -> bytes:
    words = word_entries(senses)
    table = {"words": words, "phrases": fixed_phrases(senses, set(words))}
    return json.dumps(table, sort_keys=True, separators=(",", ":")).encode()


def main() -> None:
    arguments = argparse.ArgumentParser(description="Build the augmenters' synonym table.")
    arguments.add_argument("wordnet", type=Path, help="the folder of WordNet 3.0's data.noun")
    content = build(read_senses(arguments.parse_args().wordnet.resolve()))
    TABLE.write_bytes(lzma.compress(content))
    print(f"Wrote {TABLE}. Set SHA256 in synonyms.py to {hashlib.sha256(content).hexdigest()}")


if __name__ == "__main__":
    main()
