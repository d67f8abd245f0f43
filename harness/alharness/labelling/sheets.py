"""Batches for a spreadsheet. Each is a new file, so that none is ever overwritten."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from alharness.labelling.review import Doubt
from alharness.labelling.session import Session
from alharness.labelling.source import beside, mode_for
from alharness.results.formats import spreadsheet_safe
from alharness.results.store import write_atomically

SKIP = "?"
BATCH, REVIEW = "batch", "review"


def as_sheet(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV with the byte order mark by which Excel knows UTF-8."""
    sheet = io.StringIO()
    csv.writer(sheet).writerows(map(spreadsheet_safe, row) for row in rows)
    return sheet.getvalue().encode("utf-8-sig")


def write_batch(session: Session, keys: Sequence[str]) -> Path:
    rows = ((key, session.text(key), "") for key in keys)
    return _write(session, BATCH, [("id", "text", "label"), *rows])


def write_review(session: Session, doubts: Sequence[Doubt]) -> Path:
    rows = ((each.key, session.text(each.key), each.answer, each.guess, "") for each in doubts)
    return _write(session, REVIEW, [("id", "text", "answer", "model", "label"), *rows])


def _write(session: Session, kind: str, rows: Sequence[Sequence[str]]) -> Path:
    content, file = as_sheet(rows), session.source.path
    paths = (beside(file, f"{kind}-{number}.csv") for number in count(1))
    used = {Path(sheet).stem for sheet, _ in session.journal.cells}
    unused = (path for path in paths if path.stem not in used)
    path = next(path for path in unused if not path.exists() or path.read_bytes() == content)
    write_atomically(path, content, mode_for(file))
    return path
