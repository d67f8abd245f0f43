"""From a text file's bytes, perhaps gzipped, to its characters."""

import gzip
import io
import zlib
from pathlib import Path

import chardet

from alharness.data import limits
from alharness.errors import UsageError

# These are written in ASCII bytes alone, so a UTF-8 file could be taken for one of them.
_SEVEN_BIT = ["iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"]


def open_text(path: Path) -> io.TextIOWrapper:
    """The file's text, held in memory, with `\\n` for every kind of line end."""
    content = _unpacked(path)
    # Counted before parsing, since each of these costs a parser far more than its one byte.
    separators = max(content.count(separator) for separator in b",;|\t\r\n[{")
    limits.check(separators, limits.CELLS, "separators, brackets or line ends")
    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_SEVEN_BIT,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise UsageError("it is not a text file")
    # Pure ASCII is reported as its Windows superset.
    is_ascii = content.isascii() and encoding == "Windows-1252"
    return io.TextIOWrapper(io.BytesIO(content), "utf-8" if is_ascii else encoding)


def encoding_notes(text: io.TextIOWrapper) -> list[str]:
    """Name an encoding that is a guess from the letters' frequencies, as all but Unicode's are."""
    return [] if text.encoding.lower().startswith("utf") else [f"read as {text.encoding}"]


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    content = io.BytesIO()
    try:
        with gzip.open(path) as packed:
            while chunk := packed.read(2**20):
                content.write(chunk)
                limits.check(content.tell(), limits.BYTES, "bytes once unpacked")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"it cannot be unpacked as gzip: {error}") from None
    return content.getvalue()
