"""Finds each row's text, label, split and group in a table, in the same way for every command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from alharness.errors import UsageError
from alharness.notices import counted
from alharness.readers import companions, exports, nested, provenance
from alharness.readers.columns import (
    ColumnSpec,
    Names,
    NoLabelsError,
    find_columns,
    find_split,
    holds_prose,
    label_spec,
    position_of,
    text_spec,
)
from alharness.readers.group_column import NONE, RowGroups, guessed_groups, named_groups
from alharness.readers.labels import NO_LABEL_APPLIES, classes_in, label_cells, refuse_a_lone_label
from alharness.readers.spelling import is_whole_number, normalise_text
from alharness.readers.table import Table, as_strings, quoted


@dataclass(frozen=True)
class TextRows:
    """What the rows of a table mean.

    Each list has an entry for every row of `table`, in the same order, and an empty string where
    the row has no such value. Nothing is merged or left out yet.
    """

    table: Table
    """All the columns, with an export's answers and any named nested fields as columns too."""
    texts: list[str]
    labels: list[str]
    parts: list[str] | None
    """Each row's part of the data set's own split, such as `test`, if there is a split."""
    groups: RowGroups | None
    label_at: int | None
    """The position of the labels in the table as it was read, if they are a plain column there."""
    uses: list[tuple[str, str]]
    """Each column's name with its use, such as `text` or `label`, or with an empty string."""
    notes: tuple[str, ...]

    @property
    def has_label_column(self) -> bool:
        return any(use == "label" for _, use in self.uses)

    def remarks(self) -> list[str]:
        """Return the counts and notes that a notice gives for a table that need not have labels."""
        texts = set(map(normalise_text, self.texts)) - {""}
        labelled = sum(1 for label in self.labels if label.strip())
        sizes = f"{counted(len(self.texts), 'row')}, {counted(len(texts), 'text')}"
        return [f"{sizes}, {counted(labelled, 'row')} with a label", *self.notes]


def text_rows(
    table: Table,
    *,
    text_column: Names = None,
    label_column: str | None = None,
    group_column: str | None = None,
    positive: str | None = None,
    needs_label: bool = True,
    keeps_model_labels: bool = False,
) -> TextRows:
    """Find the columns of the table, and read each row's text, label, part and group from them.

    Where texts have several labels, the classes are `positive` and `not positive`. A benchmark
    `needs_label`, and so gets only the labels that are a fair sample. Labels that a model gave are
    erased, unless the caller `keeps_model_labels` in order to tell them apart itself.
    """
    if not len(table):
        raise UsageError("it has no rows of data")
    named_group = None if group_column == NONE else group_column
    specs = text_spec(text_column), label_spec(label_column, is_needed=needs_label)
    view, text_at, label_at, group_at = _with_columns_found(table, *specs, named_group, positive)
    split_at = find_split(view, besides=[*text_at, label_at])
    use_of = {label_at: "label", split_at: "split"} | dict.fromkeys(text_at, "text")
    texts = _joined([_texts(view.values[at]) for at in text_at])
    parts = None if split_at is None else view.column(split_at)

    labels, notes, own_at = [""] * len(view), list[str](), None
    if label_at is not None:
        labels = label_cells(view, label_at)
        cells = view.values[label_at]
        own_at = next((at for at, own in enumerate(table.values) if own is cells), None)
        notes += provenance.erase_void_labels(view, labels)
        if not keeps_model_labels or own_at is None:
            notes += provenance.erase_model_labels(view, label_at, labels, picks_too=needs_label)
        if (question_at := companions.question_column(view, texts, labels, use_of)) is not None:
            labels = companions.answers_to_one_question(view, question_at, labels, positive)
            use_of[question_at] = "question"
        may_rename = needs_label and not _means_numbers(label_column, positive)
        if may_rename and (names_at := companions.names_column(view, labels, use_of)) is not None:
            names = zip(labels, view.column(names_at), strict=True)
            labels = [name if number else "" for number, name in names]
            use_of[names_at] = "class names"
        has_empty_lists = NO_LABEL_APPLIES in labels
        labels, more_notes = classes_in(labels, view.header[label_at], parts, positive)
        if needs_label and has_empty_lists and positive is None:
            refuse_a_lone_label(labels)
        notes += more_notes

    groups = None
    if group_at is not None:
        groups = named_groups(view, group_at, taken=[*text_at, label_at])
    elif group_column != NONE:
        groups = guessed_groups(view, taken=use_of)
    if groups:
        use_of.setdefault(groups.position, "group")
    return TextRows(
        table=view,
        texts=texts,
        labels=labels,
        parts=parts,
        groups=groups,
        label_at=own_at,
        uses=[(view.title(at), use_of.get(at, "")) for at in range(len(view.header))],
        notes=(*view.notes, *_column_notes(view, use_of), *notes),
    )


def _with_columns_found(
    table: Table, text: ColumnSpec, label: ColumnSpec, group: str | None, positive: str | None
) -> tuple[Table, list[int], int | None, int | None]:
    """Return the table with nested fields and an export's answers as columns, and positions in it.

    The positions are those of the texts, of the label, and of the group if the user named one.
    """
    paths = [*text.chosen, *label.chosen, *filter(None, [group])]
    export = exports.unpack(nested.with_fields(table, paths), positive)
    view, questions = export or (table, ())
    if len(questions) > 1 and not label.chosen:
        raise UsageError(
            f"it answers several questions, {quoted(questions)}. Choose one with --label-column"
        )
    view = nested.with_fields(view, paths)  # An export's fields are now columns themselves.
    group_at = position_of(view, group, "group") if group else None
    # In an export that holds no answers, a column that merely repeats its values is no label.
    wanted = replace(label, chosen=label.chosen or questions, is_needed=False) if export else label
    text_at, label_at = find_columns(view, text, wanted, group_at)
    if label.is_needed and label_at is None:
        raise NoLabelsError(
            "it is the export of a labelling tool, but holds no person's answer. "
            "If a column holds true labels, name it with --label-column"
        )
    return view, text_at, label_at, group_at


def _means_numbers(label_column: str | None, positive: str | None) -> bool:
    """Return whether the user asked for numbered classes, by naming their column or a number."""
    return bool(label_column) or is_whole_number(positive or "")


def _texts(cells: Sequence[object]) -> list[str]:
    """Return the cells as texts. A list of words or sentences is joined into one text."""
    if list not in set(map(type, cells)):
        return as_strings(cells)
    return as_strings(" ".join(as_strings(c)) if type(c) is list else c for c in cells)


def _joined(columns: Sequence[list[str]]) -> list[str]:
    if len(columns) == 1:
        return columns[0]
    return ["\n".join(filter(None, map(str.strip, row))) for row in zip(*columns, strict=True)]


def _column_notes(table: Table, use_of: dict[int | None, str]) -> Iterator[str]:
    for use in ("text", "label", "class names", "question", "split"):
        names = [table.title(at) for at in use_of if at is not None and use_of[at] == use]
        if names and [name.lower() for name in names] != [use]:
            yield f"{use} from the {'columns' if len(names) > 1 else 'column'} {quoted(names)}"
    unused = [at for at in range(len(table.header)) if at not in use_of and holds_prose(table, at)]
    if unused:
        names = [table.title(at) for at in unused]
        yield f"unused text in {quoted(names, 5)} (repeat --text-column to join columns)"
