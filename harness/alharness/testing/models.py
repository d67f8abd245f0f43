"""Conformance checks for models."""

from collections.abc import Sequence

import numpy as np

from alharness.api import Integers
from alharness.loop.classifier import Classifier, TrainingSet
from alharness.loop.ledger import Pool
from alharness.loop.stopwatch import Stopwatch
from alharness.registry.choice import Choice
from alharness.testing.examples import AWKWARD_TEXTS, expect, expect_repeatable, labelled_texts

_TEXTS, _LABELS = labelled_texts(30)
_UNSEEN, _UNSEEN_LABELS = labelled_texts(12, seed=1)


def _new(choice: Choice) -> Classifier:
    texts = (*_TEXTS, *AWKWARD_TEXTS)
    return Classifier(choice, Pool(np.arange(len(texts)), texts, ("a", "b", "c")), Stopwatch())


def _train(
    classifier: Classifier, texts: Sequence[str] = _TEXTS, labels: Integers = _LABELS
) -> Classifier:
    return classifier.train(
        TrainingSet(texts, labels, np.ones(len(texts))), np.random.default_rng(0)
    )


def _only(*classes: int) -> tuple[list[str], Integers]:
    kept = np.flatnonzero(np.isin(_LABELS, classes))
    return [_TEXTS[i] for i in kept], _LABELS[kept]


def learns(choice: Choice) -> None:
    """It learns three easy classes, with a row of probabilities for each text."""
    predicted = _train(_new(choice)).predict_proba(_UNSEEN).argmax(axis=1)
    accuracy = np.mean(predicted == _UNSEEN_LABELS)
    expect(accuracy > 0.5, f"Only {accuracy:.0%} of its predictions were right.")


def takes_one_class(choice: Choice) -> None:
    """Trained on one class, it still has a column for each."""
    predicted = _train(_new(choice), *_only(1)).predict_proba(_TEXTS[1::3]).argmax(axis=1)
    expect((predicted == 1).all(), "It predicted a class that it had never seen.")


def keeps_its_columns(choice: Choice) -> None:
    """Columns keep their meaning while a class is absent."""
    texts, labels = _only(0, 2)
    predicted = _train(_new(choice), texts, labels).predict_proba(texts).argmax(axis=1)
    expect(np.mean(predicted == labels) > 0.6, "With classes 0 and 2, it missed its own examples.")


def takes_awkward_texts(choice: Choice) -> None:
    """It trains on and predicts empty texts, emoji, Chinese and long texts."""
    texts = [*_TEXTS, *AWKWARD_TEXTS]
    classifier = _train(_new(choice), texts, np.arange(len(texts)) % 3)
    classifier.predict_proba([*AWKWARD_TEXTS, "wholly unknown words"])
    if hasattr(classifier.model, "embed"):
        classifier.embed(AWKWARD_TEXTS)


def starts_from_scratch(choice: Choice) -> None:
    """The same seed gives the same model, whatever it was fitted on before."""
    fresh = _train(_new(choice)).predict_proba(_UNSEEN)
    used = _train(_train(_new(choice), *_only(0, 1))).predict_proba(_UNSEEN)
    expect_repeatable(np.allclose(fresh, used, atol=1e-4))


def stands_alone(choice: Choice) -> None:
    """A prediction depends neither on other texts in the call, nor on other models."""
    classifier = _train(_new(choice))
    together = classifier.predict_proba(_UNSEEN)[:3]
    _train(_new(choice), *_only(1))
    alone = np.concatenate([classifier.predict_proba([text]) for text in _UNSEEN[:3]])
    expect(np.allclose(together, alone, atol=1e-3), "The same text got two predictions.")


CHECKS = (
    learns,
    takes_one_class,
    keeps_its_columns,
    takes_awkward_texts,
    starts_from_scratch,
    stands_alone,
)
