"""Reads stored files of any format, and checks them. Nothing else opens them."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from alharness.errors import AlharnessError, UsageError
from alharness.records import FORMAT, WITHOUT_PICKS, Record
from alharness.store.files import ArmRequest, PackedRecords, Submission, Timing
from alharness.store.migration import LOOSE_SUBMISSION, READ_AS_THEY_ARE, migrated

Stored = TypeVar("Stored", bound=BaseModel)
Found = Record | ArmRequest | Submission | Timing

TIMING = "time.json"
LARGEST_UNPACKED = 256 * 2**20
_PICKS = re.compile(rb'\{"picked":\[[^]]*\],(?="labels":\d+,"cost":)')
_KINDS: dict[str, type[Found]] = {
    "seed-*.json": Record,
    "runs-*.json.gz": Submission,
    "asked": ArmRequest,
    TIMING: Timing,
}


class DamagedError(AlharnessError):
    """A stored file is not what its format says. The message gives the reason alone."""


def read_all(
    folder: Path, damaged: Callable[[Path, DamagedError], None], *, keep_packed: bool = False
) -> Iterator[tuple[Path, Found]]:
    """Whatever is stored in a folder or below it, in the order of the paths.

    For tables, submissions can be kept packed, which saves most of the memory and half the time.
    """

    def attempt(path: Path, kind: type[Found], **more: object) -> dict[Path, Found]:
        try:
            is_packed = keep_packed and path.suffix == ".gz"
            stored = (is_packed and _skimmed(path)) or read_stored(path, kind, **more)
        except DamagedError as error:
            damaged(path, error)
            return {}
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
    """Read and check one file, or return None if there is no such file."""
    try:
        text = path.read_bytes()
        content = from_json(_unpacked(text) if path.suffix == ".gz" else text)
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
    if found in range(1, FORMAT):
        content = migrated(content) | more
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        where = ".".join(map(str, fault["loc"]))
        raise DamagedError(f"{where}: {reason}" if where else reason) from None


def _skimmed(path: Path) -> Submission | None:
    """Read a submission without its picks, which are most of it.

    Return None if anything is amiss, so that a full reading can say what.
    """
    try:
        packed = path.read_bytes()
        text = _PICKS.sub(b"{", _unpacked(packed))
        skimmed = Submission.model_validate_json(text, context=WITHOUT_PICKS)
    except (OSError, ValueError, zlib.error):
        return None
    if skimmed.format not in READ_AS_THEY_ARE:
        return None
    records = PackedRecords(skimmed.by_seed, partial(_whole_records, path, packed))
    return skimmed.model_copy(update={"format": FORMAT, "records": records})


def _whole_records(path: Path, packed: bytes) -> Sequence[Record]:
    try:
        return Submission.model_validate_json(_unpacked(packed)).by_seed
    except ValidationError:
        raise AlharnessError(f"{path} is damaged: its picks do not match its labels.") from None


def _unpacked(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    unpacked = unpacker.decompress(packed, LARGEST_UNPACKED)
    if unpacker.unconsumed_tail:
        raise DamagedError(f"it unpacks to more than {LARGEST_UNPACKED >> 20} MB")
    return unpacked if unpacker.eof else b""
