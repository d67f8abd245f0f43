"""Finds the column that holds a file's classes. No other is read as labels, or written into."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches

from alharness.errors import UsageError
from alharness.labelling.provenance import endings, provenances
from alharness.readers.columns import Names, label_role, text_role
from alharness.readers.examples import Examples, examples_in
from alharness.readers.group_column import NONE
from alharness.readers.spelling import label_key, name_key
from alharness.readers.table import Table, quoted

_BETWEEN_LABELS = re.compile(r"""[\[\]"',;|#]""")
_ALIKE = 0.7


@dataclass(frozen=True)
class Wanted:
    """What a column must hold to be the label. While no class is known, any column may be."""

    is_class: Callable[[str], bool] | None = None
    share: float = 0
    """More than this share of its labels must be classes."""
    unclear: frozenset[str] = frozenset()
    """The `label_key` of each name that could mean either of two classes, which it must lack."""

    def is_met_by(self, labels: Sequence[str]) -> bool:
        filled = [label for label in labels if label.strip()]
        if self.is_class is None or not filled:
            return True
        spellings = set(filled)
        classes = set(filter(self.is_class, spellings))
        is_clear = not self.unclear or self.unclear.isdisjoint(map(label_key, spellings))
        return is_clear and sum(label in classes for label in filled) > self.share * len(filled)


def examples_with_classes(
    table: Table, text_column: Names, label_column: str | None, wanted: Wanted
) -> tuple[Examples, str]:
    """The table's examples, and the name of the column for their labels, which may be a new one."""
    reading = _Reading(table, text_column, wanted)
    examples = reading.named(label_column) if label_column else reading.guessed()
    if examples.label_at is not None:
        return examples, table.header[examples.label_at]
    if label_column and not label_column.isdigit() and not _has_column(examples, label_column):
        return examples, label_column
    return examples, _free_name(table, "label")


class _Reading:
    def __init__(self, table: Table, text_column: Names, wanted: Wanted) -> None:
        self._table = table
        self._text_column = text_column
        self._wanted = wanted

    def named(self, name: str) -> Examples:
        """A name that the table lacks is that of a new column, unless it looks like a slip."""
        try:
            examples = self._read(self._table, name)
        except UsageError:
            if self._wanted.is_class is None or self._is_slip(name):
                raise
            examples = self._unlabelled(f"it has no column {name!r}, so that will be a new one")
            if name.isdigit() or _has_column(examples, name):
                raise
            return examples
        return self._if_wanted(examples)

    def guessed(self) -> Examples:
        """The column that `label` filled, or else the one with a usual name that holds classes."""
        header = self._table.header
        written = [each.label for each in provenances(self._table) if each.label in header]
        for name in [*reversed(written), None]:
            with suppress(UsageError):  # The last reading says what is wrong, if it still is.
                examples = self._read(self._table, name)
                if self._wanted.is_met_by(examples.labels):
                    return examples
        others = list(filter(self._is_about_something_else, range(len(header))))
        nameless = [str(at + 1) if at in others else name for at, name in enumerate(header)]
        examples = self._if_wanted(self._read(replace(self._table, header=nameless), None))
        if not others:
            return examples
        return replace(examples, notes=(*examples.notes, _kept([header[at] for at in others])))

    def _if_wanted(self, examples: Examples) -> Examples:
        if self._wanted.is_met_by(examples.labels):
            return examples
        return self._unlabelled(_kept([title for title, use in examples.uses if use == "label"]))

    def _unlabelled(self, note: str) -> Examples:
        """The reader is shown an empty column, so that it takes no other for the label."""
        table, name = self._table, _free_name(self._table, "no label")
        wider = replace(
            table, header=[*table.header, name], values=[*table.values, [""] * len(table)]
        )
        examples = self._read(wider, name)
        return replace(
            examples,
            label_at=None,
            uses=[(title, use) for title, use in examples.uses if title != name],
            notes=(*(each for each in examples.notes if repr(name) not in each), note),
        )

    def _read(self, table: Table, label_column: str | None) -> Examples:
        return examples_in(
            table,
            text_column=self._text_column,
            label_column=label_column,
            group_column=NONE,
            needs_label=False,
        )

    def _is_about_something_else(self, at: int) -> bool:
        """Whether a column is named like a label, and has cells that name none of the classes."""
        name, is_class = self._table.header[at], self._wanted.is_class
        is_text = text_role(self._text_column).is_named(name)
        if not is_class or is_text or not label_role().is_named(name_key(name).split(" ")[-1]):
            return False
        cells = set(filter(str.strip, self._table.column(at)))
        parts = (part for cell in cells for part in [cell, *_BETWEEN_LABELS.split(cell)])
        return bool(cells) and not any(map(is_class, parts))

    def _is_slip(self, name: str) -> bool:
        """Whether the table has a column of classes with nearly this name."""
        header, mostly = self._table.header, replace(self._wanted, share=0.5)
        alike = get_close_matches(name, header, cutoff=_ALIKE)
        return any(mostly.is_met_by(self._table.column(header.index(each))) for each in alike)


def _has_column(examples: Examples, name: str) -> bool:
    """Whether the reader saw a column of this name, or one that this path leads into."""
    columns = {name_key(title) for title, _ in examples.uses}
    return bool(columns & {name_key(name[:40]), name_key(name.partition(".")[0])})


def _kept(columns: Sequence[str]) -> str:
    return f"kept unchanged and not read as labels, which must be classes: {quoted(columns)}"


def _free_name(table: Table, name: str) -> str:
    taken = set(map(name_key, table.header))
    return next(name + ending for ending in endings() if name_key(name + ending) not in taken)
