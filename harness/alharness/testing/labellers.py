"""Conformance checks for labellers."""

from collections.abc import Sequence

import numpy as np

from alharness.api import NO_ANSWER, Answer
from alharness.loop.answering import request_for
from alharness.loop.contract import checked_answers
from alharness.registry.choice import Choice
from alharness.testing.examples import expect, expect_repeatable, labelled_texts

_CLASSES = ("film", "food", "travel")
_TEXTS, _ = labelled_texts(6)


def _ask(choice: Choice, texts: Sequence[str], *, reverse: bool = False) -> list[Answer]:
    """Ask as a run does, with a true label for a simulator and a column for one that reads any."""
    order = np.arange(len(texts))[::-1] if reverse else np.arange(len(texts))
    truth, kind = order % len(_CLASSES), choice.component.answers_are
    request = request_for(
        [texts[at] for at in order],
        _CLASSES,
        columns={"answers": np.where(order > 0, truth, NO_ANSWER)} if kind == "recorded" else None,
        truth=truth if kind == "simulated" else None,
    )
    returned = choice.build().label(request)
    answers = checked_answers(choice, returned, texts=len(texts), classes=_CLASSES)
    return [answers[at] for at in np.argsort(order)]


def answers_each_text(choice: Choice) -> None:
    """It gives a class or an abstention for each text, also for a single one."""
    _ask(choice, _TEXTS)
    _ask(choice, _TEXTS[:1])


def takes_odd_texts(choice: Choice) -> None:
    """It answers for texts without words, in other scripts, and with line ends and quotes."""
    _ask(choice, ["?!", "很好 😀", 'say "film"\n{}'])


def is_fixed_by_the_text(choice: Choice) -> None:
    """Unless its answers are stored, they repeat, whatever the order of the texts."""
    if choice.component.answers_are == "stored":
        return
    answers = _ask(choice, _TEXTS)
    expect_repeatable(answers == _ask(choice, _TEXTS))
    expect(
        answers == _ask(choice, _TEXTS, reverse=True),
        "Its answers changed with the order. Take all randomness from request.random().",
    )


CHECKS = (answers_each_text, takes_odd_texts, is_fixed_by_the_text)
