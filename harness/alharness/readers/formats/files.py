"""Chooses the reader for a file by its ending or, where that does not tell, by how it begins."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from alharness.errors import UsageError, summarise
from alharness.readers import limits
from alharness.readers.columns import ColumnSpec
from alharness.readers.escaping import unescaped
from alharness.readers.formats import delimited, folder, json_values, lines
from alharness.readers.formats.decoding import Text, decode
from alharness.readers.formats.folder import File
from alharness.readers.spelling import PARTS
from alharness.readers.table import Table

_MOSTLY = 0.75
# Some of these are text, whose markup would pass for a text on each line.
_OTHER_FORMATS = {
    *(".xls", ".ods", ".numbers", ".doc", ".docx", ".rtf", ".pdf", ".tar", ".tgz"),
    *(".xml", ".html", ".htm", ".yaml", ".yml", ".arff", ".sql", ".conll"),
    *(".ris", ".bib", ".nbib", ".enw", ".eml", ".mbox", ".srt", ".vtt"),
}
_PLAIN_TEXT = {"", ".txt", ".text", *(f".{word}" for word in PARTS)}
_REFERENCES = re.compile(r"TY  - |PMID- ")
"""How a list of references starts in the formats RIS and MEDLINE, whatever its ending."""


class UnknownFormatError(UsageError):
    """The file is in a format that cannot be read, although it may be text."""


def is_parquet(file: File) -> bool:
    """Return whether the file starts as a Parquet file does."""
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def read(path: Path, specs: Sequence[ColumnSpec]) -> Table:
    """Read a file or a folder."""
    if path.is_dir():
        return folder.read(folder.on_disk(path), _read_file, specs)
    size = path.stat().st_size
    if not path.is_file():
        raise UsageError("it is a pipe or a device. Save the data to a file")
    limits.check(size, limits.BYTES, "bytes")
    return _read_file(path, specs)


def _read_file(file: File, specs: Sequence[ColumnSpec]) -> Table:
    # A spreadsheet may have saved an escaped CSV file in any other format.
    return unescaped(_read_format(file, specs))


def _read_format(file: File, specs: Sequence[ColumnSpec]) -> Table:
    ending = Path(file.name.lower().removesuffix(".gz")).suffix
    if ending in _OTHER_FORMATS:
        raise UnknownFormatError(
            f"{ending} files cannot be read. Save it as .csv, .jsonl, .xlsx or .parquet, "
            "or unpack it if it is an archive"
        )
    with file.open("rb") as stream:
        signature = stream.read(4)
    if not signature:
        raise UsageError("it is empty")
    if is_parquet(file) or ending in folder.PARQUET:
        from alharness.readers.formats import parquet

        return parquet.read(_on_disk(file))
    if ending == ".zip":
        return _read_archive(_on_disk(file), specs)
    if signature == b"PK\3\4" or ending in folder.XLSX:
        from alharness.readers.formats import xlsx

        return xlsx.read(file.read_bytes(), specs)
    text = decode(file.read_bytes())
    return _read_text(text, ending, specs).noting(*text.notes)


def _read_text(text: Text, ending: str, specs: Sequence[ColumnSpec]) -> Table:
    start = text.open().read(10_000).lstrip("\ufeff").lstrip()
    is_delimited = ending in folder.DELIMITED
    if ending in folder.JSON or (not is_delimited and json_values.is_json(start)):
        return json_values.read(text, specs)
    if _REFERENCES.match(start):
        raise UnknownFormatError(
            "lists of references in RIS or MEDLINE form cannot be read. Export a .csv"
        )
    if lines.is_fasttext(start.partition("\n")[0]):
        return lines.read_fasttext(text)
    layout = delimited.layout_of(text, specs)
    if is_delimited or _is_table(start, layout, specs):
        return delimited.read(text, layout, specs)
    if ending not in _PLAIN_TEXT and not specs[0].chosen:
        raise UnknownFormatError(
            f"the ending {ending} is not known, and the file holds no table. "
            "If each line is one text, say so with --text-column text"
        )
    return lines.read(text)


def _is_table(start: str, layout: delimited.Layout, specs: Sequence[ColumnSpec]) -> bool:
    """Return whether a file with no telling name has columns, and not a text on each line."""
    if layout.named == len(specs):
        return True
    # Sentences have commas too, each before a space. Only a call for columns cuts them there.
    mark = layout.separator
    is_punctuation = mark != "\t" and 2 * start.count(f"{mark} ") > start.count(mark)
    wants_columns = all(spec.is_needed for spec in specs) or any(spec.chosen for spec in specs)
    if layout.width > 1 and is_punctuation and not wants_columns:
        return layout.named > 0 and layout.regular == 1
    return layout.regular > _MOSTLY or (layout.named > 0 and layout.start == 0)


def _read_archive(path: Path, specs: Sequence[ColumnSpec]) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            return folder.read(folder.in_archive(archive), _read_file, specs)
    # A password or an unknown compression gives a RuntimeError.
    except (zipfile.BadZipFile, EOFError, RuntimeError, zlib.error) as error:
        raise UsageError(f"it cannot be unpacked as zip: {summarise(error):.200}") from None


def _on_disk(file: File) -> Path:
    if not isinstance(file, Path):
        raise UsageError("it cannot be read inside an archive. Unpack that first")
    return file
