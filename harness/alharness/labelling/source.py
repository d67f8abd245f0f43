"""Reads the file that is being labelled: its rows, its distinct texts, and its own labels."""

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
    """Return the key that stands for a text.

    Its first letter stops Excel taking it for a number.
    """
    return "t" + hashlib.sha256(text.encode()).hexdigest()[:16]


def beside(path: Path, ending: str) -> Path:
    """Return the path of a file that belongs to this one, such as `reviews.csv.progress.jsonl`."""
    return path.with_name(f"{path.name}.{ending}")


def mode_for(path: Path) -> int:
    """Return the permissions for files made from this one, so that they are no less private."""
    return path.stat().st_mode & 0o666 | 0o600


class Source:
    """A file to label.

    Its distinct `texts` are in the order of their `keys`, which is as if random.
    """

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
        """Each row's label if a person gave it, or else an empty string."""
        keyed = sorted((key_of(text), text) for text in set(self.row_texts) - {""})
        self.keys = [key for key, _ in keyed]
        self.texts = tuple(text for _, text in keyed)

    @property
    def notice(self) -> str:
        """Return one line that says what was read."""
        remarks = replace(self.rows, labels=self.row_labels).remarks()
        if self._by_model:
            remarks.append(f"labels by the model, which count as missing: {len(self._by_model):,}")
        return f"{self.path}: {'; '.join(remarks)}."

    @property
    def label_cells(self) -> Sequence[object]:
        """Return each row's label as the file writes it, which may be a number or a list."""
        at = self.rows.label_at
        return self.row_labels if at is None else self.table.values[at]

    def classes_found(self) -> tuple[str, ...]:
        """Return the classes that the file's labels name, sorted."""
        names = merge_spellings(filter(str.strip, self.rows.labels)).values()
        return tuple(sorted(set(names), key=label_key))

    def keys_by_label(self) -> dict[str, set[str]]:
        """Map the `label_key` of each own label to the keys of the texts that have it."""
        spelt: defaultdict[str, set[str]] = defaultdict(set)
        for text, label in zip(self.row_texts, self.row_labels, strict=True):
            if label:
                spelt[label].add(key_of(text))
        keys: defaultdict[str, set[str]] = defaultdict(set)
        for label, some in spelt.items():
            keys[label_key(label)] |= some
        return dict(keys)

    def given_labels(self, class_of: Mapping[str, int]) -> dict[str, int]:
        """Map the key of each labelled text to its class."""
        return self.by_majority([class_of[label] if label else None for label in self.row_labels])

    def by_majority(self, classes: Sequence[int | None]) -> dict[str, int]:
        """Map the key of each text to the class that most of its rows have, unless they tie."""
        votes = defaultdict(list)
        for text, label in zip(self.row_texts, classes, strict=True):
            if text and label is not None:
                votes[key_of(text)].append(label)
        winners = ((key, majority(cast)) for key, cast in sorted(votes.items()))
        return {key: label for key, label in winners if label is not None}


def _read_as_in_format_2(path: Path, text_column: Names, label_column: str | None) -> Table:
    """Read the file as it was read when its progress began, so that the answers still fit it.

    When progress had format 1 or 2, a Parquet file's classes were its numbers, and a text file had
    a text on each line whatever its ending.
    """
    try:
        table = read_table(str(path), text_column=text_column, label_column=label_column)
    except files.UnknownFormatError:
        return lines.read(decode(path.read_bytes()))
    if files.is_parquet(path):
        from alharness.readers.formats import parquet

        return parquet.read(path, names_classes=False)
    return table
