"""Batches for a spreadsheet. Each is a new file, so that none is ever overwritten."""

import csv
import glob
import io
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from alharness.data.read import read_table
from alharness.data.spelling import name_key
from alharness.errors import UsageError
from alharness.labelling.journal import Answered
from alharness.labelling.session import Session
from alharness.labelling.source import class_of
from alharness.results.formats import spreadsheet_safe
from alharness.results.store import write_atomically

SKIP = "?"
_SHEET_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def as_sheet(rows: Iterable[Sequence[str]]) -> bytes:
    """CSV with the byte order mark by which Excel knows UTF-8."""
    sheet = io.StringIO()
    csv.writer(sheet).writerows(map(spreadsheet_safe, row) for row in rows)
    return sheet.getvalue().encode("utf-8-sig")


def write_batch(session: Session, n: int) -> tuple[Path, int] | None:
    """Write the next `n` questions, those still open first. None if no text is left."""
    if len(session.pending) < n:
        session.ask(n - len(session.pending))
    keys = session.pending[:n]
    if not keys:
        return None
    content = as_sheet([("id", "text", "label"), *((key, session.text(key), "") for key in keys)])
    paths = (session.source.beside(f"batch-{number}.csv") for number in count(1))
    used = {Path(sheet).stem for sheet, _ in session.journal.read_from_sheets}
    unused = (path for path in paths if path.stem not in used)
    path = next(path for path in unused if not path.exists() or path.read_bytes() == content)
    write_atomically(path, content)
    return path, len(keys)


def take_back(session: Session) -> int:
    """Store what is new or corrected in the batch files, and return how many answers that is."""
    pattern = session.source.beside("batch-")
    files = pattern.parent.glob(f"{glob.escape(pattern.name)}*")
    files = (path for path in files if path.suffix.lower() in _SHEET_ENDINGS)  # No backups.
    sheets = sorted(files, key=lambda path: path.stat().st_mtime)
    answers = [answer for sheet in sheets for answer in _new_answers(session, sheet)]
    if answers:
        session.journal.append(*answers)
    return len(answers)


def _new_answers(session: Session, sheet: Path) -> Iterable[Answered]:
    table = read_table(str(sheet))
    header = [name_key(name) for name in table.header]
    if not {"id", "label"} <= set(header):
        raise UsageError(f"{sheet} needs its columns id and label.")
    journal = session.journal
    ids, labels = (table.column(header.index(name)) for name in ("id", "label"))
    for key, typed in zip(map(str.strip, ids), map(str.strip, labels), strict=True):
        if not typed:
            continue
        if key not in journal.roles:
            raise UsageError(f"{sheet} has the id {key[:40]!r}, which was never asked about.")
        is_skip = typed == SKIP and SKIP not in session.classes
        where = f"{sheet}, in the row of {key},"
        label = None if is_skip else session.classes[class_of(typed, session.classes, where)]
        if journal.read_from_sheets.get((sheet.name, key), "") != label:
            yield Answered(key=key, label=label, sheet=sheet.name)
