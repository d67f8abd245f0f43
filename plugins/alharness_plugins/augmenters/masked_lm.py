"""Word replacement by a masked language model."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import regex

import alharness
from alharness_plugins.augmenters.tokens import UNSPACED_WORD, distinct, is_replaceable, split
from alharness_plugins.models.encoders.checkpoint import Checkpoint
from alharness_plugins.models.encoders.trial import vocabulary_of

if TYPE_CHECKING:
    from alharness_plugins.augmenters.cloze import Cloze

_MULTILINGUAL = "FacebookAI/xlm-roberta-base"
_MOST_REPLACED = 10
_SURROGATE = regex.compile(r"\p{Cs}")


class Maskable(NamedTuple):
    """A word that can be replaced, with its place in the text and among the text's tokens."""

    characters: slice
    tokens: slice


class MaskedLm:
    """Replace words with what a masked language model expects in their place.

    After Kobayashi 2018, "Contextual Augmentation", without its conditioning on the label.

    Each of `n` draws masks the share `p` of the words, and fills each gap with one of the `top`
    likeliest other words.

    The default `p` is the rate at which BERT was trained. Words are replaced in the text itself,
    since decoding the tokens would rewrite its case and spacing.
    """

    version = 1

    def __init__(
        self,
        encoder: str = "distilbert/distilbert-base-uncased",
        n: int = 5,
        p: float = 0.15,
        top: int = 10,
        revision: str | None = None,
        check_language: bool = True,
    ) -> None:
        if n < 1:
            raise ValueError("n must be at least 1")
        if not 0 < p <= 1:
            raise ValueError("p must be above 0 and at most 1")
        if top < 1:
            raise ValueError("top must be at least 1")
        self.encoder = encoder
        self.n = n
        self.p = p
        self.top = top
        self.revision = revision
        self.check_language = check_language
        self._checkpoint = Checkpoint(encoder, revision, layout="config.json")

    def weights_digest(self) -> str:
        return self._checkpoint.digest

    def fetch(self) -> None:
        self._checkpoint.folder()

    def check_texts(self, texts: Sequence[str]) -> None:
        settings = ("masked-lm", self._checkpoint.digest)
        vocabulary = vocabulary_of(self.encoder, settings, self._load_tokenizer)
        if self.check_language and vocabulary:
            vocabulary.check_reads(texts, name=self.encoder, multilingual=_MULTILINGUAL)

    def _load_tokenizer(self) -> Any:
        from alharness_plugins.augmenters.cloze import read

        tokenizer, _ = read(self.encoder, self._checkpoint.folder())
        return tokenizer

    def augment(
        self, texts: Sequence[str], labels: alharness.Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        from alharness_plugins.augmenters.cloze import load

        cloze = load(self._checkpoint)
        return [distinct(self._draws(text, cloze, rng), text) for text in texts]

    def _draws(self, text: str, cloze: "Cloze", rng: np.random.Generator) -> list[str]:
        ids, spans = cloze.tokenise(_SURROGATE.sub("?", text))
        if not (maskable := _maskable_words(text, spans)):
            return []
        count = min(math.ceil(self.p * len(split(text)[0])), _MOST_REPLACED, len(maskable))
        draws = [
            [maskable[i] for i in np.sort(rng.choice(len(maskable), count, replace=False))]
            for _ in range(self.n)
        ]
        guesses = cloze.guess(ids, [[word.tokens for word in masked] for masked in draws])
        variants = []
        for masked, rows in zip(draws, guesses, strict=True):
            variant = text
            for word, logits in reversed(list(zip(masked, rows, strict=True))):
                old = text[word.characters]
                words, scores = cloze.likeliest(logits, self.top, instead_of=old)
                new = words[np.argmax(scores + rng.gumbel(size=len(words)))] if words else old
                start, stop = word.characters.start, word.characters.stop
                variant = variant[:start] + _in_case_of(old, new) + variant[stop:]
            variants.append(variant)
        return variants


def _maskable_words(text: str, spans: list[tuple[int, int]]) -> list[Maskable]:
    """Return the words that begin and end where tokens do.

    In a script that is written without spaces, each token counts as a word.
    """
    first = {start: token for token, (start, _) in reversed(list(enumerate(spans)))}
    last = {stop: token for token, (_, stop) in enumerate(spans)}
    places = {span for span in spans if UNSPACED_WORD.fullmatch(text, *span)}
    end = 0
    for word, gap in zip(*split(text), strict=False):
        start, end = end + len(gap), end + len(gap) + len(word)
        if is_replaceable(word) and not UNSPACED_WORD.match(word):
            places.add((start, end))
    maskable: list[Maskable] = []
    for start, end in sorted(places):
        overlaps = bool(maskable) and start < maskable[-1].characters.stop
        if start in first and end in last and not overlaps:
            maskable.append(Maskable(slice(start, end), slice(first[start], last[end] + 1)))
    return maskable


def _in_case_of(old: str, new: str) -> str:
    if old.isupper():
        return new.upper()
    return new[0].upper() + new[1:] if old[0].isupper() else new
