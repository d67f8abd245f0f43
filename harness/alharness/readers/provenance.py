"""Which rows' labels are to be used, where a file says who gave them and how they were picked."""

import re

from alharness.readers.columns import NoLabelsError
from alharness.readers.labels import SOURCE_COLUMN, erase
from alharness.readers.table import Table, as_strings

DRAWN_COLUMN = "label_drawn"
"""Where `label --auto` says whether a row was drawn at `random`, or `chosen` by a sampler."""

_SOURCE_COLUMNS = re.compile(rf"{SOURCE_COLUMN}(_\d+)?")  # Numbered, if the file had that name.
_VOID = {
    "AssignmentStatus": {"Rejected"},  # Mechanical Turk
    "label_type": {"Weak"},  # Label Sleuth
    "Status": {"Survey Preview", "Survey Test"},  # Qualtrics
}
"""The columns and values with which tools mark a row as no true answer of a person."""
_FEWEST_IN_A_SAMPLE = 100


def erase_void_labels(table: Table, position: int, labels: list[str]) -> list[str]:
    """Erase the labels that a model gave or that were rejected, and return the notes on that."""
    notes = []
    if source := _source_column(table, position):
        rows = _rows_with(table, source, {"model"})
        notes += erase(labels, rows, f"labels that the model gave, as {source} says")
    for column, values in _VOID.items():
        rows = _rows_with(table, column, values)
        notes += erase(labels, rows, f"labels that are void, as {column} says")
    return notes


def erase_sampler_picks(table: Table, position: int, labels: list[str]) -> list[str]:
    """In an output of `label`, erase the labels that are no sample of the file, and say so.

    A sampler picks the hard texts, on which every model scores too low. Where people labelled the
    whole file, `label` marks no row as a pick.
    """
    source = _source_column(table, position)
    if not source or not set(as_strings(table.by_name[source])) <= {"person", "model", ""}:
        return []
    drawn = source.replace(SOURCE_COLUMN, DRAWN_COLUMN)
    if drawn not in table.by_name and _rows_with(table, source, {"model"}):
        raise NoLabelsError(
            f"it is an output of alharness label without the column {drawn}, so the rows that "
            "were drawn at random cannot be told from a sampler's picks, which are harder than "
            "the rest and no sample of the file. Write it again with label --auto"
        )
    if not (picks := _rows_with(table, drawn, {"chosen"})):
        return []
    erase(labels, picks, "picks")
    if (left := sum(map(bool, labels))) < _FEWEST_IN_A_SAMPLE:
        raise NoLabelsError(
            f"a benchmark needs at least {_FEWEST_IN_A_SAMPLE} labelled rows that were drawn at "
            f"random, and it has {left:,}. A sampler picked {len(picks):,} more, but those are "
            "harder than the rest, and would make every score too low. "
            "Label more with alharness label --sampler random"
        )
    return [f"a sampler's picks left out, since they are no random sample: {len(picks):,}"]


def _source_column(table: Table, position: int) -> str | None:
    """The latest one, unless it speaks of another column, as `topic_by_model` does of `topic`."""
    others = [name for at, name in enumerate(table.header) if at != position]
    for source in filter(_SOURCE_COLUMNS.fullmatch, reversed(table.header)):
        number = source.removeprefix(SOURCE_COLUMN)
        if not any(f"{name}_by_model{number}" in table.by_name for name in others):
            return source
    return None


def _rows_with(table: Table, column: str, values: set[str]) -> list[int]:
    cells = as_strings(table.by_name.get(column, ()))
    return [at for at, cell in enumerate(cells) if cell in values]
