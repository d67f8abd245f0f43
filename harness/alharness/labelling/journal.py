"""Labelling progress: a file of JSON lines that only grows, each on disk before the next key."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from alharness.errors import AlharnessError, UsageError

FORMAT = 1

Role = Literal["train", "check"]
"""A check is drawn at random and kept out of training, to measure the model."""


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Opened(_Entry):
    model_config = ConfigDict(extra="ignore")
    event: Literal["opened"] = "opened"
    format: int = FORMAT
    seed: int = 0


class Classes(_Entry):
    event: Literal["classes"] = "classes"
    names: tuple[str, ...]


class Asked(_Entry):
    event: Literal["asked"] = "asked"
    roles: dict[str, Role]
    """By the text's key. A check that the sampler picks is asked again, for training."""


class Answered(_Entry):
    event: Literal["answered"] = "answered"
    key: str
    label: str | None
    """None for a text that is skipped."""
    sheet: str | None = None
    """The batch file that the answer was read from."""


class Undone(_Entry):
    event: Literal["undone"] = "undone"
    key: str


class Written(_Entry):
    event: Literal["written"] = "written"
    sha256: str
    """Of an output file, which may be replaced for as long as nobody has edited it."""


Entry = Annotated[
    Opened | Classes | Asked | Answered | Undone | Written, Field(discriminator="event")
]
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Entry)


class Journal:
    """The entries so far, and the state that they add up to."""

    def __init__(self, path: Path, seed: int = 0) -> None:
        self.path = path
        self.seed = seed
        self.classes: tuple[str, ...] = ()
        self.roles: dict[str, Role] = {}
        self.batches = self.checks_drawn = 0
        self.answers: dict[str, str | None] = {}
        """The latest one last."""
        self.read_from_sheets: dict[tuple[str, str], str | None] = {}
        self.outputs: set[str] = set()
        self._whole_bytes = 0
        self._lacks_line_end = False
        if path.exists():
            self._read()

    def append(self, *entries: Entry) -> None:
        if not self._whole_bytes:
            entries = (Opened(seed=self.seed), *entries)
        lines = b"".join(entry.model_dump_json().encode() + b"\n" for entry in entries)
        lines = b"\n" * self._lacks_line_end + lines
        try:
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
        for entry in entries:
            self._apply(entry)

    def _read(self) -> None:
        content = self.path.read_bytes()
        *lines, unfinished = content.split(b"\n")
        if content and not content.startswith(b'{"event":"opened"'[: len(content)]):
            raise UsageError(f"{self.path} is not a labelling progress file.")
        self._whole_bytes = len(content) - len(unfinished)
        with suppress(ValidationError):  # An editor may have dropped only the last line's end.
            _ENTRY.validate_json(unfinished)
            lines.append(unfinished)
            self._whole_bytes, self._lacks_line_end = len(content), True
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    self._apply(_ENTRY.validate_json(line))
            except ValidationError:
                raise UsageError(
                    f"Line {number} of {self.path} is damaged. Mend or delete that line; "
                    "the other answers are safe."
                ) from None

    def _apply(self, entry: Entry) -> None:
        match entry:
            case Opened(format=found) if found > FORMAT:
                raise UsageError(f"{self.path} has format {found}, which needs a newer alharness.")
            case Opened():
                self.seed = entry.seed
            case Classes():
                self.classes = entry.names
            case Asked():
                self.batches += 1
                self.roles |= entry.roles
                self.checks_drawn += list(entry.roles.values()).count("check")
            case Answered():
                self.answers.pop(entry.key, None)
                self.answers[entry.key] = entry.label
                if entry.sheet:
                    self.read_from_sheets[entry.sheet, entry.key] = entry.label
            case Undone():
                self.answers.pop(entry.key, None)
            case Written():
                self.outputs.add(entry.sha256)
