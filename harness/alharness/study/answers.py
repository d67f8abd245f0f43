"""Finds the answers that the columns of a data set hold for a labeller."""

import hashlib
from collections.abc import Mapping

from alharness.data.corpus import Corpus
from alharness.loop.answering import KnownAnswers
from alharness.registry.choice import Choice
from alharness.roles import Role


def known_answers(labeller: Choice, role: Role, corpus: Corpus) -> KnownAnswers:
    """Read the columns that the labeller asks for, if it asks for any."""
    if getattr(labeller.build(), "columns", None):
        raise NotImplementedError
    return KnownAnswers()


def column_digests(known: Mapping[Role, KnownAnswers]) -> dict[str, str]:
    """By role, a short hash of the answers in the columns, for the arm's identity."""
    return {
        role: hashlib.sha256(
            b"".join(column.astype("<i8").tobytes() for column in each.columns.values())
        ).hexdigest()[:16]
        for role, each in known.items()
        if each.columns
    }
