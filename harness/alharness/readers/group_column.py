"""Finds the column that says which texts belong together, such as those of one thread."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from alharness.errors import UsageError
from alharness.readers import nested
from alharness.readers.spelling import name_key
from alharness.readers.table import Table, as_strings, quoted

NONE = "none"
"""The value of `--group-column` that asks for no column."""

_NOUNS = "group thread conversation conv dialogue dialog chat author customer user reviewer"
_ENDINGS = ("id", "idstr", "", "name", "screenname", "email", "number", "no", "ts")
_USUAL_NAMES = [noun + ending for noun in _NOUNS.split() for ending in _ENDINGS] + ["screenname"]
"""The names of such columns without spaces or punctuation, in the order of preference."""
_NOBODY = frozenset(
    ["[deleted]", "[removed]", "anonymous", "unknown", "none", "null", "nan", "na", "n/a", "-"]
)
_FEW = 20


class RowGroups(NamedTuple):
    """The group of each row, and the column that gives it."""

    name: str
    """The column's name in the header, or the path to a nested field."""
    position: int
    """The position of the column, or of the one that holds the nested field."""
    of_row: list[str]
    """Each row's group, which is empty where the row has none."""


def named_groups(table: Table, position: int, taken: Collection[int | None]) -> RowGroups:
    """Read the groups from the column that the user named, which must not be among the `taken`."""
    name = table.header[position]
    if position in taken:
        raise UsageError(f"--group-column cannot be {name!r}, which holds the text or the label")
    if paths := nested.paths(table, position):
        raise UsageError(f"{name!r} holds the fields {quoted(paths)}: name one with --group-column")
    return RowGroups(name or table.title(position), position, _groups_in(table.values[position])[0])


def guessed_groups(table: Table, taken: Collection[int | None]) -> RowGroups | None:
    """Read the groups from the first column or field with a usual name and a repeated value."""
    excluded = {table.header[at] for at in taken if at is not None}
    candidates = [
        (preference, name.count("."), at, name)
        for at, column in enumerate(table.header)
        if at not in taken
        for name in nested.paths(table, at) or [column]
        if name not in excluded and (preference := _preference(name)) is not None
    ]
    with_few_groups = None
    for *_, at, name in sorted(candidates):
        groups, count = _groups_in(nested.with_fields(table, [name]).by_name.get(name, ()))
        if count == len(groups) - groups.count(""):
            continue
        if count >= _FEW:
            return RowGroups(name, at, groups)
        # A help desk's `group` may be one of three teams, and stand beside a `thread_id`.
        with_few_groups = with_few_groups or RowGroups(name, at, groups)
    return with_few_groups


def _preference(path: str) -> int | None:
    """Return a name's place among the usual ones. `meta.thread_id` and `user.id` both have one."""
    steps = [name_key(step).replace(" ", "") for step in path.split(".")]
    keys = (steps[-1], "".join(steps[-2:]))
    return next((_USUAL_NAMES.index(key) for key in keys if key in _USUAL_NAMES), None)


def _groups_in(cells: Sequence[object]) -> tuple[list[str], int]:
    """Return each row's group and the number of groups. A value such as `[deleted]` is no group."""
    groups = list(map(str.strip, as_strings(cells)))
    distinct = set(groups)
    spellings = {spell(word) for word in _NOBODY for spell in (str.lower, str.upper, str.title)}
    if nobody := distinct & spellings:
        groups = ["" if group in nobody else group for group in groups]
    return groups, len(distinct) - len(nobody) - (1 if "" in distinct else 0)
