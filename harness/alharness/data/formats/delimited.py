"""CSV, TSV and the like.

DuckDB finds the dialect. The standard library parses, because it hands over every row as it is
written, with its line number, where DuckDB would skip or pad the rows that do not fit.
"""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import duckdb

from alharness.data import header, limits
from alharness.data.columns import Role
from alharness.data.formats import duck
from alharness.data.formats.decoding import encoding_notes, open_text
from alharness.data.table import Table, collect, filled
from alharness.errors import UsageError

_LINE_LENGTH = 4 * limits.TEXT_LENGTH
_SEPARATOR = re.compile(r"[,;|\t]")


class _Dialect(NamedTuple):
    separator: str
    quoted: bool
    backslashes: bool


def read(path: Path, roles: Sequence[Role]) -> Table:
    """Read a table whose fields are separated by commas, semicolons, tabs or bars."""
    text = open_text(path)
    # A title misleads the search for the dialect, so the header is found first, split roughly.
    first_lines = [line[:10_000] for line in islice(_lines(text), header.TOP)]
    top = [[cell.strip('" \n') for cell in _SEPARATOR.split(line)] for line in first_lines]
    start = header.find_start(top, roles)
    limits.check(len(top[start]), limits.COLUMNS, "columns")
    dialect = _sniff(islice(_lines(text), start, None)) or _as_in_header(first_lines[start])
    line_numbers: list[int] = []
    rows = collect(_parse(islice(_lines(text), start, None), dialect, start, line_numbers))
    _check_widths(rows, line_numbers, dialect, named=header.roles_named(rows[0], roles) > 0)
    return header.table_from(rows, roles, encoding_notes(text) + header.title_notes(top[:start]))


def _lines(text: TextIO) -> Iterator[str]:
    text.seek(0)
    while line := text.readline(_LINE_LENGTH + 1):
        limits.check(len(line), _LINE_LENGTH, "characters in one line")
        yield line.removeprefix("\ufeff")  # Joined files have a byte-order mark each.


def _sniff(lines: Iterable[str]) -> _Dialect | None:
    """The dialect in which no row is wider than the first, if there is one."""
    with duck.connect("a table") as (connection, scratch):
        with scratch.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(islice(lines, limits.ROWS))
        try:
            [(separator, quote, escape, width)] = connection.execute(
                "SELECT Delimiter, Quote, Escape, len(Columns) FROM sniff_csv(?, skip = 0, "
                "header = false, comment = '', all_varchar = true, null_padding = true, "
                f"sample_size = -1, max_line_size = {4 * _LINE_LENGTH}, buffer_size = {2**25})",
                [str(scratch)],
            ).fetchall()
        except duckdb.InvalidInputException:
            return None
    if width == 1:
        return None
    # Commas and semicolons occur in texts, so those files cannot do without quotes.
    quoted = quote == '"' or separator in ",;"
    return _Dialect(separator, quoted, quoted and escape == "\\")


def _as_in_header(line: str) -> _Dialect:
    """For a single column, or for a table with a faulty row, which parsing will then name."""
    separator = _SEPARATOR.search(re.sub(r'"[^"]*"', "", line))
    return _Dialect(separator[0] if separator else "\x1f", quoted=True, backslashes=False)


def _parse(
    lines: Iterable[str], dialect: _Dialect, start: int, line_numbers: list[int]
) -> Iterator[list[str]]:
    """Yield the rows that are not blank, and note the line on which each starts."""
    csv.field_size_limit(max(csv.field_size_limit(), _LINE_LENGTH))
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        escapechar="\\" if dialect.backslashes else None,
        skipinitialspace=True,
        strict=True,
    )
    line = start + 1
    try:
        for row in reader:
            if filled(row):
                line_numbers.append(line)
                yield row
            line = start + reader.line_num + 1
    except csv.Error:
        raise UsageError(
            f'line {line:,} opens a quote (") that does not close at the end of a field. '
            'Put the whole field in quotes, and write "" for each quote inside it'
        ) from None


def _check_widths(
    rows: list[list[str]], line_numbers: list[int], dialect: _Dialect, *, named: bool
) -> None:
    """Refuse a row whose cells may have moved to another column, or that swallowed others."""
    width = len(rows[0])
    [(usual, _)] = Counter(map(len, rows)).most_common(1)  # Longer, if rows end in a separator.
    for line, row in zip(line_numbers, rows, strict=True):
        too_long = len(row) > max(width, usual) or filled(row[width:])
        if too_long or (len(row) < width and not named):
            raise UsageError(
                f"line {line:,} has {len(row)} fields where line {line_numbers[0]} has {width}. "
                f"Put each text that contains {dialect.separator!r} in double quotes"
                + ("" if named else ", or, if every line is one text, add a first line 'text'")
            )
        if dialect.separator == "\t" and _is_several_rows(row):
            raise UsageError(
                f'line {line:,} opens a quote (") that runs over the next rows. '
                "Remove the quote, or save the table as CSV or xlsx"
            )


def _is_several_rows(row: list[str]) -> bool:
    lines = "\t".join(row).split("\n")
    return len(lines) > 1 and all(line.count("\t") == len(row) - 1 for line in lines)
