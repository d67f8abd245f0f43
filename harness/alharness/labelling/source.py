"""The user's file: its rows, its distinct texts, and the labels that it already has."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from alharness.data.columns import Names
from alharness.data.labels import SOURCE_COLUMN, majority
from alharness.data.read import read_unlabelled
from alharness.data.spelling import label_key, merge_spellings, normalise_text
from alharness.errors import UsageError, suggest

CONFIDENCE_COLUMN = "label_confidence"


def key_of(text: str) -> str:
    """What stands for a text, wherever its row moves. The letter keeps it text in a spreadsheet."""
    return "t" + hashlib.sha256(text.encode()).hexdigest()[:16]


class Source:
    """`table.values` holds each column's cells with their own types, to write them back."""

    def __init__(self, path: Path, text_column: Names, label_column: str | None) -> None:
        self.path = path
        self.table, self.examples = read_unlabelled(str(path), text_column, label_column)
        self.row_texts = [normalise_text(text) for text in self.examples.texts]
        keyed = sorted((key_of(text), text) for text in set(self.row_texts) - {""})
        self.keys = [key for key, _ in keyed]
        self.texts = tuple(text for _, text in keyed)
        self.row_labels = [label.strip() for label in self.examples.labels]
        self.label_at = self.examples.label_at

    @property
    def notice(self) -> str:
        """One line that says what was read."""
        return f"{self.path}: {'; '.join(self.examples.remarks())}."

    @property
    def by_model(self) -> int:
        """How many rows have a label that `--auto` wrote, which is no answer."""
        return self.table.by_name.get(SOURCE_COLUMN, ()).count("model")

    def beside(self, ending: str) -> Path:
        """The name for a file that belongs to this one, such as `reviews.csv.progress.jsonl`."""
        return self.path.with_name(f"{self.path.name}.{ending}")

    def classes_found(self) -> tuple[str, ...]:
        names = merge_spellings(filter(None, self.row_labels)).values()
        return tuple(sorted(set(names), key=label_key))

    def given_labels(self, classes: Sequence[str]) -> dict[str, int]:
        """By the text's key. A text whose rows disagree has its majority's label, if any."""
        votes = defaultdict(list)
        name_of = cache(lambda label: classes[class_of(label, classes, self.path)])
        for text, label in zip(self.row_texts, self.row_labels, strict=True):
            if text and label:
                votes[key_of(text)].append(name_of(label))
        return {key: classes.index(won) for key, cast in votes.items() if (won := majority(cast))}


def class_of(label: str, classes: Sequence[str], where: object) -> int:
    keys = [label_key(name) for name in classes]
    for spelling in (label, label.removeprefix("'")):
        if label_key(spelling) in keys:
            return keys.index(label_key(spelling))
    raise UsageError(
        f"{where} has the label {label[:60]!r}, which is not one of the classes. "
        f"{suggest(label, classes)} To add a class, name them all with --classes."
    )
