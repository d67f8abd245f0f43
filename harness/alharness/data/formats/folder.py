"""A folder with a subfolder for each class and a file for each text."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from alharness.data import limits
from alharness.data.formats.decoding import encoding_notes, open_text
from alharness.data.spelling import PARTS
from alharness.data.table import Table, collect, naming
from alharness.errors import UsageError

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def read(root: Path) -> Table:
    """Read `CLASS/FILE`, or `train/CLASS/FILE` and `test/CLASS/FILE`."""
    files = list(islice(_files(root), limits.ROWS + 1))
    limits.check(len(files), limits.ROWS, "files")
    limits.check(sum(file.stat().st_size for file in files), limits.BYTES, "bytes")
    places = [file.relative_to(root).parts for file in files]
    tops = {place[0].lower() for place in places if len(place) > 1}
    has_parts = tops <= PARTS.keys() and any(len(place) > 2 for place in places)
    depth = 2 if has_parts else 1
    inside = [place for place in places if len(place) > depth]
    if not inside:
        raise UsageError(
            "a folder needs a subfolder for each class, with a file for each text. "
            "For a table, name the file itself; for a Hugging Face folder, write hf:FOLDER"
        )

    remarks = Counter({"outside the class folders, and left out": len(places) - len(inside)})

    def row(place: tuple[str, ...]) -> list[str]:
        name = "/".join(place)
        with naming(repr(name)):
            text = open_text(root / name)
        remarks.update(encoding_notes(text))
        return [name, text.read(), *reversed(place[:depth])]

    rows = collect(map(row, inside))
    notes = tuple(f"files {remark}: {count:,}" for remark, count in remarks.items() if count)
    return Table(["file", "text", "label", "split"][: 2 + depth], rows, notes)


def _files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The visible files at any depth, sorted. Links are followed, but never in a circle."""
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.lower() in _SYSTEM_FILES:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in above:
            yield from _files(path, above)
