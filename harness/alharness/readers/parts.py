"""Joins the parts of a data set's own split, where each is a separate file, folder or list."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from alharness.errors import UsageError
from alharness.readers import limits
from alharness.readers.spelling import PARTS, name_key
from alharness.readers.table import Table, quoted

_INSIDE_A_WORD = re.compile(r"(?<=[a-z])(?=[A-Z])")


def find_parts(names: Iterable[str]) -> dict[str, str]:
    """Map the names of one data set's parts to the word for the part, as `tickets-test` to `test`.

    Such names differ only in that word and in numbers, so `oos_train` is no part beside `train`.
    """
    families: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        words = re.findall(r"[^\d ]+", name_key(_INSIDE_A_WORD.sub(" ", name)))
        if marks := [word for word in words if word in PARTS]:
            words.remove(marks[-1])
            families[" ".join(words)][name] = marks[-1]
    splits = [family for family in families.values() if _count_parts(family) > 1]
    if families[""] in splits:
        return families[""]
    if not splits:  # `train_data` and `test_set` still belong together, if there are no others.
        named = {name: word for family in families.values() for name, word in family.items()}
        return named if 1 < _count_parts(named) == len(named) else families[""]
    if len(splits) > 1:
        raise UsageError(
            f"it holds the parts of several data sets, {quoted([*chain(*splits)])}. Keep only one"
        )
    return splits[0]


def join_parts(tables: Mapping[str, Table], words: Mapping[str, str]) -> Table:
    """Join the parts into one table with the column `split`. A part may lack some columns."""
    keyed = {name: _by_key(table) for name, table in tables.items()}
    header = {key: tables[name].header[at] for name in keyed for key, at in keyed[name].items()}
    limits.check_shape(sum(map(len, tables.values())), len(header))
    widest = max(tables, key=lambda name: len(keyed[name]))
    notes = [note for table in tables.values() for note in table.notes]
    values: dict[tuple[str, int], list[object]] = {key: [] for key in header}
    for name, table in tables.items():
        if lacking := [key for key in keyed[widest] if key not in keyed[name]]:
            if len(lacking) == len(keyed[widest]) or any(key.isdigit() for key, _ in lacking):
                raise UsageError(
                    f"{name!r} has the columns {quoted(table.header)}, but {widest!r} has "
                    f"{quoted(tables[widest].header)}. Give each part a header with the same names"
                )
            notes.append(f"columns that {name!r} lacks: {quoted([header[k] for k in lacking])}")
        for key, cells in values.items():
            cells += table.values[keyed[name][key]] if key in keyed[name] else [None] * len(table)
    split: Sequence[object] = [words[name] for name in tables for _ in range(len(tables[name]))]
    return Table([*header.values(), "split"], [*values.values(), split]).noting(*notes)


def left_out(what: str, names: Sequence[str]) -> list[str]:
    """Return the note on the files or sheets that lay beside the parts and were not read."""
    return [f"{what} left out: {quoted(names, 5)}"] if names else []


def _count_parts(words: Mapping[str, str]) -> int:
    return len({PARTS[word] for word in words.values()})


def _by_key(table: Table) -> dict[tuple[str, int], int]:
    """Return each column's position, by its name and by how many before it have that name."""
    keys = [name_key(name) for name in table.header]
    return {(key, keys[:at].count(key)): at for at, key in enumerate(keys) if key != "split"}
