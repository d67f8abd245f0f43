"""Writes every row of a file with a label: a person's where there is one, or else the model's."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from alharness.errors import UsageError
from alharness.labelling.classifier import TextClassifier
from alharness.labelling.entries import Written
from alharness.labelling.joining import CLASSIFIER, Comparison, Prediction
from alharness.labelling.label_column import ExpectedClasses
from alharness.labelling.session import Session
from alharness.labelling.source import Source, beside, key_of, mode_for
from alharness.labelling.trainer import Trainer
from alharness.labelling.writers import WRITERS
from alharness.notices import listed
from alharness.readers.provenance import CHOSEN, MODEL, PERSON, RANDOM, columns_to_write
from alharness.readers.read import read_table
from alharness.readers.spelling import label_key, name_key
from alharness.readers.table import Table
from alharness.registry.fingerprint import file_sha256
from alharness.store.folder import write_atomically


class _Labelled(NamedTuple):
    """A row's label, followed by its cells in the order of `AddedColumns.names`."""

    label: object = None
    source: str | None = None
    confidence: float | None = None
    drawn: str | None = None
    by_model: object = None


def other_source(session: Session, path: Path) -> Source:
    """Read the file of `--apply`, by the same columns as the labelled file where it has them.

    Nobody has said that it has labels, so a column counts only if most of its cells are classes. It
    must also lack any name that has passed from one class to another, which could mean either.
    """
    choices = session.journal.choices
    names = set(map(name_key, read_table(str(path), text_column=choices.text_column).header))

    def is_there(column: str) -> bool:
        return bool(names & {name_key(column), name_key(column.partition(".")[0])})

    texts, label = choices.text_column, choices.label_column
    if label and session.source.rows.has_label_column and not is_there(label):
        label = None
    expected = ExpectedClasses(
        session.class_lookup.knows, share=0.5, unclear=frozenset(map(label_key, session.reused))
    )
    return Source(path, texts if any(map(is_there, texts)) else (), label, expected)


def output_for(file: Path) -> Path:
    """Return the default path of the output. JSON stays JSON, since CSV has no types."""
    is_json = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in file.suffixes[-2:]}
    return beside(file, "labelled.jsonl" if is_json else "labelled.csv")


def write_labelled(session: Session, trainer: Trainer, source: Source, path: Path) -> Counter[str]:
    """Write the output, and return how many rows have each `label_source`."""
    if path.suffix not in WRITERS:
        raise UsageError(f"--out must end in {listed(list(WRITERS), 'or')}, not {path.name!r}.")
    if path.exists() and not _may_replace(session, source, path):
        raise UsageError(
            f"{path} exists, and may hold your work. Name another file with --out or, to go on "
            "from labels that you corrected there, label that file itself."
        )
    rows = list(_labelled_rows(session, trainer, source))
    content = WRITERS[path.suffix](_with_labels(source, rows))
    session.journal.append(Written(sha256=hashlib.sha256(content).hexdigest()))
    write_atomically(path, content, mode_for(source.path))
    return Counter(row.source for row in rows if row.source)


def _may_replace(session: Session, source: Source, path: Path) -> bool:
    """Return whether the path holds an earlier output that nobody has edited since."""
    if not path.is_file() or any(map(path.samefile, (source.path, session.source.path))):
        return False
    return file_sha256(path) in session.journal.outputs


def _labelled_rows(session: Session, trainer: Trainer, source: Source) -> Iterator[_Labelled]:
    is_own_file = source is session.source
    renamed = (
        session.own_renamed if is_own_file else session.class_lookup.renamed(source.row_labels)
    )
    cells = _class_cells(session, source, renamed)
    sample = set(map(session.text, session.fair_sample())) if is_own_file else set()
    by_text = {
        session.text(key): _Labelled(cells[label], PERSON, drawn=CHOSEN)
        for key, label in session.known.items()
    }
    rows = list(zip(source.row_texts, source.row_labels, strict=True))
    if unknown := sorted({text for text, own in rows if text and not own} - by_text.keys()):
        predictions = _predictions(session, trainer, unknown, is_own_file=is_own_file)
        for text, (label, confidence, by) in zip(unknown, predictions, strict=True):
            cell, by = cells[label], MODEL if by == CLASSIFIER else by
            by_text[text] = _Labelled(cell, by, round(confidence, 4), None, cell)
    for (text, own), cell, drawn in zip(rows, source.label_cells, source.row_drawn, strict=True):
        row = by_text.get(text, _Labelled())
        if own:
            cell = cells[session.class_of[renamed[own]]] if own in renamed else cell
            row = _Labelled(cell, PERSON, drawn=drawn or None)
        yield row._replace(drawn=RANDOM) if text in sample else row


def _predictions(
    session: Session, trainer: Trainer, texts: Sequence[str], *, is_own_file: bool
) -> Iterator[Prediction]:
    """Predict the texts. An assistant has answered only for those of the labelled file itself."""
    classifier = TextClassifier(session, trainer)
    if is_own_file and trainer.assistant is not None:
        snapshot, at = session.snapshot(), [session.position_of[key_of(text)] for text in texts]
        comparison = Comparison(trainer, snapshot, trainer.assistant)
        return comparison.predictions(at, trainer.probabilities_as_if_new(snapshot, at))
    rows = classifier.predict_proba(texts).to_numpy()
    return (Prediction(int(row.argmax()), float(row.max()), CLASSIFIER) for row in rows)


def _class_cells(session: Session, source: Source, renamed: Mapping[str, str]) -> list[object]:
    """Return the cell to write for each class: its name, or the file's number or list for it."""
    cells: list[object] = list(session.classes)
    written = dict(zip(source.row_labels, source.label_cells, strict=True))
    written.pop("", None)
    if written and all(type(cell) is int for cell in written.values()):
        cells = [int(name) if name.isdecimal() else name for name in session.classes]
    for label, cell in written.items():
        is_its_name = isinstance(cell, str) and label_key(cell) == label_key(label)
        index = session.class_lookup.find(label)
        if index is not None and not is_its_name and label not in renamed:
            cells[index] = cell
    return cells


def _with_labels(source: Source, rows: Sequence[_Labelled]) -> Table:
    header, values = list(source.table.header), list(source.table.values)
    labels, *added = zip(*rows, strict=True)
    columns = columns_to_write(source.table, source.label_name)
    for name, cells in zip((source.label_name, *columns.names), (labels, *added), strict=True):
        if cells is labels and source.rows.label_at is not None:
            values[source.rows.label_at] = cells
        elif name in header:
            values[header.index(name)] = cells
        else:
            header.append(name)
            values.append(cells)
    return Table(header, values)
