"""The columns in which an output of `label` says where each row's label came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from alharness.readers.labels import SOURCE_COLUMN
from alharness.readers.provenance import DRAWN_COLUMN
from alharness.readers.spelling import label_key
from alharness.readers.table import Table

PERSON, MODEL = "person", "model"
RANDOM, CHOSEN = "random", "chosen"

_BY_MODEL = re.compile(r"(.*)_by_model(_\d+|)", re.DOTALL)
_SOURCE = re.compile(rf"{SOURCE_COLUMN}(_\d+|)")


@dataclass(frozen=True)
class Provenance:
    """The names of those columns, for one column of labels."""

    label: str | None
    """That column's name. It is None where the table does not say."""
    ending: str = ""
    """Such as `_2`, where the plain names were taken."""

    @property
    def source(self) -> str:
        return SOURCE_COLUMN + self.ending

    @property
    def confidence(self) -> str:
        return f"label_confidence{self.ending}"

    @property
    def drawn(self) -> str:
        return DRAWN_COLUMN + self.ending

    @property
    def by_model(self) -> str:
        """What the model wrote, which stays when a person corrects the label."""
        return f"{self.label}_by_model{self.ending}"

    @property
    def names(self) -> tuple[str, str, str, str]:
        return self.source, self.confidence, self.drawn, self.by_model


def provenances(table: Table) -> list[Provenance]:
    """Those that `label` wrote into the table, the latest last. A user's own columns are none."""
    found = {}
    for match in filter(None, map(_SOURCE.fullmatch, table.header)):
        each = Provenance(None, match[1])
        if each.confidence in table.header and _holds_only(table, each.source, PERSON, MODEL):
            found[each.ending] = each
    for match in filter(None, map(_BY_MODEL.fullmatch, table.header)):
        each = Provenance(match[1], match[2])
        if {each.source, each.confidence, each.drawn} & set(table.header):
            found[each.ending] = each
    return list(found.values())


def provenance_of(table: Table, label: str) -> Provenance | None:
    """The columns that speak of this column of labels, even if it has been given another name."""
    written = provenances(table)[::-1]
    unclaimed = (each for each in written if each.label not in table.header)
    return next((each for each in written if each.label == label), next(unclaimed, None))


def provenance_to_write(table: Table, label: str) -> Provenance:
    """The columns that an earlier call filled for these labels, or else names that are free."""
    earlier = provenance_of(table, label) if label in table.header else None
    if earlier and _holds_only(table, earlier.drawn, RANDOM, CHOSEN):
        return replace(earlier, label=earlier.label or label)
    candidates = (Provenance(label, ending) for ending in endings())
    return next(each for each in candidates if not set(each.names) & set(table.header))


def without_sources(table: Table) -> Table:
    """The table with no word on who gave a label, so that every label in it is read."""
    sources = {each.source for each in provenances(table)}
    columns = zip(table.header, table.values, strict=True)
    return replace(table, values=[[""] * len(c) if n in sources else c for n, c in columns])


def read_provenance(table: Table, label_at: int) -> tuple[set[int], list[str]]:
    """The rows that hold a label by the model, and how each row was drawn, where that is known.

    A label that differs from what the model wrote is a person's, who chose that row.
    """
    provenance = provenance_of(table, table.header[label_at])
    if provenance is None:
        return set(), [""] * len(table)
    sources, _, drawn, predictions = (_column(table, name) for name in provenance.names)
    by_model = set()
    for row, label in enumerate(table.column(label_at)):
        source, predicted = sources[row], predictions[row]
        if source != MODEL and not predicted:
            continue
        is_corrected = bool(predicted) and label_key(label) != label_key(predicted)
        if is_corrected or source not in (MODEL, ""):
            drawn[row] = CHOSEN
        else:
            by_model.add(row)
    return by_model, drawn


def endings() -> Iterator[str]:
    """What a name is given until it is free."""
    yield ""
    yield from (f"_{number}" for number in count(2))


def _column(table: Table, name: str) -> list[str]:
    return table.column(table.header.index(name)) if name in table.header else [""] * len(table)


def _holds_only(table: Table, name: str, *words: str) -> bool:
    return set(_column(table, name)) <= {*words, ""}
