"""The user's file: its rows, its distinct texts, and the labels that it already has."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from alharness.data.columns import Names
from alharness.data.labels import majority
from alharness.data.read import read_unlabelled
from alharness.data.spelling import label_key, merge_spellings, normalise_text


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
        self, path: Path, text_column: Names = None, label_column: str | None = None
    ) -> None:
        self.path = path
        self.table, self.examples = read_unlabelled(str(path), text_column, label_column)
        self.row_texts = [normalise_text(text) for text in self.examples.texts]
        self.row_labels = [label.strip() for label in self.examples.labels]
        keyed = sorted((key_of(text), text) for text in set(self.row_texts) - {""})
        self.keys = [key for key, _ in keyed]
        self.texts = tuple(text for _, text in keyed)

    @property
    def notice(self) -> str:
        """One line that says what was read."""
        return f"{self.path}: {'; '.join(self.examples.remarks())}."

    def classes_found(self) -> tuple[str, ...]:
        names = merge_spellings(filter(None, self.row_labels)).values()
        return tuple(sorted(set(names), key=label_key))

    def given_labels(self, class_of: Mapping[str, int]) -> dict[str, int]:
        """In the order of the keys. A text whose rows disagree has its majority's label, if any."""
        votes = defaultdict(list)
        for text, label in zip(self.row_texts, self.row_labels, strict=True):
            if text and label:
                votes[key_of(text)].append(class_of[label])
        winners = ((key, majority(cast)) for key, cast in sorted(votes.items()))
        return {key: label for key, label in winners if label is not None}
