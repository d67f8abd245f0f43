"""Labelling progress: a file of JSON lines that only grows, each on disk before the next key."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from alharness.errors import AlharnessError, UsageError
from alharness.labelling.entries import FORMAT, Entry, Opened
from alharness.labelling.progress import Progress

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Entry)


class Journal(Progress):
    """Progress that is read from a file. Without a `mode` to make it with, nothing is written."""

    def __init__(self, path: Path, mode: int | None) -> None:
        super().__init__()
        self.path = path
        self._mode = mode
        self._format = 0
        self._whole_bytes = 0
        self._lacks_line_end = False
        try:
            self._read(path.read_bytes() if path.exists() else b"")
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}.") from None

    def append(self, *entries: Entry) -> None:
        if self._format != FORMAT:  # Every line of an older format means the same today.
            entries = (Opened(seed=self.seed), *entries)
        if self._mode is not None:
            self._write(b"".join(e.model_dump_json().encode() + b"\n" for e in entries), self._mode)
        self._format = FORMAT
        for entry in entries:
            self.apply(entry)

    def _write(self, lines: bytes, mode: int) -> None:
        if self._lacks_line_end:
            lines = b"\n" + lines
        try:
            self.path.touch(mode)
            with self.path.open("ab") as file:
                file.truncate(self._whole_bytes)  # A line that a crash cut short.
                file.write(lines)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise AlharnessError(
                f"{self.path} cannot be written: {error.strerror}. Earlier answers are safe."
            ) from error
        self._whole_bytes += len(lines)
        self._lacks_line_end = False

    def _read(self, content: bytes) -> None:
        *lines, unfinished = content.split(b"\n")
        if content and not content.startswith(b'{"event":"opened"'[: len(content)]):
            raise UsageError(f"{self.path} is not a labelling progress file.")
        self._whole_bytes = len(content) - len(unfinished)
        with suppress(ValidationError):  # An editor may have dropped only the last line's end.
            _ENTRY.validate_json(unfinished)
            lines.append(unfinished)
            self._whole_bytes, self._lacks_line_end = len(content), True
        for number, line in enumerate(lines, 1):
            if line.strip():
                self.apply(self._parsed(line, number))

    def _parsed(self, line: bytes, number: int) -> Entry:
        try:
            entry = _ENTRY.validate_json(line)
        except ValidationError:
            raise UsageError(
                f"Line {number} of {self.path} is damaged. Mend or delete that line; "
                "the other answers are safe."
            ) from None
        if isinstance(entry, Opened):
            self._format = entry.format
        if self._format > FORMAT:
            raise UsageError(
                f"{self.path} has format {self._format}, which needs a newer alharness."
            )
        return entry
