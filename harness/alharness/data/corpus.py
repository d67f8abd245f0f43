"""Cleans the reader's rows into a corpus: distinct texts with one label each, in a fixed order."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from alharness.data.twins import exact_twins
from alharness.errors import UsageError, naming
from alharness.readers import limits
from alharness.readers.columns import NoLabelsError
from alharness.readers.labels import majority
from alharness.readers.rows import TextRows
from alharness.readers.spelling import PARTS, label_key, merge_spellings, normalise_text
from alharness.readers.table import quoted

if TYPE_CHECKING:
    from alharness.data.split import Groups


class GroupColumn(NamedTuple):
    """The column that says which texts belong together, such as a thread's id."""

    name: str
    groups: NDArray[np.int64]
    """For each text, a number that stands for its value in that column, or -1 if it has none."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """A cleaned data set. Nothing in it depends on the order of the rows that it came from."""

    name: str
    texts: tuple[str, ...]
    """The distinct texts, in the order of their SHA-256 hashes. A text's id is its position."""
    labels: NDArray[np.int64]
    """Each text's position in `classes`."""
    classes: tuple[str, ...]
    """The names of the classes, sorted without regard to case."""
    in_test: NDArray[np.bool_] | None
    """Which texts the data set itself holds out, if it has a split."""
    hashes: NDArray[np.uint64]
    """Each text's SHA-256 as four numbers. The first decides its id; the others are independent."""
    fingerprint: str
    """A hash of the texts, labels, split and groups, by which records recognise the data set."""
    remarks: tuple[str, ...]
    """What was read, and then what was merged, left out and grouped."""
    twins: NDArray[np.integer]
    """For each text, the id of the first that is the same but for case, punctuation or spacing."""
    rows: TextRows | None
    """What it was read from, with all the other columns. A worker's copy goes without."""
    group_column: GroupColumn | None
    groups: Groups | None = None
    """Which texts must stay on one side of a split. `groups.grouped` sets it, if there are any."""

    @property
    def notice(self) -> str:
        return "; ".join(self.remarks) + "."

    def with_remark(self, remark: str) -> Corpus:
        return replace(self, remarks=(*self.remarks, remark))


def clean(rows: TextRows, name: str) -> Corpus:
    """Make a corpus of the rows that have a text and a label.

    Repeats of a text are merged, and take the label of their majority.
    """
    with naming(name):
        row_texts, row_labels, parts, groups = _complete_rows(rows)
        label_of, disputes = _vote(row_texts, row_labels)
        distinct = len(label_of)
        for text in (text for text, label in disputes.items() if label is None):
            del label_of[text]
        sizes = Counter(label_of.values())
        _check_classes(sizes)
        held_out = _held_out(row_texts, parts) & label_of.keys()

    classes = tuple(sorted(sizes, key=label_key))
    positions = {label: position for position, label in enumerate(classes)}
    digests = np.array([hashlib.sha256(text.encode()).digest() for text in label_of], "S32")
    order = np.argsort(digests)
    digests = digests[order]
    texts = tuple(np.array(list(label_of), object)[order])
    labels = np.fromiter(map(positions.get, label_of.values()), np.int64)[order]
    has_split = 0 < len(held_out) < len(texts)
    in_test = np.array([text in held_out for text in label_of])[order] if has_split else None

    numbers = digests.view(">u8").astype(np.uint64).reshape(-1, 4)
    fingerprint = hashlib.sha256(digests.tobytes())
    marks = None if in_test is None else in_test.tolist()
    fingerprint.update(json.dumps([list(map(label_key, classes)), labels.tolist(), marks]).encode())

    ties = distinct - len(texts)
    counts = {
        "repeats merged": len(row_texts) - distinct,
        "conflicting labels settled by majority": len(disputes) - ties,
        "texts left out for tied labels": ties,
        "rows left out for an empty text or label": len(rows.texts) - len(row_texts),
        "texts in its own test set": len(held_out) if has_split else 0,
    }
    remarks = (
        f"{name}: {len(rows.texts):,} rows, {len(texts):,} texts, {len(classes):,} classes",
        *(f"{what}: {number:,}" for what, number in counts.items() if number),
        *_lone_classes(sizes),
        *rows.notes,
    )
    group_column = None
    if rows.groups:
        group_numbers = _group_numbers(label_of, row_texts, groups)[order]
        group_column = GroupColumn(rows.groups.name, group_numbers)
    return Corpus(
        name=name,
        texts=texts,
        labels=labels,
        classes=classes,
        in_test=in_test,
        hashes=numbers,
        fingerprint=fingerprint.hexdigest(),
        remarks=remarks,
        twins=exact_twins(texts),
        rows=rows,
        group_column=group_column,
    )


def _complete_rows(rows: TextRows) -> tuple[list[str], list[str], list[str], list[str]]:
    """Return the text, class, part and group of each row that has the first two.

    The last two lists are empty where the data have no such column.
    """
    texts = list(map(normalise_text, rows.texts))
    lengths = list(map(len, texts))
    if longest := max(lengths, default=0):
        where = f"row {lengths.index(longest) + 1:,}"
        limits.check(longest, limits.TEXT_LENGTH, "characters in one text", where)
    is_complete = list(map(all, zip(lengths, map(str.strip, rows.labels), strict=True)))
    if not any(is_complete):
        raise NoLabelsError("no row has both a text and a label")
    columns = texts, rows.labels, rows.parts or [], rows.groups.of_row if rows.groups else []
    texts, labels, parts, groups = (list(compress(cells, is_complete)) for cells in columns)
    if len(set(labels)) > limits.SPELLINGS:
        _check_classes(Counter(labels))
    names = merge_spellings(labels)
    if len(set(names.values())) > limits.CLASSES:  # Before the costly vote.
        _check_classes(Counter(map(names.__getitem__, labels)))
    return texts, [names[label] for label in labels], parts, groups


def _group_numbers(
    distinct: Collection[str], texts: list[str], groups: list[str]
) -> NDArray[np.int64]:
    """Return a number for the group of each distinct text, in the order of the rows.

    A text that stands in several groups joins one of them, whatever the order of the rows.
    """
    if len(distinct) < len(texts):
        group_of: dict[str, str] = {}
        for text, group in zip(texts, groups, strict=True):
            group_of[text] = max(group, group_of.get(text, ""))
        groups = list(map(group_of.__getitem__, distinct))
    numbers = {"": -1}
    return np.fromiter(map(numbers.setdefault, groups, count()), np.int64)


def _vote(texts: list[str], labels: list[str]) -> tuple[dict[str, str], dict[str, str | None]]:
    """Return each distinct text's label, and the majority (or None) of each disputed text."""
    label_of = dict(zip(texts, labels, strict=True))
    if len(label_of) == len(texts):
        return label_of, {}
    rows = zip(texts, labels, strict=True)
    votes: dict[str, list[str]] = {text: [] for text, label in rows if label != label_of[text]}
    for text, label in zip(texts, labels, strict=True):
        if text in votes:
            votes[text].append(label)
    disputes = {text: majority(cast) for text, cast in votes.items()}
    return label_of | {text: label for text, label in disputes.items() if label}, disputes


def _check_classes(sizes: Counter[str]) -> None:
    if not sizes:
        raise UsageError("every text is repeated with different labels, so none has a majority")
    if len(sizes) == 1:
        raise UsageError(f"there is only one class, {min(sizes)[:60]!r}; at least two are needed")
    alone = sum(size == 1 for size in sizes.values())
    if 2 * alone > sizes.total():
        raise UsageError(
            f"{alone:,} of its {sizes.total():,} texts have a class of their own. "
            "If the labels are in another column, name it with --label-column."
        )
    limits.check(len(sizes), limits.CLASSES, "classes")


def _lone_classes(sizes: Counter[str]) -> list[str]:
    """Point out the classes with one text, which are usually typing mistakes."""
    lone = [label for label in sorted(sizes) if sizes[label] == 1]
    return [f"classes with a single text: {len(lone):,} ({quoted(lone, 3)})"] if lone else []


def _held_out(texts: Sequence[str], words: Sequence[str]) -> set[str]:
    """Return the texts of the test part or, where there is none, of the validation part."""
    part_of = {word: PARTS.get(word.strip().lower()) for word in dict.fromkeys(words)}
    if unknown := [word for word, part in part_of.items() if part is None]:
        raise UsageError(
            f"its split column holds {unknown[0][:60]!r}. "
            "Write train, validation or test there, or rename the column."
        )
    held_out = "test" if "test" in part_of.values() else "validation"
    return set(compress(texts, (part_of[word] == held_out for word in words)))
