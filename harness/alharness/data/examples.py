"""From a table to each row's text, label and part. Every command understands a table this way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from alharness.data import exports, nested
from alharness.data.columns import (
    Names,
    find_columns,
    find_split,
    holds_prose,
    label_role,
    position_of,
    text_role,
)
from alharness.data.group_column import NONE, GroupColumn, guessed_groups, named_groups
from alharness.data.labels import labels_in
from alharness.data.spelling import normalise_text
from alharness.data.table import Table, as_strings, quoted
from alharness.errors import UsageError
from alharness.notices import counted


@dataclass(frozen=True)
class Examples:
    """An entry for each of the table's rows, in their order. What is missing is an empty string."""

    texts: list[str]
    labels: list[str]
    parts: list[str] | None
    group_column: GroupColumn | None
    label_at: int | None
    """The table's own column that holds the labels, if one does."""
    uses: list[tuple[str, str]]
    """Each column's name with `text`, `label`, `split`, `group` or an empty string."""
    notes: tuple[str, ...]

    @property
    def has_label_column(self) -> bool:
        return any(use == "label" for _, use in self.uses)

    def remarks(self) -> list[str]:
        """What a notice says of a table that need not have labels."""
        texts = set(map(normalise_text, self.texts)) - {""}
        labelled = sum(1 for label in self.labels if label.strip())
        sizes = f"{counted(len(self.texts), 'row')}, {counted(len(texts), 'text')}"
        return [f"{sizes}, {counted(labelled, 'row')} with a label", *self.notes]


def examples_in(
    table: Table,
    *,
    text_column: Names = None,
    label_column: str | None = None,
    group_column: str | None = None,
    positive: str | None = None,
    needs_label: bool = True,
) -> Examples:
    """Where texts have several labels, the classes are `positive` and `not positive`."""
    if not len(table):
        raise UsageError("it has no rows of data")
    text, label = text_role(text_column), label_role(label_column, is_needed=needs_label)
    named_group = None if group_column == NONE else group_column
    paths = [*text.chosen, *label.chosen, *filter(None, [named_group])]
    view, questions = exports.unpack(nested.with_fields(table, paths))
    if len(questions) > 1 and not label_column:
        raise UsageError(
            f"it answers several questions, {quoted(questions)}. Choose one with --label-column"
        )
    view = nested.with_fields(view, paths)  # An export's fields are now columns themselves.
    label = replace(label, chosen=label.chosen or questions)
    group_at = position_of(view, named_group, "group") if named_group else None
    text_at, label_at = find_columns(view, text, label, group_at)
    split_at = find_split(view, besides=[*text_at, label_at])

    parts = None if split_at is None else view.column(split_at)
    labels, notes, own_at = [""] * len(view), list[str](), None
    if label_at is not None:
        labels, notes = labels_in(view, label_at, parts, positive)
        cells = view.values[label_at]
        own_at = next((at for at, own in enumerate(table.values) if own is cells), None)
    groups = None
    if group_at is not None:
        groups = named_groups(view, group_at, taken=[*text_at, label_at])
    elif group_column != NONE and (groups := guessed_groups(view, taken=[*text_at, label_at])):
        # The column that a nested field lies in stands for it among the uses.
        group_at = next(
            at for at, n in enumerate(view.header) if f"{groups.name}.".startswith(f"{n}.")
        )
    use_of = {group_at: "group", label_at: "label", split_at: "split"}
    use_of.update(dict.fromkeys(text_at, "text"))
    return Examples(
        texts=_joined([_texts(view.values[at]) for at in text_at]),
        labels=labels,
        parts=parts,
        group_column=groups,
        label_at=own_at,
        uses=[(view.title(at), use_of.get(at, "")) for at in range(len(view.header))],
        notes=(*view.notes, *_column_notes(view, use_of), *notes),
    )


def _texts(cells: Sequence[object]) -> list[str]:
    """A list, as of words or of sentences, is one text."""
    if list not in set(map(type, cells)):
        return as_strings(cells)
    return as_strings(" ".join(as_strings(c)) if type(c) is list else c for c in cells)


def _joined(columns: Sequence[list[str]]) -> list[str]:
    if len(columns) == 1:
        return columns[0]
    return ["\n".join(filter(None, map(str.strip, row))) for row in zip(*columns, strict=True)]


def _column_notes(table: Table, use_of: dict[int | None, str]) -> Iterator[str]:
    for use in ("text", "label", "split"):
        names = [table.title(at) for at in use_of if at is not None and use_of[at] == use]
        if names and [name.lower() for name in names] != [use]:
            yield f"{use} from the column{'s' * (len(names) > 1)} {quoted(names)}"
    unused = [at for at in range(len(table.header)) if at not in use_of and holds_prose(table, at)]
    if unused:
        names = [table.title(at) for at in unused]
        yield f"unused text in {quoted(names, 5)} (repeat --text-column to join columns)"
