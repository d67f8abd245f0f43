"""Does what one call of `label` was asked to. Each task yields the lines to print."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from alharness.labelling.agreement import team_lines
from alharness.labelling.assessment import Assessment
from alharness.labelling.output import other_source, output_for, write_labelled
from alharness.labelling.review import doubts, reviewable
from alharness.labelling.session import Session
from alharness.labelling.sheets import SKIP, hand_out, write_review
from alharness.labelling.source import Source
from alharness.labelling.team import deal, release, review_ties
from alharness.labelling.terminal import (
    Questions,
    ask_in_terminal,
    require_keyboard,
    review_in_terminal,
)
from alharness.labelling.trainer import Trainer
from alharness.notices import counted, notice
from alharness.readers.provenance import ASSISTANT, BOTH, MODEL, PERSON

_MOST_NAMED = 12


def team(session: Session, released: Sequence[str]) -> Iterator[str]:
    """Stop waiting for the released people, and say how a team stands, if there is one."""
    release(session, released)
    yield from team_lines(session)


def answer(session: Session, trainer: Trainer) -> Iterator[str]:
    """Ask questions in the terminal until the user quits."""
    require_keyboard(session.classes)
    questions = Questions(session, trainer, session.journal.choices.batch)
    ask_in_terminal(session, questions)
    yield (
        f"{counted(len(session.journal.answers), 'answer')} saved. Run this again to go on, "
        "or with --auto to label the rest."
    )
    questions.finish()
    yield from assess(session, trainer)


def next_sheet(
    session: Session, trainer: Trainer, n: int, people: Sequence[str] = ()
) -> Iterator[str]:
    """Write a sheet of `n` questions, or one for each person, starting with the open ones."""
    assessment = list(assess(session, trainer))  # New open questions would only widen it.
    hands = deal(session, trainer, n, people)
    for hand in hands:
        whose = f" for {hand.person}" if hand.person else ""
        if hand.keys:
            yield f"Wrote {counted(len(hand.keys), 'text')}{whose} to {hand_out(session, hand)}."
        else:
            yield f"No text is left to ask about{whose}."
    if any(hand.keys for hand in hands):
        many = len(session.classes) > _MOST_NAMED
        names = f"the {len(session.classes):,} classes" if many else ", ".join(session.classes)
        yield (
            f"Fill in the label column with {names} or {SKIP} to skip, save the sheet beside "
            f"{session.source.path.name}, and run this again."
        )
    yield from assessment


def review(session: Session, trainer: Trainer, sheet_size: int | None) -> Iterator[str]:
    """Ask again about ties, or else about answers that the model doubts, here or in a sheet."""
    if not sheet_size:
        require_keyboard(session.classes)
    if session.ties:
        yield review_ties(session, sheet_size)
        yield from assess(session, trainer)
        return
    session.snapshot().require_two_classes()
    if session.own_labels:
        notice(
            f"A review does not look at the {counted(len(session.own_labels), 'label')} that "
            f"{session.source.path} has itself."
        )
    if not (answers := reviewable(session)):
        yield "The review looked at none of the labels: no answer here is left to review."
    elif not (doubted := doubts(session, trainer)[:sheet_size]):
        yield f"The model doubts none of the {counted(len(answers), 'answer')} that it looked at."
    elif sheet_size:
        yield (
            f"Wrote {counted(len(doubted), 'doubted answer')} to {write_review(session, doubted)}. "
            "Fill in its label column to confirm or correct them, save it, and run label again."
        )
    else:
        review_in_terminal(session, doubted)
        journal = session.journal
        seen = [doubt for doubt in doubted if doubt.key in journal.reviewed]
        changed = sum(journal.answers[doubt.key] != doubt.answer for doubt in seen)
        yield f"{counted(len(seen), 'answer')} reviewed, and {changed:,} of them corrected."
    yield from assess(session, trainer)


def auto(session: Session, trainer: Trainer, out: Path | None) -> Iterator[str]:
    """Write the file with a label in every row."""
    yield _write(session, trainer, session.source, out)
    yield from assess(session, trainer)


def apply(session: Session, trainer: Trainer, other: Path, out: Path | None) -> Iterator[str]:
    """Write another file with a label in every row."""
    if other.samefile(session.source.path):
        yield from auto(session, trainer, out)
        return
    source = other_source(session, other)
    notice(source.notice)
    yield _write(session, trainer, source, out)
    yield f"No check was drawn from {other}, so the model's accuracy there is not known."


def test(session: Session, trainer: Trainer, other: Path) -> Iterator[str]:
    """Score the model on a labelled file."""
    from alharness.labelling.testing import test_model  # Its imports would slow every call.

    return test_model(session, trainer, other)


def assess(session: Session, trainer: Trainer) -> Iterator[str]:
    """Say how good the model is, and whether to go on."""
    return Assessment(trainer, session.snapshot()).lines()


def _write(session: Session, trainer: Trainer, source: Source, out: Path | None) -> str:
    out = out or output_for(source.path)
    rows = write_labelled(session, trainer, source, out)
    column = "" if source.label_name == "label" else f", in the column {source.label_name!r}"
    helpers = {ASSISTANT: "the assistant", BOTH: "the model and the assistant together"}
    helped = "".join(f", {rows[name]:,} by {by}" for name, by in helpers.items() if rows[name])
    return (
        f"Wrote {out}: {counted(rows[PERSON], 'row')} labelled by a person, "
        f"{rows[MODEL]:,} by the model{helped}{column}."
    )
