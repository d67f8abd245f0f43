"""Reads JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from alharness.errors import UsageError
from alharness.readers import header, limits
from alharness.readers.columns import ColumnSpec
from alharness.readers.formats.decoding import Text
from alharness.readers.parts import find_parts, join_parts, left_out
from alharness.readers.table import Table, is_filled

_START = re.compile(r'\{\s*"[^"]*"\s*:|\[\s*(\{\s*"|\[\s*["\d-]|"[^"]*"\s*,\s*["\d-])')
_CONTENT = re.compile(r"[^\s\ufeff]")


def is_json(start: str) -> bool:
    """Return whether a file that starts like this holds a table in JSON."""
    return _START.match(start) is not None


def read(text: Text, specs: Sequence[ColumnSpec]) -> Table:
    """Read one JSON value that holds the rows, or a value for each row."""
    # Too many rows are refused before any is held.
    limits.check(text.content.count(b"\n{") + text.content.startswith(b"{"), limits.ROWS, "rows")
    text.check_marks(b",[{")
    if text.has_more(limits.ROWS, b"{") and text.encoding.lower().startswith("utf-8"):
        _measure(text.content.decode("ascii", "ignore"))
    values = _values(text.open().read())
    first = list(islice(values, 2))
    return _table(first[0], specs) if len(first) == 1 else _of_rows(chain(first, values), specs)


def _values(document: str, hook: Callable[[dict[str, Any]], None] | None = None) -> Iterator[Any]:
    # Not strict, which allows a raw tab or line break in a text.
    decoder, end = json.JSONDecoder(strict=False, object_hook=hook), 0
    try:
        while start := _CONTENT.search(document, end):
            value, end = decoder.raw_decode(document, start.start())
            yield value
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON: {error}") from None


def _measure(document: str) -> None:
    """Refuse a list that is too long, and keep none of its objects meanwhile."""

    def check(members: dict[str, Any]) -> None:
        for member in members.values():
            if type(member) is list:
                limits.check(len(member), limits.ROWS, "rows")

    check({"first": next(_values(document, check), None)})


def _table(value: Any, specs: Sequence[ColumnSpec], *, is_part: bool = False) -> Table:
    if isinstance(value, dict) and not is_part and (parts := _parts(value, specs)):
        return parts
    return _of_rows(iter(_unwrap(value)), specs, is_part=is_part)


def _of_rows(values: Iterator[Any], specs: Sequence[ColumnSpec], *, is_part: bool = False) -> Table:
    first: object = next(values, {})
    rows = _filled(chain([first], values), type(first))
    if isinstance(first, dict):
        return Table.of_records(rows)
    if isinstance(first, list):
        return header.table_from(list(rows), specs, only_named=is_part)
    return Table(["text"], [list(rows)])


def _filled(rows: Iterable[Any], kind: object) -> Iterator[Any]:
    """Yield the rows that are not blank. All must be objects, or all arrays, or all texts."""
    for number, row in enumerate(rows, 1):
        if number > limits.ROWS:
            limits.refuse(limits.ROWS, "rows")
        if type(row) is not kind or kind not in (dict, list, str):
            example = '{"text": "Fine", "label": "good"}'
            raise UsageError(f"row {number:,} must be an object, such as {example}")
        if kind is str or any(map(is_filled, row.values() if isinstance(row, dict) else row)):
            yield row


def _parts(value: dict[str, Any], specs: Sequence[ColumnSpec]) -> Table | None:
    """Read an object such as `{"train": ..., "test": ...}`, or return None if it is not one."""
    tables = [key for key, rows in value.items() if _holds_rows(rows)]
    words = find_parts(tables)
    if len(words) < 2 and tables != list(words):
        return None
    parts = {key: _table(value[key], specs, is_part=True) for key in words}
    others = [key for key in tables if key not in words]
    return join_parts(parts, words).noting(*left_out("lists", others)) if parts else None


def _holds_rows(value: object) -> bool:
    """Return whether the value is a list of rows, or an object of columns."""
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return bool(inside) and all(isinstance(each, list | dict) for each in inside)


def _unwrap(value: Any) -> list[Any]:
    """Return the list of rows that a JSON value holds, in any of the usual layouts."""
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
