"""Turns the bytes of a text file, which may be gzipped, into characters."""

import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import chardet

from alharness.errors import UsageError
from alharness.readers import limits

LINE_LENGTH = 4 * limits.TEXT_LENGTH
_STRETCH = 2**24

# These are written in ASCII bytes alone, so a UTF-8 file could be taken for one of them.
_SEVEN_BIT = ["iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"]


@dataclass(frozen=True)
class Text:
    """Holds a text file as bytes, since its characters can take four times the room."""

    content: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """Return a stream of the characters, with one kind of line end."""
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding)

    def lines(self) -> Iterator[str]:
        """Yield the lines with their ends."""
        stream, number = self.open(), 0
        while line := stream.readline(LINE_LENGTH + 1):
            number += 1
            if len(line) > LINE_LENGTH:
                limits.refuse(LINE_LENGTH, "characters", f"line {number:,}")
            yield line.removeprefix("\ufeff")  # Joined files have a byte-order mark each.

    def has_more(self, most: int, marks: bytes) -> bool:
        """Return whether any one of these bytes occurs more than `most` times."""
        present = (mark for mark in marks if len(self.content) > most and mark in self.content)
        return any(self.content.count(mark) > most for mark in present)

    def check_marks(self, marks: bytes) -> None:
        """Refuse a file with too many of these bytes, each of which costs a parser memory."""
        if self.has_more(limits.CELLS, marks):
            limits.refuse(limits.CELLS, "separators, brackets or line ends")

    @property
    def notes(self) -> list[str]:
        """Return a note that names the encoding, if it had to be guessed."""
        is_certain = self.encoding.lower().startswith("utf") or self.content.isascii()
        return [] if is_certain else [f"read as {self.encoding}"]


def decode(content: bytes) -> Text:
    """Unpack the bytes if they are gzipped, and find their encoding."""
    if content.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(io.BytesIO(content)) as packed:
                content = packed.read(limits.BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UsageError(f"it cannot be unpacked as gzip: {error}") from None
        limits.check(len(content), limits.BYTES, "bytes once unpacked")
    # chardet copies what it is given, so of a large file it gets the first telling stretch.
    starts = range(0, len(content), _STRETCH)
    start = next((at for at in starts if not content[at : at + _STRETCH].isascii()), 0)
    encoding = chardet.detect(
        content[start : start + 2 * _STRETCH + 1],
        max_bytes=2 * _STRETCH,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_SEVEN_BIT,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise UsageError("it is not a text file. Save a table as CSV, JSON, xlsx or Parquet")
    return Text(content, encoding)
