"""Batches for a spreadsheet. Each is a new file, so that none is ever overwritten."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from alharness.labelling.review import Doubt
from alharness.labelling.session import Session
from alharness.labelling.sheet_files import BATCH, REVIEW, title_of
from alharness.labelling.source import beside, mode_for
from alharness.labelling.writers import csv_bytes
from alharness.readers.escaping import escaped_cell
from alharness.store.folder import write_atomically

SKIP = "?"


def write_batch(session: Session, keys: Sequence[str]) -> Path:
    rows = ((key, session.text(key), "") for key in keys)
    return _write(session, BATCH, [("id", "text", "label"), *rows])


def write_review(session: Session, doubts: Sequence[Doubt]) -> Path:
    rows = ((each.key, session.text(each.key), each.answer, each.guess, "") for each in doubts)
    return _write(session, REVIEW, [("id", "text", "answer", "model", "label"), *rows])


def unused_names(session: Session, kind: str) -> Iterator[Path]:
    """The names for a new sheet: none was read from, or handed out before a class was renamed."""
    journal = session.journal
    used = {*map(title_of, {sheet for sheet, _ in journal.cells}), *journal.renamed_since}
    titles = (f"{kind}-{number}" for number in count(1))
    return (beside(session.source.path, f"{title}.csv") for title in titles if title not in used)


def _write(session: Session, kind: str, rows: Sequence[Sequence[str]]) -> Path:
    content = csv_bytes([*map(escaped_cell, row)] for row in rows)
    unused = unused_names(session, kind)
    path = next(path for path in unused if not path.exists() or path.read_bytes() == content)
    write_atomically(path, content, mode_for(session.source.path))
    return path
