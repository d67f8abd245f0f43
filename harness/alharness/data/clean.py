"""From rows to a corpus: distinct texts with one label each, in an order that the texts decide."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from alharness.data import limits
from alharness.data.spelling import PARTS, label_key, merge_spellings, normalise_text
from alharness.data.table import as_strings, naming
from alharness.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Corpus:
    """A cleaned data set. Nothing in it depends on the order of the rows that it came from."""

    name: str
    texts: tuple[str, ...]
    """Distinct, in the order of their SHA-256 hashes. An example's id is its position."""
    labels: NDArray[np.int64]
    """Each text's position in `classes`."""
    classes: tuple[str, ...]
    """Sorted without regard to case."""
    in_test: NDArray[np.bool_] | None
    """Which texts the data set itself holds out, if it has a split."""
    hashes: NDArray[np.uint64]
    """Each text's SHA-256 as four numbers. The first decides its id; the others are independent."""
    fingerprint: str
    notice: str
    """One line that says what was read, merged and left out."""


class _Row(NamedTuple):
    text: str
    label: str
    part: str


def clean(frame: pd.DataFrame, name: str) -> Corpus:
    """Clean a frame that has the columns `text`, `label` and perhaps `split`."""
    with naming(name):
        rows = _complete_rows(frame)
        names = merge_spellings(row.label for row in rows)
        votes: defaultdict[str, list[str]] = defaultdict(list)
        for row in rows:
            votes[row.text].append(names[row.label])
        label_of = {text: label for text, cast in votes.items() if (label := majority(cast))}
        sizes = Counter(label_of.values())
        _check_classes(sizes)
        held_out = _held_out(rows) & label_of.keys()

    hashes = sorted((hashlib.sha256(text.encode()).digest(), text) for text in label_of)
    texts = tuple(text for _, text in hashes)
    classes = tuple(sorted(set(label_of.values()), key=label_key))
    positions = {label: position for position, label in enumerate(classes)}
    labels = np.array([positions[label_of[text]] for text in texts], np.int64)
    has_split = 0 < len(held_out) < len(texts)
    in_test = np.array([text in held_out for text in texts]) if has_split else None

    digests = b"".join(digest for digest, _ in hashes)
    numbers = np.frombuffer(digests, ">u8").astype(np.uint64).reshape(-1, 4)
    fingerprint = hashlib.sha256(digests)
    marks = None if in_test is None else in_test.tolist()
    fingerprint.update(json.dumps([list(map(label_key, classes)), labels.tolist(), marks]).encode())

    ties = len(votes) - len(texts)
    disputes = sum(len(set(cast)) > 1 for cast in votes.values())
    counts = {
        "repeats merged": len(rows) - len(votes),
        "conflicting labels settled by majority": disputes - ties,
        "texts left out for tied labels": ties,
        "rows left out for an empty text or label": len(frame) - len(rows),
        "texts in its own test set": len(held_out) if has_split else 0,
    }
    remarks = [
        f"{name}: {len(frame):,} rows, {len(texts):,} texts, {len(classes):,} classes",
        *(f"{what}: {count:,}" for what, count in counts.items() if count),
        *_lone_classes(sizes),
        *frame.attrs.get("notes", ()),
    ]
    notice = "; ".join(remarks) + "."
    return Corpus(name, texts, labels, classes, in_test, numbers, fingerprint.hexdigest(), notice)


def _complete_rows(frame: pd.DataFrame) -> list[_Row]:
    limits.check(len(frame), limits.ROWS, "rows")
    texts = [normalise_text(text) for text in as_strings(frame["text"])]
    limits.check(max(map(len, texts), default=0), limits.TEXT_LENGTH, "characters in one text")
    parts = as_strings(frame["split"]) if "split" in frame else [""] * len(frame)
    rows = map(_Row, texts, as_strings(frame["label"]), parts)
    complete = [row for row in rows if row.text and row.label.strip()]
    if not complete:
        raise UsageError("no row has both a text and a label")
    return complete


def majority(labels: list[str]) -> str | None:
    if len(labels) == 1:
        return labels[0]
    (winner, count), *others = Counter(labels).most_common(2)
    return None if others and others[0][1] == count else winner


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
    lone = [repr(label[:30]) for label in sorted(sizes) if sizes[label] == 1]
    shown = ", ".join(lone[:3]) + (", ..." if lone[3:] else "")
    return [f"classes with a single text: {len(lone):,} ({shown})"] if lone else []


def _held_out(rows: list[_Row]) -> set[str]:
    """The texts of the test part or, where there is none, of the validation part."""
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        part = PARTS.get(row.part.strip().lower())
        if part is None:
            raise UsageError(
                f"its split column holds {row.part[:60]!r}. "
                "Write train, validation or test there, or rename the column."
            )
        texts[part].add(row.text)
    return texts["test"] or texts["validation"]
