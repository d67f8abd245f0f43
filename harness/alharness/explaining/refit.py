"""Trains a run's last model again, through the loop, to see what its record does not hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from alharness.api import Extra, Floats, Integers
from alharness.data.split import Split
from alharness.loop.ledger import Example, Ledger
from alharness.loop.simulation import Setup, Simulation
from alharness.records import Checkpoint, Round, Run
from alharness.text import words

T = TypeVar("T")

BINS = 10
EXAMPLES = 3
_TEXTS_COMPARED = 200
_VARIANTS_COMPARED = 4


class ShownText(NamedTuple):
    """A text that the explanation quotes: a pick, a variant or one with a free label."""

    kind: str
    label: str
    text: str
    original: str | None = None
    """The text that it was made from, if it is a variant."""
    true_label: str | None = None
    """Its true class, if its label was a free one."""


@dataclass(frozen=True)
class Variants:
    """How variants differ from their originals, in a sample of both."""

    per_text: float
    added: Counter[str]
    """The words that a variant has and its original lacks."""
    lost: int
    words: int
    """The number of words in the originals, counted once for each variant."""


@dataclass(frozen=True)
class FreeLabels:
    """Texts of the pool that an augmenter labelled without paying."""

    given: int
    right: int


@dataclass(frozen=True)
class Refit:
    """How a run's last model behaves on the test set, and what it was trained on."""

    confusion: Integers
    """Test texts by true class (rows) and predicted class."""
    calibration: Floats
    """A row per tenth of confidence: its test texts, their summed confidence, and those right."""
    lengths: Integers
    """The number of words in each test text."""
    is_right: NDArray[np.bool_]
    """Whether it gets each test text right."""
    variants: Variants
    free_labels: FreeLabels
    shown_texts: list[ShownText]


def refit(
    setup: Setup, rounds: Sequence[Round], run: Run, split: Split, _: Checkpoint
) -> Iterator[Refit]:
    """Buy what the record bought, train the model, and measure it. A worker runs this."""
    simulation = Simulation(setup, split, run.seed)
    for round_ in rounds:
        simulation.buy(round_)
    learner, truth, classes = simulation.learner, split.test.labels, len(split.classes)
    probabilities = learner.classifier().predict_proba(split.test.texts)
    predicted = probabilities.argmax(axis=1)
    free = _free_labels(learner.extra, learner.ledger, split)
    yield Refit(
        confusion=np.bincount(truth * classes + predicted, minlength=classes**2).reshape(
            classes, -1
        ),
        calibration=_calibration(probabilities.max(axis=1), predicted == truth),
        lengths=_lengths(split.test.texts),
        is_right=predicted == truth,
        variants=_variants(learner.training_examples),
        free_labels=FreeLabels(len(free), sum(e.label == e.true_label for e in free)),
        shown_texts=[*_some_variants(learner.training_examples, split), *spread(free, EXAMPLES)],
    )


def class_names(classes: Sequence[str]) -> list[str]:
    """Name the classes. Where one stands against the rest, the rest has no name of its own."""
    return [name or "(the rest)" for name in classes]


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    """Take at most `count` items, evenly spaced along the sequence."""
    return items[:: max(len(items) // count, 1)][:count]


@lru_cache(maxsize=1)
def _lengths(texts: tuple[str, ...]) -> Integers:
    return np.array([len(words(text)) for text in texts])


def _calibration(confidence: Floats, is_right: NDArray[np.bool_]) -> Floats:
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return np.column_stack([np.bincount(bins, w, BINS) for w in (None, confidence, is_right)])


def _variants(examples: Sequence[Example]) -> Variants:
    added: Counter[str] = Counter()
    lost = total = 0
    for example in spread([each for each in examples if each.variants], _TEXTS_COMPARED):
        original = Counter(words(example.text))
        for variant in spread(example.variants, _VARIANTS_COMPARED):
            changed = Counter(words(variant))
            added += changed - original
            lost += (original - changed).total()
            total += original.total()
    per_text = sum(len(example.variants) for example in examples) / len(examples)
    return Variants(per_text, added, lost, total)


def _some_variants(examples: Sequence[Example], split: Split) -> list[ShownText]:
    """Choose a few variants of short texts, in which a reader can spot the change."""
    varied = [each for each in examples if set(each.variants) - {each.text}]
    short = sorted(varied, key=lambda each: len(each.text))[: (len(varied) + 1) // 2]
    classes = class_names(split.classes)
    return [
        ShownText("variant", classes[each.label], each.variants[0], each.text)
        for each in spread(short[::-1], EXAMPLES)
    ]


def _free_labels(extra: Extra, ledger: Ledger, split: Split) -> list[ShownText]:
    pool, classes = split.pool, class_names(split.classes)
    unpaid = ledger.unlabelled.tolist() if len(extra.texts) else []
    truth = {pool.texts[place]: pool.labels[place] for place in unpaid}
    return [
        ShownText("free label", classes[label], text, true_label=classes[truth[text]])
        for text, label in zip(extra.texts, np.asarray(extra.labels).tolist(), strict=True)
        if text in truth
    ]
