"""Writes a site's files, and touches none that an earlier report did not write."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from alharness.errors import UsageError
from alharness.store.folder import write_atomically

_LIST = ".alharness-files"


def write_site(folder: Path, files: Mapping[str, bytes]) -> None:
    if folder.is_file():
        raise UsageError(f"--out must name a folder, and {folder} is a file.")
    earlier = _written_earlier(folder)
    for name in files.keys() - earlier:
        if (folder / name).exists():
            raise UsageError(
                f"{folder / name} is not from a report, and would be overwritten. "
                "Name another folder with --out."
            )
    # Listed first, so that an interrupted report can be made again.
    _list(folder, earlier | files.keys())
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # It holds more.
            (folder / name).parent.rmdir()
    _list(folder, set(files))


def _written_earlier(folder: Path) -> set[str]:
    path = folder / _LIST
    names = path.read_text("utf-8", "replace").split() if path.is_file() else []
    return {name for name in names if folder.resolve() in (folder / name).resolve().parents}


def _list(folder: Path, names: set[str]) -> None:
    write_atomically(folder / _LIST, "".join(f"{name}\n" for name in sorted(names)).encode())
