"""Gets an assistant's answer for every text of the file, and spends nothing without consent."""

from collections.abc import Callable

import numpy as np

from alharness.api import NO_ANSWER, Integers
from alharness.data.split import Part
from alharness.errors import UsageError, naming
from alharness.labelling.session import Session
from alharness.loop.answering import KnownAnswers, answers_for
from alharness.notices import notice
from alharness.readers.table import quoted
from alharness.registry.choice import Choice
from alharness.store.answers import AnswerFile, text_hash
from alharness.study.answers import check_names_classes, columns_named
from alharness.study.asking import Inquiry

_WITHOUT = "To go on without it, add --assistant none."


def assistant_answers(
    session: Session, assistant: Choice, *, is_given: bool, agree: Callable[[], bool] | None
) -> Integers:
    """Return the assistant's class for each text, or `NO_ANSWER`.

    `is_given` says whether this very call names the assistant. `agree` asks the user whether
    requests may be sent, and is None where nobody can be asked.
    """
    if assistant.component.answers_are == "recorded":
        return _recorded(session, assistant)
    texts = session.source.texts
    inquiry = Inquiry(assistant)
    inquiry.add(assistant, texts, session.classes)
    if inquiry.open_questions():
        notice(inquiry.describe())
        # A limit that was only read from a progress file may be a stranger's.
        has_limit = is_given and getattr(assistant.build(), "max_cost", None) is not None
        if not (has_limit or (agree and agree())):
            raise UsageError(
                f"Nothing was sent to the {assistant}. Run alharness label and agree to the "
                f"estimate, or give --assistant with a max_cost. {_WITHOUT}"
            )
        inquiry.ask()
    stored = AnswerFile(assistant.component, session.classes).read()
    labels = (stored[text_hash(text)].label for text in texts)
    return np.array([NO_ANSWER if label is None else label for label in labels])


def suggestions_among(session: Session, answers: Integers) -> Integers:
    """Return the answers that may be trained on, which are none of those for sealed texts."""
    return np.where([key in session.sealed for key in session.source.keys], NO_ANSWER, answers)


def _recorded(session: Session, assistant: Choice) -> Integers:
    source = session.source
    with naming(source.path):
        positions = columns_named(assistant.build().columns, source.rows)
        columns = {name: _answers_in(session, at) for name, at in positions.items()}
        if all((answers == NO_ANSWER).all() for answers in columns.values()):
            raise UsageError(f"there is no answer in {quoted(list(columns), 3)}. {_WITHOUT}")
    n = len(source.texts)
    part = Part(np.arange(n), source.texts, np.full(n, NO_ANSWER))
    known, seed = KnownAnswers(columns), session.journal.seed
    return answers_for(part, session.classes, assistant, known, "assistant", seed).labels


def _answers_in(session: Session, position: int) -> Integers:
    """Return the class that a column gives each text. Rows of one text vote, and a tie abstains."""
    source = session.source
    column, cells = source.table.title(position), source.table.column(position)
    if position == source.rows.label_at:
        raise UsageError(
            f"the column {column!r} is read as people's labels, so it cannot be an assistant too. "
            "Give --label-column another name"
        )
    found = {cell: session.class_lookup.find(cell) for cell in set(cells) if cell.strip()}
    known = {cell for cell, label in found.items() if label is not None}
    check_names_classes(cells, known, session.classes, source=source.path, column=column)
    by_key = source.by_majority([found.get(cell) for cell in cells])
    return np.array([by_key.get(key, NO_ANSWER) for key in source.keys])
