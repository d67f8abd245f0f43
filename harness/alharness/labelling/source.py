"""The user's file: its rows, its distinct texts, and the labels that it already has."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from alharness.errors import UsageError, naming
from alharness.labelling.label_column import ExpectedClasses, rows_with_classes
from alharness.readers.columns import Names
from alharness.readers.formats import files, lines
from alharness.readers.formats.decoding import decode
from alharness.readers.labels import majority
from alharness.readers.provenance import label_origins
from alharness.readers.read import read_table
from alharness.readers.spelling import label_key, merge_spellings, normalise_text
from alharness.readers.table import Table


def key_of(text: str) -> str:
    """What stands for a text, wherever its row moves. The letter keeps it text in a spreadsheet."""
    return "t" + hashlib.sha256(text.encode()).hexdigest()[:16]


def beside(path: Path, ending: str) -> Path:
    """The name for a file that belongs to this one, such as `reviews.csv.progress.jsonl`."""
    return path.with_name(f"{path.name}.{ending}")


def mode_for(path: Path) -> int:
    """The permissions of what is made from this file, which is no less private than it is."""
    return path.stat().st_mode & 0o666 | 0o600


class Source:
    """Its texts are in the order of their keys, which is as good as random."""

    def __init__(
        self,
        path: Path,
        text_column: Names = None,
        label_column: str | None = None,
        expected: ExpectedClasses | None = None,
        *,
        is_from_format_2: bool = False,
    ) -> None:
        self.path = path
        if is_from_format_2:
            self.table = _read_as_in_format_2(path, text_column, label_column)
        else:
            self.table = read_table(str(path), text_column=text_column, label_column=label_column)
        with naming(path):
            self.rows, self.label_name = rows_with_classes(
                self.table, text_column, label_column, expected or ExpectedClasses()
            )
            if not any(map(str.strip, self.rows.texts)):
                raise UsageError("it has no texts")
        self._by_model, self.row_drawn = set[int](), [""] * len(self.table)
        if self.rows.label_at is not None:
            self._by_model, self.row_drawn = label_origins(self.table, self.rows.label_at)
        self.row_texts = [normalise_text(text) for text in self.rows.texts]
        self.row_labels = [
            "" if row in self._by_model else label.strip()
            for row, label in enumerate(self.rows.labels)
        ]
        """Those that a person gave."""
        keyed = sorted((key_of(text), text) for text in set(self.row_texts) - {""})
        self.keys = [key for key, _ in keyed]
        self.texts = tuple(text for _, text in keyed)

    @property
    def notice(self) -> str:
        """One line that says what was read."""
        remarks = replace(self.rows, labels=self.row_labels).remarks()
        if self._by_model:
            remarks.append(f"labels by the model, which count as missing: {len(self._by_model):,}")
        return f"{self.path}: {'; '.join(remarks)}."

    @property
    def label_cells(self) -> Sequence[object]:
        """Each row's label as the file writes it."""
        at = self.rows.label_at
        return self.row_labels if at is None else self.table.values[at]

    def classes_found(self) -> tuple[str, ...]:
        names = merge_spellings(filter(str.strip, self.rows.labels)).values()
        return tuple(sorted(set(names), key=label_key))

    def keys_by_label(self) -> dict[str, set[str]]:
        """The keys of the texts that have each of the file's own labels, by its `label_key`."""
        spelt: defaultdict[str, set[str]] = defaultdict(set)
        for text, label in zip(self.row_texts, self.row_labels, strict=True):
            if label:
                spelt[label].add(key_of(text))
        keys: defaultdict[str, set[str]] = defaultdict(set)
        for label, some in spelt.items():
            keys[label_key(label)] |= some
        return dict(keys)

    def given_labels(self, class_of: Mapping[str, int]) -> dict[str, int]:
        """In the order of the keys. A text whose rows disagree has its majority's label, if any."""
        votes = defaultdict(list)
        for text, label in zip(self.row_texts, self.row_labels, strict=True):
            if text and label:
                votes[key_of(text)].append(class_of[label])
        winners = ((key, majority(cast)) for key, cast in sorted(votes.items()))
        return {key: label for key, label in winners if label is not None}


def _read_as_in_format_2(path: Path, text_column: Names, label_column: str | None) -> Table:
    """Read the file as it was read when its progress began, so that the answers still fit it.

    Up to format 2, a Parquet file's classes were its numbers, and a text file had a text on each
    line whatever its ending.
    """
    try:
        table = read_table(str(path), text_column=text_column, label_column=label_column)
    except files.UnknownFormatError:
        return lines.read(decode(path.read_bytes()))
    if files.is_parquet(path):
        from alharness.readers.formats import parquet

        return parquet.read(path, names_classes=False)
    return table
