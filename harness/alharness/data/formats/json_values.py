"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from alharness.data import header, limits
from alharness.data.columns import Role
from alharness.data.formats.decoding import Text
from alharness.data.parts import find_parts, join_parts, left_out
from alharness.data.table import Table, is_filled
from alharness.errors import UsageError

_START = re.compile(r'\{\s*"[^"]*"\s*:|\[\s*(\{\s*"|\[\s*["\d-]|"[^"]*"\s*,\s*["\d-])')
_CONTENT = re.compile(r"[^\s\ufeff]")


def is_json(start: str) -> bool:
    """Whether a file that starts like this holds a table in JSON."""
    return _START.match(start) is not None


def read(text: Text, roles: Sequence[Role]) -> Table:
    """Read one JSON value that holds the rows, or a value for each row."""
    # Too many rows are refused before any is held.
    limits.check(text.content.count(b"\n{") + text.content.startswith(b"{"), limits.ROWS, "rows")
    text.check_marks(b",[{")
    document = text.open().read()
    if text.has_more(limits.ROWS, b"{"):
        _values(document, _measure)
    values = _values(document, None)
    return _table(values[0] if len(values) == 1 else values, roles)


def _values(document: str, hook: Callable[[dict[str, Any]], object] | None) -> list[Any]:
    # Not strict, which allows a raw tab or line break in a text.
    decoder = json.JSONDecoder(strict=False, object_hook=hook)
    values: list[Any] = []
    end = 0
    try:
        while len(values) <= limits.ROWS and (start := _CONTENT.search(document, end)):
            value, end = decoder.raw_decode(document, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON: {error}") from None
    _measure({"all": values, "first": values and values[0]})
    return values


def _measure(members: dict[str, Any]) -> None:
    for member in members.values():
        if type(member) is list:
            limits.check(len(member), limits.ROWS, "rows")


def _table(value: Any, roles: Sequence[Role], *, is_part: bool = False) -> Table:
    if isinstance(value, dict) and not is_part and (parts := _parts(value, roles)):
        return parts
    records = _unwrap(value)
    limits.check(len(records), limits.ROWS, "rows")
    kinds = set(map(type, records))
    if kinds <= {dict}:
        return Table.of_records([each for each in records if any(map(is_filled, each.values()))])
    if kinds == {str}:
        return Table(["text"], [records])
    if kinds == {list}:
        rows = [row for row in records if any(map(is_filled, row))]
        return header.table_from(rows, roles, only_named=is_part)
    raise UsageError('each row must be an object, such as {"text": "Fine", "label": "good"}')


def _parts(value: dict[str, Any], roles: Sequence[Role]) -> Table | None:
    """`{"train": ..., "test": ...}`, where each part is a table."""
    tables = [key for key, rows in value.items() if _holds_rows(rows)]
    words = find_parts(tables)
    if len(words) < 2 and tables != list(words):
        return None
    parts = {key: _table(value[key], roles, is_part=True) for key in words}
    others = [key for key in tables if key not in words]
    return join_parts(parts, words).noting(*left_out("lists", others)) if parts else None


def _holds_rows(value: object) -> bool:
    """Whether it is a list of rows, or an object of columns."""
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return bool(inside) and all(isinstance(each, list | dict) for each in inside)


def _unwrap(value: Any) -> list[Any]:
    """The rows inside a value."""
    match value:
        case list():
            return value
        case {"columns": list(names), "data": list(rows)}:  # pandas' `orient="split"`
            return [names, *rows]
        case dict():
            return _unwrap_object(value)
        case _:
            return [value]


def _unwrap_object(value: dict[str, Any]) -> list[Any]:
    tables = {
        key: rows
        for key, rows in value.items()
        if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)
    }
    if len(tables) == 1:
        return tables.popitem()[1]
    if tables:
        raise UsageError(f"it holds several lists of rows, {list(tables)!r:.200}. Keep only one")

    members = list(value.values())
    if all(isinstance(member, list) for member in members):  # A list for each column.
        if len(set(map(len, members))) > 1:
            raise UsageError("its lists differ in length, so they are not the columns of a table")
        limits.check_shape(max(map(len, members), default=0), len(members))
        return [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)]
    if all(isinstance(member, dict) for member in members):
        if all(key.isdigit() for key in members[0]):  # pandas' default: {column: {row: cell}}
            index = dict.fromkeys(chain.from_iterable(members))
            limits.check_shape(len(index), len(members))
            return [{name: cells.get(row) for name, cells in value.items()} for row in index]
        return members
    return [value]
