"""Decides when two spellings are the same text, the same label or the same name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

PARTS = {
    **dict.fromkeys(["", "train", "training", "pool"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "development", "eval"], "validation"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
"""Maps each word for a part of a data set's split to `train`, `validation` or `test`."""

_UNLABELLED = {"unsup", "unsupervised", "unlabelled", "unlabeled", "unannotated", "no label"}
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+|,00?)?")
_FULL_STOP = re.compile(r"(?<=\w\w)\.$")


def normalise_text(text: str) -> str:
    """Return the text without outer white space, and with one kind of line end."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip()


def name_key(name: str) -> str:
    """Return a name without case, punctuation or outer spaces: `Review_Text` is `review text`."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def marks_of_no_label(labels: Iterable[str]) -> set[str]:
    """Return those of the labels that only say that a text has none, such as `unlabelled`.

    Beside `supervised`, though, `unsupervised` is a class.
    """
    keys = {label: name_key(label[:30]) for label in labels}
    opposites = {f"un{key}" for key in keys.values()}
    marks = _UNLABELLED - opposites
    return {label for label, key in keys.items() if key in marks}


def label_key(label: str) -> str:
    """Return the form that all spellings of a label share.

    `Pos` and ` pos` have the same, as do `1` and `1.0`.
    """
    return _tidy(label).casefold()


def is_whole_number(label: str) -> bool:
    """Return whether a label is a number such as `2`, `-1` or `2.0`."""
    return _WHOLE_NUMBER.fullmatch(label.strip()) is not None


def merge_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the name of its class, which is the class's commonest spelling."""
    written = Counter(labels)
    tidied: Counter[str] = Counter()
    for label, count in written.items():
        tidied[_tidy(label)] += count
    # The last one wins: the commonest, and among equals the one in lower case.
    names = {name.casefold(): name for name in sorted(tidied, key=lambda n: (tidied[n], n))}
    return {label: names[label_key(label)] for label in written}


def _tidy(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFKC", label).split())
    label = _FULL_STOP.sub("", label)
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else label
