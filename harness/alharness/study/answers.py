"""Finds the answers that the columns of a data set hold for a labeller."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np

from alharness.api import NO_ANSWER, Integers
from alharness.data.corpus import Corpus
from alharness.errors import UsageError, naming, suggest
from alharness.loop.answering import KnownAnswers
from alharness.notices import notice
from alharness.readers.labels import majority
from alharness.readers.rows import TextRows
from alharness.readers.spelling import label_key, marks_of_no_label, normalise_text
from alharness.readers.table import quoted
from alharness.registry.choice import Choice
from alharness.roles import Role

_MOST_UNKNOWN = 0.2
"""A column whose answers name no class more often than this has other classes than the data."""


def known_answers(labeller: Choice, role: Role, corpus: Corpus) -> KnownAnswers:
    """Read the columns that the labeller asks for, if it asks for any."""
    if labeller.component.answers_are != "recorded":
        return KnownAnswers()
    assert corpus.rows is not None
    with naming(corpus.name):
        positions = columns_named(labeller.build().columns, corpus.rows)
        columns = {name: _answers_in(corpus, at) for name, at in positions.items()}
        for name, answers in columns.items():
            if role == "assistant" and np.array_equal(answers, corpus.labels):
                raise UsageError(
                    f"the column {name!r} holds its own labels, which no assistant may give away"
                )
        if all((answers == NO_ANSWER).all() for answers in columns.values()):
            raise UsageError(f"there is no answer in {quoted(list(columns), 3)}")
    return KnownAnswers(columns)


def column_digests(known: Mapping[Role, KnownAnswers]) -> dict[str, str]:
    """By role, a short hash of the answers in the columns, for the arm's identity."""
    digests = {}
    for role, each in known.items():
        if each.columns:
            content = np.array(list(each.columns.values()), "<i8").tobytes()
            digests[str(role)] = hashlib.sha256(content).hexdigest()[:16]
    return digests


def columns_named(pattern: str, rows: TextRows) -> dict[str, int]:
    """The positions of the columns that a name stands for, in which `*` is any text."""
    matches = re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch
    header = rows.table.header
    found = {name: at for at, name in enumerate(header) if matches(name.strip())}
    if not found:
        raise UsageError(f"it has no column {pattern!r}. {suggest(pattern, header)}")
    return dict(sorted(found.items()))


@lru_cache(maxsize=16)
def _answers_in(corpus: Corpus, position: int) -> Integers:
    """The class that a column gives each text. A repeated text's rows vote, and a tie abstains."""
    assert corpus.rows is not None
    cells = corpus.rows.table.column(position)
    class_of = _classes_named(cells, corpus, corpus.rows.table.title(position))
    votes = defaultdict(list)
    for text, cell in zip(corpus.rows.texts, cells, strict=True):
        if cell in class_of:
            votes[normalise_text(text)].append(class_of[cell])
    winners = (majority(votes[text]) if text in votes else None for text in corpus.texts)
    return np.array([NO_ANSWER if winner is None else winner for winner in winners], np.int16)


def _classes_named(cells: list[str], corpus: Corpus, column: str) -> dict[str, int]:
    """For each cell that names a class, that class. Any other cell is no answer."""
    answers = _answers_among(cells)
    numbers = {label_key(name): number for number, name in enumerate(corpus.classes)}
    if not corpus.classes[0]:  # One class stands against the rest, which may go by many names.
        assert corpus.rows is not None
        numbers = dict.fromkeys(map(label_key, set(corpus.rows.labels)), 0) | numbers
    known = {cell: numbers[label_key(cell)] for cell in answers if label_key(cell) in numbers}
    check_names_classes(cells, known, corpus.classes, source=corpus.name, column=column)
    return known


def check_names_classes(
    cells: Sequence[str],
    known: Collection[str],
    classes: Sequence[str],
    *,
    source: object,
    column: str,
) -> None:
    """Tell the user of answers that are not `known` to name a class, and refuse too many."""
    answers = _answers_among(cells)
    unknown = [cell for cell in cells if cell in answers and cell not in known]
    if not unknown:
        return
    fault = (
        f"in the column {column!r}, {len(unknown):,} answers such as "
        f"{quoted(list(dict.fromkeys(unknown)), 3)} are none of the classes"
    )
    if len(unknown) > _MOST_UNKNOWN * sum(cell in answers for cell in cells):
        raise UsageError(f"{fault}, which are {quoted(list(filter(None, classes)), 3)}")
    notice(f"{source}: {fault}, and count as abstentions.")


def _answers_among(cells: Sequence[str]) -> set[str]:
    filled = {cell for cell in cells if cell.strip()}
    return filled - marks_of_no_label(filled)
