"""Reads the fields inside a column's JSON objects, which a path such as `text.body` names."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from alharness.readers.table import Table

_SAMPLE = 200
_DEEPEST = 6


def paths(table: Table, position: int) -> list[str]:
    """Return the paths to the fields in a column's first objects, or none if it holds no object."""
    cells = table.values[position]
    if not {dict, list} & set(map(type, cells)):
        cells = [_parsed(cell) for cell in cells[:_SAMPLE] if cell]
        if not all(map(_has_fields, cells)):
            return []
    objects = islice(filter(_has_fields, cells), _SAMPLE)
    found = (path for cell in objects for path in _paths(cell, table.header[position], _DEEPEST))
    return list(dict.fromkeys(found))


def with_fields(table: Table, wanted: Sequence[str]) -> Table:
    """Return the table with a further column for each wanted name that is a path to a field."""
    header, values = list(table.header), list(table.values)
    for path in wanted:
        for name, cells in table.by_name.items():
            if path not in header and path.startswith(f"{name}."):
                steps = path.removeprefix(f"{name}.").split(".")
                fields = [_follow(_parsed(cell), steps) for cell in cells]
                if any(field not in (None, []) for field in fields):
                    header.append(path)
                    values.append(fields)
    return Table(header, values, table.notes)


def _parsed(cell: object) -> object:
    """Parse a cell that holds an object as JSON text, as the cells of a CSV file may."""
    if isinstance(cell, str) and cell.startswith(('{"', '[{"')):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _has_fields(cell: object) -> bool:
    first = cell[0] if isinstance(cell, list) and cell else cell
    return isinstance(first, dict) and bool(first)


def _paths(cell: object, above: str, depth: int) -> Iterator[str]:
    if not (depth and _has_fields(cell)):
        yield above
    elif isinstance(cell, list):
        yield from _paths(cell[0], above, depth)
    elif isinstance(cell, dict):
        for key, field in cell.items():
            yield from _paths(field, f"{above}.{key}", depth - 1)


def _follow(cell: object, steps: Sequence[str]) -> object:
    """Return the field at the end of the path.

    Through a list of objects, that is a list of fields.
    """
    if not steps:
        return cell
    if isinstance(cell, list):
        found = (_follow(item, steps) for item in cell)
        return [field for field in found if field not in (None, [])]
    return _follow(cell.get(steps[0]), steps[1:]) if isinstance(cell, dict) else None
