"""Reads a folder or a zip archive.

It may hold a table for each part of a split, a table for each annotator, or a folder for each class
with a file for each text.
"""

import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice
from pathlib import Path

from alharness.errors import UsageError, naming
from alharness.readers import limits
from alharness.readers.columns import ColumnSpec, find_columns
from alharness.readers.formats.decoding import decode
from alharness.readers.parts import find_parts, join_parts, left_out
from alharness.readers.spelling import PARTS, marks_of_no_label, name_key
from alharness.readers.table import Table, collect, quoted

DELIMITED = (".csv", ".tsv", ".tab")
JSON = (".json", ".jsonl", ".ndjson")
XLSX = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")

_TABLES = (*DELIMITED, *JSON, *XLSX, *PARQUET, ".zip")
_SHARD = re.compile(r"-\d+-of-\d+.*")
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}

File = Path | zipfile.Path
Place = tuple[str, ...]
"""The folders that lead to a file, and then its name."""
Files = dict[Place, File]
Reader = Callable[[File, Sequence[ColumnSpec]], Table]


def on_disk(root: Path) -> Files:
    """Return the folder's visible files at any depth, sorted."""
    places = list(islice(_walk(root), limits.ROWS + 1))
    limits.check(len(places), limits.ROWS, "files")
    files = {place: root.joinpath(*place) for place in sorted(places)}
    limits.check(sum(file.stat().st_size for file in files.values()), limits.BYTES, "bytes")
    return {**files}


def in_archive(archive: zipfile.ZipFile) -> Files:
    """Return the archive's visible files, sorted, without unpacking any to disk."""
    members = [member for member in archive.infolist() if not member.is_dir()]
    limits.check(len(members), limits.ROWS, "files")
    # `zipfile` never unpacks more than is declared here.
    limits.check(sum(member.file_size for member in members), limits.BYTES, "bytes once unpacked")
    places = sorted((tuple(member.filename.split("/")), member.filename) for member in members)
    return {
        place: zipfile.Path(archive, name) for place, name in places if all(map(_is_visible, place))
    }


def read(files: Files, read_table: Reader, specs: Sequence[ColumnSpec]) -> Table:
    """Read the tables that are the parts of a split, or else the folders, or all tables as one."""
    folders = _folders(files)
    loose = {place[0]: file for place, file in files.items() if len(place) == 1}
    # Beside folders, `train.txt` may be a list of their files.
    tables = [name for name in loose if _is_table(name, or_plain=len(folders) < 2)]
    stems = {name: _stem(name) for name in tables}
    word_of = find_parts(stems.values())
    words = {name: word_of[stem] for name, stem in stems.items() if stem in word_of}
    if len(set(words.values())) > 1 or (words and len(folders) < 2):
        parts = dict(_read_each({name: loose[name] for name in words}, read_table, specs))
        others = [name for name in (*tables, *folders) if name not in words]
        return join_parts(parts, words).noting(
            f"read {quoted(list(words))}", *left_out("files", others)
        )
    if len(folders) == 1 and not tables:
        [(name, inside)] = folders.items()
        return read(inside, read_table, specs).noting(
            *left_out(f"files beside {name!r}", list(loose))
        )
    if len(folders) > 1:
        return _read_folders(files, folders, read_table, specs)
    if tables and not folders:
        # An annotator who has finished no text has an empty file.
        filled = [name for name in tables if not _is_blank(loose[name])] or tables
        each = _read_each({name: loose[name] for name in filled}, read_table, specs)
        if (table := _one_table(each, specs)) is not None:
            return table
    raise UsageError(
        "a folder needs a subfolder for each class, with a file for each text; or tables whose "
        "names say train and test; or a table for each annotator, with the same columns and "
        "texts. For one table, name the file itself; for a Hugging Face folder, write hf:FOLDER"
    )


def _one_table(each: Iterator[tuple[str, Table]], specs: Sequence[ColumnSpec]) -> Table | None:
    """Return the only table, or all of them joined if they are several people's answers."""
    name, first = next(each)
    tables = {name: first}
    for name, table in each:
        if table.header != first.header:
            return None
        tables[name] = table
    return _joined_annotators(tables, specs) if len(tables) > 1 else first.noting(f"read {name!r}")


def _read_folders(
    files: Files, folders: dict[str, Files], read_table: Reader, specs: Sequence[ColumnSpec]
) -> Table:
    words = find_parts(folders)
    classes = {name: _folders(folders[name]) for name in words}
    labelled = folders.keys() - marks_of_no_label(folders)
    if len(words) < 2 or not (any(classes.values()) or labelled == words.keys()):
        return _read_texts(files, {}, notes=[])
    others = left_out("folders", [name for name in folders if name not in words])
    if not any(classes.values()):
        parts = {}
        for name in words:
            with naming(repr(name)):
                parts[name] = read(folders[name], read_table, specs)
        return join_parts(parts, words).noting(*others)
    return _read_texts(files, words, notes=[*others, *_lacking(classes)])


def _read_texts(files: Files, words: dict[str, str], notes: list[str]) -> Table:
    """Read a text from each file, laid out as `CLASS/FILE` or as `PART/CLASS/FILE`."""
    depth = 2 if words else 1
    remarks: Counter[str] = Counter()
    inside = [place for place in files if len(place) > depth]
    unlabelled = marks_of_no_label({place[depth - 1] for place in inside})
    tables = ["/".join(place) for place in inside if _is_table(place[-1], or_plain=False)]
    if 2 * len(tables) > len(inside):
        raise UsageError(
            f"its subfolders hold tables, such as {tables[0]!r}, and not a file for each text. "
            "Name one table, or the folder of one data set"
        )

    def rows() -> Iterator[list[str]]:
        for place, file in files.items():
            if len(place) <= depth or (words and place[0] not in words):
                remarks["outside the class folders, and left out"] += 1
            elif (label := place[depth - 1]) in unlabelled:
                remarks[f"in {label!r}, and left out for having no label"] += 1
            else:
                name = "/".join(place)
                with naming(repr(name)):
                    text = decode(file.read_bytes())
                remarks.update(text.notes)
                yield [name, text.open().read(), label, words.get(place[0], "")][: 2 + depth]

    table = Table.of_rows(["file", "text", "label", "split"][: 2 + depth], collect(rows()))
    return table.noting(*notes, *(f"files {remark}: {n:,}" for remark, n in remarks.items()))


def _lacking(classes: dict[str, dict[str, Files]]) -> Iterator[str]:
    """Yield a note for each part that lacks a class's folder, since that may be no class at all."""
    names = {name for part in classes.values() for name in part}
    names -= marks_of_no_label(names)
    for part, present in classes.items():
        if lacking := sorted(names - present.keys()):
            yield f"classes that {part!r} lacks: {quoted(lacking, 5)}"


def _read_each(
    files: dict[str, File], read_table: Reader, specs: Sequence[ColumnSpec]
) -> Iterator[tuple[str, Table]]:
    rows = 0
    for name, file in files.items():
        with naming(repr(name)):
            table = read_table(file, specs)
        rows += len(table)
        limits.check(rows, limits.ROWS, "rows")
        yield name, table


def _folders(files: Files) -> dict[str, Files]:
    folders: defaultdict[str, Files] = defaultdict(dict)
    for place, file in files.items():
        if len(place) > 1:
            folders[place[0]][place[1:]] = file
    return dict(folders)


def _is_table(name: str, *, or_plain: bool) -> bool:
    """Return whether a file is a table by its ending, or by a name such as `tweets.dev`."""
    ending = Path(name.lower().removesuffix(".gz")).suffix
    is_plain = ending in ("", ".txt") or ending[1:] in PARTS
    return ending in _TABLES or (
        or_plain and is_plain and bool(PARTS.keys() & name_key(name).split())
    )


def _is_blank(file: File) -> bool:
    with file.open("rb") as stream:
        return len(start := stream.read(10)) < 10 and not start.strip(b"[] \r\n")


def _stem(name: str) -> str:
    while (path := Path(name)).suffix.lower() in (*_TABLES, ".txt", ".gz"):
        name = path.stem
    return _SHARD.sub("", name)


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES


def _walk(folder: Path, place: Place = (), above: frozenset[Path] = frozenset()) -> Iterator[Place]:
    """Yield the place of every visible file, following links but never in a circle."""
    above |= {folder.resolve()}
    with os.scandir(folder) as entries:
        for entry in (entry for entry in entries if _is_visible(entry.name)):
            if entry.is_file():
                yield (*place, entry.name)
            elif entry.is_dir() and Path(entry).resolve() not in above:
                yield from _walk(Path(entry), (*place, entry.name), above)


def _joined_annotators(tables: Mapping[str, Table], specs: Sequence[ColumnSpec]) -> Table | None:
    """Join tables with one header if they hold the same texts, as doccano's for each annotator do.

    The rows of one text later vote on its label. Return None if the texts differ.
    """
    header = next(iter(tables.values())).header
    limits.check_shape(sum(map(len, tables.values())), len(header))
    columns = zip(*(table.values for table in tables.values()), strict=True)
    values = [list(chain.from_iterable(column)) for column in columns]
    table = Table(header, [*values])
    if not table:
        return None
    text_spec, label_spec = specs
    text_at, label_at = find_columns(table, text_spec, label_spec)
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
