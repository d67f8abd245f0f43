"""Finds the answers that the model doubts most."""

from dataclasses import dataclass

import numpy as np

from alharness.labelling.session import Session
from alharness.labelling.trainer import Trainer
from alharness.loop.classifier import TrainingSet
from alharness.loop.randomness import Stream, random_stream

FOLDS = 5


@dataclass(frozen=True)
class Doubt:
    """An answer, and the other class that a model which never saw it would give."""

    key: str
    answer: str
    guess: str
    lead: float
    """How much likelier the model finds its guess than the answer."""


def reviewable(session: Session) -> set[str]:
    """Return the answers that are trained on, and have not been reviewed yet.

    No check is among them, since to look again at only those that the model misses would flatter
    it.
    """
    answers = session.answered.keys() & set(session.journal.picks) - session.sealed
    return answers - session.own_labels.keys() - session.journal.reviewed


def doubts(session: Session, trainer: Trainer) -> list[Doubt]:
    """Return the reviewable answers that cross-validation contradicts, the most doubted first."""
    learner, keys = trainer.learner(session.snapshot()), session.source.keys
    positions = sorted(learner.ledger.labelled, key=lambda p: learner.ledger.labelled[p].label)
    examples = [learner.ledger.labelled[position] for position in positions]
    wanted = reviewable(session)
    found = []
    for fold in range(FOLDS):
        held_out = [p for p in positions[fold::FOLDS] if keys[p] in wanted]
        if not held_out:
            continue
        rest = [example for at, example in enumerate(examples) if at % FOLDS != fold]
        rng = random_stream(session.journal.seed, Stream.FOLDS, index=fold)
        model = learner.new_classifier().train(TrainingSet.of(rest), rng)
        rows = model.predict_proba([session.source.texts[position] for position in held_out])
        for position, row in zip(held_out, rows, strict=True):
            answer, guess = learner.ledger.labelled[position].label, int(np.argmax(row))
            if (lead := float(row[guess] - row[answer])) > 0:
                names = session.classes[answer], session.classes[guess]
                found.append(Doubt(keys[position], *names, lead))
    return sorted(found, key=lambda doubt: -doubt.lead)
