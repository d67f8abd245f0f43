"""Scores the model that the answers have trained on another file, which has labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from alharness.data.twins import exact_twins, near_twins
from alharness.errors import UsageError
from alharness.labelling.classes import own_classes
from alharness.labelling.classifier import TextClassifier
from alharness.labelling.intervals import accuracy, macro_f1
from alharness.labelling.output import other_source
from alharness.labelling.session import Session
from alharness.labelling.trainer import Trainer
from alharness.notices import counted, notice


def test_model(session: Session, trainer: Trainer, other: Path) -> Iterator[str]:
    """Yield the accuracy and macro-F1 on those labelled texts that are new to the model."""
    labelled = _labelled_texts(session, other)
    classifier = TextClassifier(session, trainer)
    texts = _unlike(_learnt_from(session, trainer), list(labelled))
    if not texts:
        raise UsageError(
            f"Every labelled text of {other} is one that the model has learnt from, or a near "
            "copy of one. Test it on other texts."
        )
    if left_out := len(labelled) - len(texts):
        yield (
            f"Left out {counted(left_out, 'text')} that the model has learnt from, near copies "
            "included. A sampler picks hard texts, so if those are many, the rest is easier than "
            "new texts are."
        )
    truth = np.array([labelled[text] for text in texts])
    probabilities = classifier.predict_proba(texts).to_numpy()
    predicted, present = probabilities.argmax(axis=1), len(set(truth.tolist()))
    yield (
        f"On {counted(len(texts), 'text')} of {other}, with 95% intervals: accuracy "
        f"{accuracy(truth, predicted)}, macro-F1 {macro_f1(truth, predicted)}. The model's "
        f"confidence averages {probabilities.max(axis=1).mean():.0%}."
    )
    if present < len(session.classes):
        yield f"Macro-F1 is over the {present} of {len(session.classes)} classes that those have."


def _labelled_texts(session: Session, path: Path) -> dict[str, int]:
    """Map each distinct text of the file to the class that a person gave it."""
    source, lookup = other_source(session, path), session.class_lookup
    notice(source.notice)
    labels = source.given_labels(own_classes(source, lookup, lookup.renamed(source.row_labels)))
    if not labels:
        raise UsageError(
            f"{path} has no labels to test on. It needs a column in which people gave this "
            f"model's classes, such as {session.classes[0]!r}."
        )
    keyed = zip(source.keys, source.texts, strict=True)
    return {text: labels[key] for key, text in keyed if key in labels}


def _learnt_from(session: Session, trainer: Trainer) -> list[str]:
    """Return the texts that trained or calibrated the model, an assistant's and variants too."""
    learner = trainer.learner(session.snapshot())
    return [
        *map(session.text, session.known),
        *learner.rows_before_extra.texts,
        *learner.extra.texts,
    ]


def _unlike(known: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return those of the texts that are no twin of a known one."""
    together = [*known, *texts]
    firsts = np.minimum(exact_twins(together), near_twins(together))[len(known) :]
    return [text for text, first in zip(texts, firsts, strict=True) if first >= len(known)]
