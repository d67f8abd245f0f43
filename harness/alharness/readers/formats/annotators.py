"""A table for each annotator, as doccano exports a project that several people worked on."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress

from alharness.readers import limits
from alharness.readers.columns import Role, find_columns
from alharness.readers.table import Table, quoted


def joined(tables: Mapping[str, Table], roles: Sequence[Role]) -> Table | None:
    """All their rows, if the tables hold the same texts. The rows of a text then vote on it.

    The tables have the same header.
    """
    header = next(iter(tables.values())).header
    limits.check_shape(sum(map(len, tables.values())), len(header))
    columns = zip(*(table.values for table in tables.values()), strict=True)
    values = [list(chain.from_iterable(column)) for column in columns]
    table = Table(header, [*values])
    if not table:
        return None
    text_role, label_role = roles
    text_at, label_at = find_columns(table, text_role, label_role)
    texts_of = [set(each.column(text_at[0])) for each in tables.values()]
    most = max(texts_of, key=len)
    if any(2 * len(texts & most) < len(texts) for texts in texts_of):
        return None
    if label_at is not None:
        # Each file has every text, with an empty list where its annotator did not get to it.
        texts, labels = table.column(text_at[0]), values[label_at]
        answered = set(compress(texts, labels))
        for row, text in enumerate(texts):
            if labels[row] == [] and text in answered:
                labels[row] = None
    notes = [note for each in tables.values() for note in each.notes]
    return table.noting(f"read {quoted(list(tables), 5)} as one file for each annotator", *notes)
