"""Scores the model that the answers have trained on another file, which has labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from alharness.api import Floats, Integers
from alharness.data.twins import exact_twins, near_twins
from alharness.errors import UsageError
from alharness.labelling.classes import own_classes
from alharness.labelling.classifier import TextClassifier
from alharness.labelling.estimate import Share
from alharness.labelling.output import other_source
from alharness.labelling.session import Session
from alharness.labelling.trainer import Trainer
from alharness.loop.scoring import standard_scores
from alharness.notices import counted, notice

_DRAWS = 2000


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


def accuracy(truth: Integers, predicted: Integers) -> Share:
    """Return the share of right predictions, with Clopper and Pearson's interval."""
    test = binomtest(int((truth == predicted).sum()), len(truth))
    interval = test.proportion_ci()
    return Share(interval.low, interval.high, test.statistic)


def macro_f1(truth: Integers, predicted: Integers) -> Share:
    """Return the mean F1 of the classes in `truth`, with an interval from a Bayesian bootstrap.

    As in Clopper and Pearson's interval, the lower end counts one more miss and the upper end one
    more hit, so that a few texts never look certain. Each goes to the rarest class, which it moves
    most.
    """
    rng = np.random.default_rng(0)
    classes, sizes = np.unique(truth, return_counts=True)
    pairs, counts = np.unique([truth, predicted], axis=1, return_counts=True)
    weights = rng.gamma(counts, size=(_DRAWS, len(counts)))
    is_actual, is_claimed = pairs[:, :, None] == classes
    hits = weights @ (is_actual & is_claimed)
    errors = weights @ (is_actual ^ is_claimed)
    one_more = np.outer(rng.exponential(size=_DRAWS), classes == classes[sizes.argmin()])

    def scores(hits: Floats, errors: Floats) -> Floats:
        return np.mean(2 * hits / (2 * hits + errors), axis=1)

    likely = standard_scores(truth, predicted)["f1"]
    # F1 is too low in small classes, and a resample is lower again by as much.
    bias = likely - scores(hits, errors).mean()
    low = np.quantile(scores(hits, errors + 2 * one_more), 0.025) + min(2 * bias, 0)
    high = np.quantile(scores(hits + one_more, errors), 0.975) + max(2 * bias, 0)
    return Share(float(np.clip(low, 0, likely)), float(np.clip(high, likely, 1)), likely)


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
    return [*map(session.text, session.known), *learner.bought_rows.texts, *learner.extra.texts]


def _unlike(known: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return those of the texts that are no twin of a known one."""
    together = [*known, *texts]
    firsts = np.minimum(exact_twins(together), near_twins(together))[len(known) :]
    return [text for text, first in zip(texts, firsts, strict=True) if first >= len(known)]
