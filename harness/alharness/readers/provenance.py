"""Finds out who gave each row's label, and how the row came to be labelled.

`label --auto` writes that into columns beside the label, and some other tools mark rows too. Both
`bench` and `label` read those columns through this module.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from alharness.readers.columns import NoLabelsError
from alharness.readers.labels import SOURCE_COLUMN, erase
from alharness.readers.spelling import label_key
from alharness.readers.table import Table, as_strings

PERSON, MODEL, ASSISTANT, BOTH = "person", "model", "assistant", "both"
"""The values of `label_source`, which say who gave a label."""
_NOT_A_PERSON = (MODEL, ASSISTANT, BOTH)
RANDOM, CHOSEN = "random", "chosen"
"""The values of `label_drawn`: the row is in a random sample, or a sampler or person picked it."""

_SOURCE = re.compile(rf"{SOURCE_COLUMN}(_\d+|)")
_BY_MODEL = re.compile(r"(.*)_by_model(_\d+|)", re.DOTALL)
_VOID = {
    "AssignmentStatus": {"Rejected"},  # Mechanical Turk
    "label_type": {"Weak"},  # Label Sleuth
    "Status": {"Survey Preview", "Survey Test"},  # Qualtrics
}
"""The columns and values with which other tools mark a row as no true answer of a person."""
_FEWEST_IN_A_SAMPLE = 100


@dataclass(frozen=True)
class AddedColumns:
    """The names of the four columns that `label --auto` adds for one column of labels."""

    label: str | None
    """The name of the column of labels, or None where the table does not tell which it is."""
    suffix: str = ""
    """What ends each name, such as `_2`, where the file already had the plain names."""

    @property
    def source(self) -> str:
        return SOURCE_COLUMN + self.suffix

    @property
    def confidence(self) -> str:
        return f"label_confidence{self.suffix}"

    @property
    def drawn(self) -> str:
        return f"label_drawn{self.suffix}"

    @property
    def by_model(self) -> str:
        """This column keeps the model's label, so that a person's correction can be seen."""
        return f"{self.label}_by_model{self.suffix}"

    @property
    def names(self) -> tuple[str, str, str, str]:
        return self.source, self.confidence, self.drawn, self.by_model


class LabelOrigins(NamedTuple):
    """Where the labels in one column came from."""

    by_model: set[int]
    """The rows whose label is the model's, and which no person has corrected or confirmed."""
    drawn: list[str]
    """For each row `RANDOM`, `CHOSEN`, or an empty string where the table does not say."""


def added_columns(table: Table) -> list[AddedColumns]:
    """Return each set of such columns that the table has, in whole or in part, the latest last."""
    sources = filter(None, map(_SOURCE.fullmatch, table.header))
    found = {match[1]: AddedColumns(None, match[1]) for match in sources}
    for match in filter(None, map(_BY_MODEL.fullmatch, table.header)):
        each = AddedColumns(match[1], match[2])
        if {each.source, each.confidence, each.drawn} & set(table.header):
            found[each.suffix] = each
    return list(found.values())


def columns_to_write(table: Table, label: str) -> AddedColumns:
    """Return the columns that `label` filled for these labels before, or else unused names."""
    earlier = _columns_about(table, label) if label in table.header else None
    if earlier and _may_overwrite(table, earlier):
        return replace(earlier, label=earlier.label or label)
    candidates = (AddedColumns(label, suffix) for suffix in suffixes())
    return next(each for each in candidates if not set(each.names) & set(table.header))


def suffixes() -> Iterator[str]:
    """Yield the endings to try until a column's name is unused: none, `_2`, `_3` and so on."""
    yield ""
    yield from (f"_{number}" for number in count(2))


def label_origins(table: Table, label_at: int) -> LabelOrigins:
    """Return who gave the labels in the column at this position, and how their rows were drawn.

    A label of the model that was corrected or confirmed is a person's. That person chose the row,
    unless it is marked as drawn at random and all rows so marked were looked at: the corrected
    ones alone are the model's mistakes, and no sample.
    """
    columns = _columns_about(table, table.header[label_at])
    if columns is None:
        return LabelOrigins(set(), [""] * len(table))
    sources, drawn, predictions = (
        _cells(table, name) for name in (columns.source, columns.drawn, columns.by_model)
    )
    by_model, looked_at = set(), []
    for row, label in enumerate(table.column(label_at)):
        source, predicted = sources[row], predictions[row]
        if source not in _NOT_A_PERSON and not predicted:
            continue
        is_corrected = bool(predicted) and label_key(label) != label_key(predicted)
        if is_corrected or source not in (*_NOT_A_PERSON, ""):
            looked_at.append(row)
        else:
            by_model.add(row)
    is_sample_whole = all(drawn[row] != RANDOM for row in by_model)
    for row in looked_at:
        if drawn[row] != RANDOM or not is_sample_whole:
            drawn[row] = CHOSEN
    return LabelOrigins(by_model, drawn)


def erase_void_labels(table: Table, labels: list[str]) -> list[str]:
    """Erase the labels that another tool marked as void, and return the notes on that."""
    notes = []
    for column, marks in _VOID.items():
        cells = as_strings(table.by_name.get(column, ()))
        rows = [at for at, cell in enumerate(cells) if cell in marks]
        notes += erase(labels, rows, f"labels that are void, as {column} says")
    return notes


def erase_model_labels(
    table: Table, label_at: int, labels: list[str], *, picks_too: bool
) -> list[str]:
    """Erase the labels that the model gave, and return the notes on that.

    With `picks_too`, also erase those of rows that a sampler or a person picked. Those are the
    hard texts, on which every model of a benchmark would score too low.
    """
    columns = _columns_about(table, table.header[label_at])
    if columns is None:
        return []
    by_model, drawn = label_origins(table, label_at)
    notes = erase(labels, [*by_model], f"labels that the model gave, as {columns.source} says")
    if not picks_too:
        return notes
    picks = [row for row, how in enumerate(drawn) if how == CHOSEN]
    is_output = _holds_only(table, columns.source, PERSON, *_NOT_A_PERSON)
    if is_output and (by_model or picks) and columns.drawn not in table.header:
        raise NoLabelsError(
            f"it is an output of alharness label without the column {columns.drawn}, so the rows "
            "that were drawn at random cannot be told from a sampler's picks, which are harder "
            "than the rest and no sample of the file. Write it again with label --auto"
        )
    if not picks:
        return notes
    erase(labels, picks, "picks")
    if (left := sum(map(bool, labels))) < _FEWEST_IN_A_SAMPLE:
        raise NoLabelsError(
            f"a benchmark needs at least {_FEWEST_IN_A_SAMPLE} labelled rows that were drawn at "
            f"random, and it has {left:,}. A sampler or a person picked {len(picks):,} more, but "
            "those are harder than the rest, and would make every score too low. "
            "Label more with alharness label --sampler random"
        )
    what = "a sampler's or a person's picks left out, since they are no random sample"
    return [*notes, f"{what}: {len(picks):,}"]


def _columns_about(table: Table, label: str) -> AddedColumns | None:
    """Return the columns that describe this column of labels, even if it has been renamed."""
    latest_first = added_columns(table)[::-1]
    unclaimed = (each for each in latest_first if each.label not in table.header)
    return next((each for each in latest_first if each.label == label), next(unclaimed, None))


def _may_overwrite(table: Table, columns: AddedColumns) -> bool:
    """Return whether `label` wrote these columns. A user's own may have the same names."""
    is_ours = columns.label is not None or (
        columns.confidence in table.header
        and _holds_only(table, columns.source, PERSON, *_NOT_A_PERSON)
    )
    return is_ours and _holds_only(table, columns.drawn, RANDOM, CHOSEN)


def _cells(table: Table, name: str) -> list[str]:
    return table.column(table.header.index(name)) if name in table.header else [""] * len(table)


def _holds_only(table: Table, name: str, *words: str) -> bool:
    return set(_cells(table, name)) <= {*words, ""}
