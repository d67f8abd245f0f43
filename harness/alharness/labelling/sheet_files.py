"""Finds a file's sheets in its folder, also where someone has saved one under another name."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from alharness.errors import UsageError
from alharness.labelling.people import named_first
from alharness.readers.read import read_table

BATCH, REVIEW = "batch", "review"

# Those that cannot be read are among them, so that their answers are not passed over in silence.
_ENDINGS = frozenset([".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"])
_TITLE = re.compile(rf"(?:{BATCH}|{REVIEW})-\d*")
_KEY = re.compile(rb"t[0-9a-f]{16}")
_PROGRESS = ".progress.jsonl"
_FIRST_BYTES = 4096


@dataclass(frozen=True)
class Sheet:
    path: Path
    title: str
    """The part of the name such as `batch-1`, which a sheet shares with its copies."""

    @property
    def name(self) -> str:
        """Return what its answers are stored under, with the title even if its file lacks that."""
        name = self.path.name
        return name if title_of(name) == self.title else f"{name} ({self.title})"

    @property
    def is_review(self) -> bool:
        return self.title.startswith(REVIEW)


def title_of(sheet_name: str) -> str:
    """Return the title, such as `batch-1`, that is in the name of a sheet's file."""
    return "".join(_TITLE.findall(sheet_name)[-1:])


def number_of(sheet_name: str) -> int:
    """Return the number in a sheet's title, or 0 if it has none."""
    return int(title_of(sheet_name).partition("-")[2] or 0)


def find_sheets(
    file: Path, asked: Collection[str], people: Collection[str] = ()
) -> tuple[list[Sheet], list[Path]]:
    """Return the file's sheets, and the files that look like one but whose names do not say whose.

    The latter are not read: another file may have the same texts, and so the same ids, but be
    labelled for another question.
    """
    neighbours = sorted(file.parent.iterdir())
    labelled = {p.name.removesuffix(_PROGRESS) for p in neighbours if p.name.endswith(_PROGRESS)}
    others = labelled - {file.name}
    sheets, strays = [], []
    for path in _tables(neighbours):
        owners = {name for name in (file.name, *others) if _is_named_after(path, name, people)}
        if _is_exactly_of(path, file.name):
            sheets.append(Sheet(path, title_of(path.name)))
        elif path == file or any(_is_exactly_of(path, other) for other in others):
            continue
        elif file.name in owners and _may_have_ids(path, asked):
            if owners == {file.name}:
                sheets.append(Sheet(path, title_of(path.name)))
            else:
                strays.append(path)
        elif not owners:
            has_ids = _may_have_ids if named_first(path.stem, people) else _starts_with_ids
            if has_ids(path, asked):
                strays.append(path)
    return sheets, strays


def _tables(paths: list[Path]) -> Iterator[Path]:
    """Yield the paths that may be spreadsheets, without the lock files that those programs make."""
    for path in paths:
        if path.suffix.lower() in _ENDINGS and not path.name.startswith(("~$", ".~", "._")):
            yield path


def _is_exactly_of(path: Path, name: str) -> bool:
    return path.name.startswith((f"{name}.{BATCH}-", f"{name}.{REVIEW}-"))


def _is_named_after(path: Path, name: str, people: Collection[str]) -> bool:
    """Return whether the path is named like a sheet of that file.

    `Copy of t.batch-1.csv` is, and so is `t ana.xlsx` if Ana is among the people.
    """
    either = f"{re.escape(name)}|{re.escape(Path(name).stem)}"
    match = re.search(rf"(?:^|\s)(?:{either})[._ -](.*)", path.name)
    return bool(match and (_TITLE.match(match[1]) or named_first(match[1], people)))


def _may_have_ids(path: Path, asked: Collection[str]) -> bool:
    """Return whether the file has a key that was asked about, or cannot be read to find out."""
    try:
        table = read_table(str(path))
    except UsageError:
        return True
    return any(cell in asked for row in table.rows for cell in row)


def _starts_with_ids(path: Path, asked: Collection[str]) -> bool:
    """Return whether a CSV file has such a key near its start.

    The rest may be too large to read.
    """
    with suppress(OSError):
        if path.suffix.lower() == ".csv" and path.is_file():
            with path.open("rb") as stream:
                return any(key.decode() in asked for key in _KEY.findall(stream.read(_FIRST_BYTES)))
    return False
