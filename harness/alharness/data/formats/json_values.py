"""JSON and JSON Lines."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from alharness.data import header, limits
from alharness.data.columns import Role
from alharness.data.formats.decoding import encoding_notes, open_text
from alharness.data.spelling import PARTS
from alharness.data.table import Table, collect, filled
from alharness.errors import UsageError

_CONTENT = re.compile(r"[^\s\ufeff]")


def read(path: Path, roles: Sequence[Role]) -> Table:
    """Read one JSON value that holds the rows, or a value for each row."""
    text = open_text(path)
    values = _values(text.read())
    records = _unwrap(values[0]) if len(values) == 1 else values
    limits.check(len(records), limits.ROWS, "rows")
    if all(isinstance(record, dict) for record in records):
        keys = list(dict.fromkeys(chain.from_iterable(records)))
        limits.check_shape(len(records), len(keys))
        rows = ([record.get(key) for key in keys] for record in records)
        names, *body = collect(chain([keys], rows))
        return Table(names, [row for row in body if filled(row)], tuple(encoding_notes(text)))
    if all(isinstance(record, str) for record in records):
        return Table(["text"], collect([one] for one in records), tuple(encoding_notes(text)))
    if all(isinstance(record, list) for record in records):
        return header.table_from(collect(records), roles, encoding_notes(text))
    raise UsageError('each row must be an object, such as {"text": "Fine", "label": "good"}')


def _values(text: str) -> list[Any]:
    decoder = json.JSONDecoder(strict=False)  # Allows a raw tab or line break in a text.
    values: list[Any] = []
    end = 0
    try:
        while start := _CONTENT.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
            limits.check(len(values), limits.ROWS, "rows")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON: {error}") from None
    return values


def _unwrap(value: Any) -> list[Any]:
    """The rows inside a file's only value."""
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
    if tables and all(key.lower() in PARTS for key in tables):
        return [{**row, "split": key} for key, rows in tables.items() for row in rows]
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
