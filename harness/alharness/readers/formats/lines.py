"""Reads files with a text on each line, either alone or with labels in the form of fastText."""

import re

from alharness.readers import limits
from alharness.readers.formats.decoding import Text
from alharness.readers.table import Table

# Beside a separator, such a label is a cell of a delimited file.
_FIRST_OR_LAST = re.compile(r"^__label__[^\s,;|]+ |[^\s,;|] +__label__\S+$")
_BESIDE_A_TAB = re.compile(r"(__label__\S+\t)+[^\t]+|[^\t]+(\t__label__\S+)+")
_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")


def is_fasttext(first_line: str) -> bool:
    """Return whether the line starts or ends with a label in fastText's form."""
    line = first_line.strip()
    return bool(_FIRST_OR_LAST.search(line) or _BESIDE_A_TAB.fullmatch(line))


def read(text: Text) -> Table:
    """Read each line as one text. Quotes and separators are part of it."""
    return Table(["text"], [_filled_lines(text)], ("each line is one text",))


def read_fasttext(text: Text) -> Table:
    """Read each word that starts with `__label__` as a label, and the rest as the text."""
    texts, labels = [], []
    for line in _filled_lines(text):
        pieces = _LABEL.split(line)
        texts.append("".join(pieces[::2]))
        labels.append(pieces[1] if len(pieces) == 3 else pieces[1::2] or None)
    return Table(["text", "label"], [texts, labels], ("read as a file for fastText",))


def _filled_lines(text: Text) -> list[str]:
    if text.has_more(limits.ROWS - 1, b"\r\n"):
        text.check_marks(b"\r\n")
        limits.check(sum(1 for _ in filter(str.strip, text.lines())), limits.ROWS, "rows")
    return [line.removesuffix("\n") for line in text.lines() if line.strip()]
