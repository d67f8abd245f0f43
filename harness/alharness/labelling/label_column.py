"""Finds the column that holds a file's classes. No other is read as labels, or written into."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches

from alharness.errors import UsageError
from alharness.readers.columns import Names, label_spec, text_spec
from alharness.readers.group_column import NONE
from alharness.readers.provenance import added_columns, suffixes
from alharness.readers.rows import TextRows, text_rows
from alharness.readers.spelling import label_key, name_key
from alharness.readers.table import Table, quoted

_BETWEEN_LABELS = re.compile(r"""[\[\]"',;|#]""")
_ALIKE = 0.7


@dataclass(frozen=True)
class ExpectedClasses:
    """Says what a column must hold to be the label column. While no class is known, any may be."""

    is_class: Callable[[str], bool] | None = None
    share: float = 0
    """More than this share of its labels must be classes."""
    unclear: frozenset[str] = frozenset()
    """The column must have none of these `label_key`s, each of which could mean two classes."""

    def is_met_by(self, labels: Sequence[str]) -> bool:
        filled = [label for label in labels if label.strip()]
        if self.is_class is None or not filled:
            return True
        spellings = set(filled)
        classes = set(filter(self.is_class, spellings))
        is_clear = not self.unclear or self.unclear.isdisjoint(map(label_key, spellings))
        return is_clear and sum(label in classes for label in filled) > self.share * len(filled)


def rows_with_classes(
    table: Table, text_column: Names, label_column: str | None, expected: ExpectedClasses
) -> tuple[TextRows, str]:
    """Return the table's rows, and the name of their label column, which may be a new one."""
    finder = _LabelFinder(table, text_column, expected)
    rows = finder.named(label_column) if label_column else finder.guessed()
    if rows.label_at is not None:
        return rows, table.header[rows.label_at]
    if label_column and not label_column.isdigit() and not _has_column(rows, label_column):
        return rows, label_column
    return rows, _free_name(table, "label")


class _LabelFinder:
    """Reads a table with one column after another as its label, until one holds the classes."""

    def __init__(self, table: Table, text_column: Names, expected: ExpectedClasses) -> None:
        self._table = table
        self._text_column = text_column
        self._expected = expected

    def named(self, name: str) -> TextRows:
        """Use the column that the user named.

        An unknown name makes a new one, unless it is a typo.
        """
        try:
            rows = self._read(self._table, name)
        except UsageError:
            if self._expected.is_class is None or self._is_slip(name):
                raise
            rows = self._unlabelled(f"it has no column {name!r}, so that will be a new one")
            if name.isdigit() or _has_column(rows, name):
                raise
            return rows
        return self._if_expected(rows)

    def guessed(self) -> TextRows:
        """Use the column that `label` filled before, or else one that is named like a label."""
        header = self._table.header
        written = [each.label for each in added_columns(self._table) if each.label in header]
        for name in [*reversed(written), None]:
            with suppress(UsageError):  # The last attempt says what is wrong, if it still is.
                rows = self._read(self._table, name)
                if self._expected.is_met_by(rows.labels):
                    return rows
        others = list(filter(self._is_about_something_else, range(len(header))))
        nameless = [str(at + 1) if at in others else name for at, name in enumerate(header)]
        rows = self._if_expected(self._read(replace(self._table, header=nameless), None))
        if not others:
            return rows
        return replace(rows, notes=(*rows.notes, _kept([header[at] for at in others])))

    def _if_expected(self, rows: TextRows) -> TextRows:
        if self._expected.is_met_by(rows.labels):
            return rows
        return self._unlabelled(_kept([title for title, use in rows.uses if use == "label"]))

    def _unlabelled(self, note: str) -> TextRows:
        """Read the table without labels, by giving the reader an empty column to take for them."""
        table, name = self._table, _free_name(self._table, "no label")
        wider = replace(
            table, header=[*table.header, name], values=[*table.values, [""] * len(table)]
        )
        rows = self._read(wider, name)
        return replace(
            rows,
            label_at=None,
            uses=[(title, use) for title, use in rows.uses if title != name],
            notes=(*(each for each in rows.notes if repr(name) not in each), note),
        )

    def _read(self, table: Table, label_column: str | None) -> TextRows:
        return text_rows(
            table,
            text_column=self._text_column,
            label_column=label_column,
            group_column=NONE,
            needs_label=False,
            keeps_model_labels=True,
        )

    def _is_about_something_else(self, at: int) -> bool:
        """Return whether a column is named like a label, but its cells name none of the classes."""
        name, is_class = self._table.header[at], self._expected.is_class
        is_text = text_spec(self._text_column).is_named(name)
        if not is_class or is_text or not label_spec().is_named(name_key(name).split(" ")[-1]):
            return False
        cells = set(filter(str.strip, self._table.column(at)))
        parts = (part for cell in cells for part in [cell, *_BETWEEN_LABELS.split(cell)])
        return bool(cells) and not any(map(is_class, parts))

    def _is_slip(self, name: str) -> bool:
        """Return whether the table has a column of classes with nearly this name."""
        header, mostly = self._table.header, replace(self._expected, share=0.5)
        alike = get_close_matches(name, header, cutoff=_ALIKE)
        return any(mostly.is_met_by(self._table.column(header.index(each))) for each in alike)


def _has_column(rows: TextRows, name: str) -> bool:
    """Return whether the reader saw a column of this name, or one that this path leads into."""
    columns = {name_key(title) for title, _ in rows.uses}
    return bool(columns & {name_key(name[:40]), name_key(name.partition(".")[0])})


def _kept(columns: Sequence[str]) -> str:
    return f"kept unchanged and not read as labels, which must be classes: {quoted(columns)}"


def _free_name(table: Table, name: str) -> str:
    taken = set(map(name_key, table.header))
    return next(name + suffix for suffix in suffixes() if name_key(name + suffix) not in taken)
