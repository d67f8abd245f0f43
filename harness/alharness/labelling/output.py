"""Writes every row of a file with a label: a person's where there is one, or else the model's."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from alharness.data.labels import SOURCE_COLUMN
from alharness.data.read import read_table
from alharness.data.spelling import name_key
from alharness.data.table import Table, as_string
from alharness.errors import UsageError
from alharness.labelling.classifier import TextClassifier
from alharness.labelling.entries import Written
from alharness.labelling.session import Session
from alharness.labelling.sheets import as_sheet
from alharness.labelling.source import Source, beside, mode_for
from alharness.labelling.trainer import Trainer
from alharness.notices import counted, notice
from alharness.results.formats import spreadsheet_safe
from alharness.results.store import write_atomically

CONFIDENCE_COLUMN = "label_confidence"

_Verdict = tuple[object, str | None, float | None]
"""A row's label, who gave it, and the model's probability."""


def other_source(session: Session, path: Path) -> Source:
    """Another file, read by the same columns where it has them."""
    choices = session.journal.choices
    names = set(map(name_key, read_table(str(path), text_column=choices.text_column).header))

    def is_there(column: str) -> bool:
        return bool(names & {name_key(column), name_key(column.partition(".")[0])})

    texts, label = choices.text_column, choices.label_column or ""
    return Source(path, texts if any(map(is_there, texts)) else (), label * is_there(label))


def output_for(file: Path) -> Path:
    """JSON stays JSON, since CSV has no types."""
    is_json = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in file.suffixes[-2:]}
    return beside(file, "labelled.jsonl" if is_json else "labelled.csv")


def write_labelled(session: Session, trainer: Trainer, source: Source, path: Path) -> Counter[str]:
    """Return how many rows were labelled by a `person`, and how many by the `model`."""
    if path.suffix not in (".csv", ".jsonl"):
        raise UsageError(f"--out must end in .csv or .jsonl, not {path.name!r}.")
    if path.exists() and not _may_replace(session, source, path):
        raise UsageError(f"{path} exists, and may hold your work. Name another file with --out.")
    verdicts = list(_verdicts(session, trainer, source))
    table = _with_verdicts(source, verdicts)
    content = _as_csv(table) if path.suffix == ".csv" else _as_json_lines(table)
    session.journal.append(Written(sha256=hashlib.sha256(content).hexdigest()))
    write_atomically(path, content, mode_for(source.path))
    return Counter(who for _, who, _ in verdicts if who)


def _may_replace(session: Session, source: Source, path: Path) -> bool:
    if not path.is_file() or any(map(path.samefile, (source.path, session.source.path))):
        return False
    return hashlib.sha256(path.read_bytes()).hexdigest() in session.journal.outputs


def _verdicts(session: Session, trainer: Trainer, source: Source) -> Iterator[_Verdict]:
    cells = _class_cells(session)
    by_text: dict[str, _Verdict] = {
        session.text(key): (cells[label], "person", None) for key, label in session.known.items()
    }
    rows = list(zip(source.row_texts, source.row_labels, _label_cells(source), strict=True))
    if unknown := sorted({text for text, own, _ in rows if text and not own} - by_text.keys()):
        probabilities = TextClassifier(session, trainer).predict_proba(unknown).to_numpy()
        best = zip(probabilities.argmax(1).tolist(), probabilities.max(1).tolist(), strict=True)
        for text, (label, confidence) in zip(unknown, best, strict=True):
            by_text[text] = cells[label], "model", round(confidence, 4)
    renamed = {own: session.spellings.renamed(own) for own in set(source.row_labels)}
    for text, own, cell in rows:
        if own:
            yield cell if (new := renamed[own]) is None else cells[new], "person", None
        else:
            yield by_text.get(text, (None, None, None))


def _label_cells(source: Source) -> Sequence[object]:
    at = source.examples.label_at
    return source.row_labels if at is None else source.table.values[at]


def _class_cells(session: Session) -> list[object]:
    """Each class as the file writes it, where that is no string: a number, say, or a list."""
    cells: list[object] = list(session.classes)
    source = session.source
    for label, cell in dict(zip(source.row_labels, _label_cells(source), strict=True)).items():
        if label and not isinstance(cell, str) and session.spellings.renamed(label) is None:
            cells[session.class_of[label]] = cell
    return cells


def _with_verdicts(source: Source, verdicts: Sequence[_Verdict]) -> Table:
    table, label_at = source.table, source.examples.label_at
    header, values = list(table.header), list(table.values)
    if label_at is None:
        label_at = len(header)
        header.append(next(f"label{n}" for n in _numbering() if f"label{n}" not in header))
    added = _added_columns(table)
    header += [name for name in added if name not in header]
    values += [()] * (len(header) - len(values))
    columns = zip(*verdicts, strict=True)
    for at, cells in zip((label_at, *map(header.index, added)), columns, strict=True):
        values[at] = cells
    return Table(header, values)


def _added_columns(table: Table) -> tuple[str, str]:
    """Names that are free, or that an earlier call has filled. A user's own columns stay."""

    def may_fill(source: str, confidence: str) -> bool:
        if source not in table.header or confidence not in table.header:
            return source not in table.header and confidence not in table.header
        return set(table.column(table.header.index(source))) <= {"person", "model", ""}

    pairs = ((SOURCE_COLUMN + number, CONFIDENCE_COLUMN + number) for number in _numbering())
    return next(pair for pair in pairs if may_fill(*pair))


def _numbering() -> Iterator[str]:
    yield ""
    yield from (f"_{number}" for number in count(2))


def _as_csv(table: Table) -> bytes:
    def shown(cell: object) -> str:
        is_nested = isinstance(cell, list | dict)
        return as_string(_as_json(cell) if is_nested else cell)

    rows = [table.header, *(list(map(shown, row)) for row in zip(*table.values, strict=True))]
    if guarded := sum(spreadsheet_safe(cell) != cell for row in rows for cell in row):
        notice(
            f"A spreadsheet would run {counted(guarded, 'cell')} as a formula, so each gets a "
            "leading apostrophe. To keep them exactly as they are, write --out NAME.jsonl."
        )
    return as_sheet(rows)


def _as_json_lines(table: Table) -> bytes:
    header = table.header
    names = [n if header.count(n) == 1 else f"{n} {at}" for at, n in enumerate(header, 1)]
    rows = (
        dict(zip(names, map(_or_null, row), strict=True)) for row in zip(*table.values, strict=True)
    )
    # Half a character, as in a text that was cut within an emoji, stays the escape that it was.
    return "".join(f"{_as_json(row)}\n" for row in rows).encode(errors="backslashreplace")


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_string)


def _or_null(cell: object) -> object:
    return None if isinstance(cell, float) and math.isnan(cell) else cell
