"""Writes every row with a label: a person's where there is one, and otherwise the model's."""

import hashlib
import json
from collections import Counter
from pathlib import Path

from alharness.data.labels import SOURCE_COLUMN
from alharness.errors import UsageError
from alharness.labelling.journal import Written
from alharness.labelling.session import Session
from alharness.labelling.sheets import as_sheet
from alharness.labelling.source import CONFIDENCE_COLUMN, key_of
from alharness.notices import notice
from alharness.results.store import write_atomically


def write_labelled(session: Session, path: Path) -> Counter[str]:
    """Return how many rows were labelled by a `person`, and how many by the `model`."""
    if path.suffix not in (".csv", ".jsonl"):
        raise UsageError(f"--out must end in .csv or .jsonl, not {path.name!r}.")
    if path.exists() and not _may_replace(session, path):
        raise UsageError(f"{path} exists, and may hold your work. Name another file with --out.")
    header, *rows = _labelled_rows(session)
    content = as_sheet([header, *rows]) if path.suffix == ".csv" else _as_json_lines(header, rows)
    session.journal.append(Written(sha256=hashlib.sha256(content).hexdigest()))
    write_atomically(path, content)
    return Counter(row[header.index(SOURCE_COLUMN)] for row in rows)


def _may_replace(session: Session, path: Path) -> bool:
    if not path.is_file() or path.samefile(session.source.path):
        return False
    return hashlib.sha256(path.read_bytes()).hexdigest() in session.journal.outputs


def _check_training(session: Session) -> None:
    unseen = session.unseen_classes
    if len(session.classes) - len(unseen) < 2:
        raise UsageError(
            "The model needs examples of at least two classes. Label more texts first."
        )
    if unseen:
        notice(f"The model has no example of {', '.join(unseen)}, and gives that to no row.")


def _labelled_rows(session: Session) -> list[list[str]]:
    source, classes, known = session.source, session.classes, session.known
    verdicts = {key: (classes[label], "person", "") for key, label in known.items()}
    if unknown := [key for key in source.keys if key not in known]:
        _check_training(session)
        probabilities = session.predict([session.text(key) for key in unknown])
        for key, row in zip(unknown, probabilities, strict=True):
            verdicts[key] = (classes[row.argmax()], "model", f"{row.max():.4f}")

    header = source.table.header + ["label"] * (source.label_at is None)
    label_at = len(header) - 1 if source.label_at is None else source.label_at
    header += [name for name in (SOURCE_COLUMN, CONFIDENCE_COLUMN) if name not in header]
    columns = (label_at, header.index(SOURCE_COLUMN), header.index(CONFIDENCE_COLUMN))
    rows = [header]
    for row, text, own in zip(source.table.rows, source.row_texts, source.row_labels, strict=True):
        cells = row + [""] * (len(header) - len(row))
        verdict = (own, "person", "") if own else verdicts.get(key_of(text), ("", "", ""))
        for column, value in zip(columns, verdict, strict=True):
            cells[column] = value
        rows.append(cells)
    return rows


def _as_json_lines(header: list[str], rows: list[list[str]]) -> bytes:
    names = [n if header.count(n) == 1 else f"{n} {at}" for at, n in enumerate(header, 1)]
    lines = (json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) for row in rows)
    return "".join(f"{line}\n" for line in lines).encode()
