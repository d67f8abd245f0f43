"""From a text file's bytes, perhaps gzipped, to its characters."""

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
    """A file's text. Only the bytes are held, since characters can take four times the room."""

    content: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """A stream with `\\n` for every kind of line end."""
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding)

    def lines(self) -> Iterator[str]:
        """The lines, with their ends."""
        stream, number = self.open(), 0
        while line := stream.readline(LINE_LENGTH + 1):
            number += 1
            if len(line) > LINE_LENGTH:
                limits.refuse(LINE_LENGTH, "characters", f"line {number:,}")
            yield line.removeprefix("\ufeff")  # Joined files have a byte-order mark each.

    def has_more(self, most: int, marks: bytes) -> bool:
        """Whether any of these marks occurs more often than that."""
        present = (mark for mark in marks if len(self.content) > most and mark in self.content)
        return any(self.content.count(mark) > most for mark in present)

    def check_marks(self, marks: bytes) -> None:
        """Count them before parsing, since each costs a parser far more than its one byte."""
        if self.has_more(limits.CELLS, marks):
            limits.refuse(limits.CELLS, "separators, brackets or line ends")

    @property
    def notes(self) -> list[str]:
        """Name an encoding that is guessed from letters' frequencies, as all but Unicode's are."""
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
