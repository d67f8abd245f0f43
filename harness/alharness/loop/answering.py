"""A labeller plugin as the loop uses it: it gives its answers for a pool or a test set.

A run takes all of a part's answers at once, and looks up those of its picks. So an answer does not
depend on when, or by which arm, its text was picked.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import numpy as np

from alharness.api import NO_ANSWER, Floats, Integers, LabelRequest
from alharness.data.split import Part
from alharness.loop.contract import checked_answers
from alharness.loop.randomness import Stream, random_stream, seeded_like
from alharness.registry.choice import Choice
from alharness.roles import LABELLERS, Role


@dataclass(frozen=True, eq=False)
class Answers:
    """A labeller's answers for some texts."""

    labels: Integers
    """The class of each text, or `NO_ANSWER`."""
    costs: Floats
    """What each answer cost in dollars, or NaN where that is not known."""

    def take(self, positions: Integers) -> "Answers":
        return Answers(self.labels[positions], self.costs[positions])

    @property
    def digest(self) -> str:
        """A short hash of the labels, by which a replay knows that it has the same ones."""
        return hashlib.sha256(self.labels.astype("<i8").tobytes()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class KnownAnswers:
    """What the main process has found out for a labeller. Each array has a place for every id."""

    columns: Mapping[str, Integers] = field(default_factory=dict)
    """The columns of the data that it asks for."""
    stored: Answers | None = None
    """Its own answers, if it is asked once before the runs. No worker then calls it."""


def answers_for(
    part: Part, classes: Sequence[str], labeller: Choice, known: KnownAnswers, role: Role, seed: int
) -> Answers:
    """The labeller's answers for a part of a split. Only one that simulates sees its labels."""
    if known.stored:
        return known.stored.take(part.ids)
    simulates = labeller.component.answers_are == "simulated"
    request = request_for(
        part.texts,
        classes,
        f"{seed} {role}",
        columns={name: column[part.ids] for name, column in known.columns.items()},
        truth=part.labels.copy() if simulates else None,
    )
    with seeded_like(random_stream(seed, Stream.LABELLER, index=LABELLERS.index(role))):
        returned = labeller.build().label(request)
        answers = checked_answers(labeller, returned, texts=len(part), classes=request.classes)
    return Answers(
        np.array([NO_ANSWER if each.label is None else each.label for each in answers]),
        np.array([np.nan if each.cost is None else each.cost for each in answers], float),
    )


def request_for(
    texts: Sequence[str],
    classes: Sequence[str],
    salt: str = "",
    *,
    columns: Mapping[str, Integers] | None = None,
    truth: Integers | None = None,
) -> LabelRequest:
    """Build a request whose random numbers are fixed by the salt and each text."""
    # Where one class stands against the rest, the rest has no name of its own.
    named = tuple(name or f"not {classes[-1]}" for name in classes)
    draws = map(partial(_uniform_numbers, tuple(texts), salt), count())
    return LabelRequest(list(texts), named, draws.__next__, columns or {}, truth)


def _uniform_numbers(texts: Sequence[str], salt: str, draw: int) -> Floats:
    key = f"{salt} {draw}".encode()
    hashes = (hashlib.blake2b(text.encode(), key=key, digest_size=4).digest() for text in texts)
    return np.frombuffer(b"".join(hashes), "<u4") / 2**32
