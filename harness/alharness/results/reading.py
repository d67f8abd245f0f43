"""The one door through which stored files are read."""

import gzip
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from alharness.errors import AlharnessError, UsageError
from alharness.records import FORMAT, Record
from alharness.results.migration import LOOSE_SUBMISSION, migrated
from alharness.results.stored import Asked, PackedRecords, Submission

Stored = TypeVar("Stored", bound=BaseModel)
Found = Record | Asked | Submission

LARGEST_UNPACKED = 256 * 2**20
_KINDS: dict[str, type[Found]] = {
    "seed-*.json": Record,
    "runs-*.json.gz": Submission,
    "asked": Asked,
}


class DamagedError(AlharnessError):
    """A stored file is not what its format says. The message gives the reason alone."""


def read_all(
    folder: Path, damaged: Callable[[Path, DamagedError], None], *, keep_packed: bool = False
) -> Iterator[tuple[Path, Found]]:
    """Whatever is stored in a folder or below it, in the order of the paths.

    Tables can have submissions kept packed, which saves most of the memory and a third of the time.
    """

    def attempt(path: Path, kind: type[Found], **more: object) -> dict[Path, Found]:
        try:
            stored = read_stored(path, kind, **more)
        except DamagedError as error:
            damaged(path, error)
            return {}
        if keep_packed and isinstance(stored, Submission) and path.suffix == ".gz":
            records = PackedRecords(stored.by_seed, partial(unpacked_records, path.read_bytes()))
            stored = stored.model_copy(update={"records": records})
        return {path: stored} if stored else {}

    for place, _, names in sorted(os.walk(folder)):
        found: dict[Path, Found] = {}
        for name in sorted(names):
            for kind in (kind for pattern, kind in _KINDS.items() if fnmatch(name, pattern)):
                found |= attempt(Path(place, name), kind)
        if LOOSE_SUBMISSION in names:
            records = [each for each in found.values() if isinstance(each, Record)]
            if whole := attempt(Path(place, LOOSE_SUBMISSION), Submission, records=records):
                found = whole | {
                    p: each for p, each in found.items() if not isinstance(each, Record)
                }
        yield from found.items()


def read_stored(path: Path, kind: type[Stored], **more: object) -> Stored | None:
    """None where there is no such file."""
    try:
        text = path.read_bytes()
        if path.suffix == ".gz":
            text = _unpacked(text)
            with suppress(ValidationError):  # The slower way below finds the reason.
                if getattr(stored := kind.model_validate_json(text), "format", None) == FORMAT:
                    return stored
        content = from_json(text)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        raise DamagedError("it is not whole JSON") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    found = content.get("format") if isinstance(content, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise UsageError(
            f"{path} has format {found}, but this alharness reads up to {FORMAT}: upgrade it."
        )
    try:
        return kind.model_validate(migrated(content) | more if found == 1 else content)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        where = ".".join(map(str, fault["loc"]))
        raise DamagedError(f"{where}: {reason}" if where else reason) from None


def unpacked_records(packed: bytes) -> Sequence[Record]:
    """From the bytes of a submission that has been read before."""
    return Submission.model_validate_json(_unpacked(packed)).by_seed


def _unpacked(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    unpacked = unpacker.decompress(packed, LARGEST_UNPACKED)
    if unpacker.unconsumed_tail:
        raise DamagedError(f"it unpacks to more than {LARGEST_UNPACKED >> 20} MB")
    return unpacked if unpacker.eof else b""
