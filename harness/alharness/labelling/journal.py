"""Stores labelling progress as a file of JSON lines, and works out the state that they add up to.

The file only grows, and each line is on disk before the next question is asked.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from alharness.errors import AlharnessError, UsageError
from alharness.labelling.entries import (
    FORMAT,
    Answered,
    BatchAsked,
    Choices,
    Classes,
    Disputed,
    Entry,
    HandedOut,
    Opened,
    OwnLabel,
    Purpose,
    Released,
    Renamed,
    Sealed,
    Undone,
    Written,
)
from alharness.labelling.sheet_files import title_of
from alharness.labelling.votes import Votes
from alharness.readers.spelling import label_key

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Entry)


class Progress(Votes):
    """The state of the labelling after the entries applied so far.

    Texts are known by their keys.
    """

    def __init__(self) -> None:
        super().__init__()
        self.seed = 0
        self.choices = Choices()
        self.classes: tuple[str, ...] = ()
        self.renamed: dict[str, str] = {}
        """Maps the `label_key` of each former name of a class to its name today."""
        self.own: dict[str, OwnLabel] = {}
        """The file's own labels whose classes have been renamed, by their `label_key`."""
        self.renamed_since: dict[str, dict[str, str]] = {}
        """For each sheet's title, maps the `label_key` of a name used there to its class today."""
        self.purposes: dict[str, Purpose] = {}
        """Why each text was asked about, in the order of asking."""
        self.picks: list[str] = []
        """The texts to train on, in the order in which they were picked."""
        self.random_picks = 0
        """How many of the first picks were drawn at random from the whole file."""
        self.drawn_from: int | None = None
        """How many texts the file had when those were drawn."""
        self.seal: Sealed | None = None
        self.unsealed_picks: set[str] = set()
        """The picks from before any text was sealed, which only an earlier release has made."""
        self.draws: list[list[str]] = []
        """The checks of each batch."""
        self.outputs: set[str] = set()

    def apply(self, entry: Entry) -> None:
        """Update the state by one entry."""
        match entry:
            case Opened():
                self.seed = entry.seed
            case Choices():
                self.choices = entry
            case Classes():
                self._name_classes(entry.names)
            case Renamed():
                self._rename(entry)
            case Sealed():
                self.seal = entry
            case BatchAsked():
                self._ask(entry)
            case Answered() | Undone() | Disputed() | HandedOut() | Released():
                self._count(entry)
            case Written():
                self.outputs.add(entry.sha256)

    def _ask(self, entry: BatchAsked) -> None:
        if not self.picks:
            self.drawn_from = entry.drawn_from
        are_all_random = self.random_picks == len(self.picks)
        self.purposes |= entry.roles
        self.picks += [key for key, purpose in entry.roles.items() if purpose == "train"]
        if not self.seal:
            self.unsealed_picks = set(self.picks)
        self.draws.append([key for key, purpose in entry.roles.items() if purpose == "check"])
        if are_all_random and entry.drawn_from and entry.drawn_from == self.drawn_from:
            self.random_picks = len(self.picks)

    def _name_classes(self, names: tuple[str, ...]) -> None:
        added = set(map(label_key, names)) - set(map(label_key, self.classes))
        self._keep_former_names(())
        # With no text to go by, a name that is a class again means that class in the file too.
        self.own = {key: own for key, own in self.own.items() if own.keys or key not in added}
        self.classes = names

    def _rename(self, entry: Renamed) -> None:
        old, new = label_key(entry.old), entry.new

        def now(name: str) -> str:
            return new if label_key(name) in (old, label_key(new)) else name

        is_class = old in map(label_key, self.classes)
        for names in self._keep_former_names(entry.sheets):
            if old not in names or not is_class:
                names[old] = entry.old
        if entry.own is not None:
            self.own |= entry.own
        elif old not in self.own or not is_class:
            self.own[old] = OwnLabel(name=entry.old)

        self.classes = tuple(dict.fromkeys(map(now, self.classes)))
        self.own = {k: OwnLabel(name=now(own.name), keys=own.keys) for k, own in self.own.items()}
        self._rename_labels(now)
        for names in (self.renamed, *self.renamed_since.values()):
            names.update({former: now(name) for former, name in names.items()})
        self.renamed[old] = new

    def _keep_former_names(self, sheets: Iterable[str]) -> list[dict[str, str]]:
        """Note what former names mean in the sheets so far, before another class takes one."""
        classes = set(map(label_key, self.classes))
        former = {old: name for old, name in self.renamed.items() if old not in classes}
        read = map(title_of, {sheet for sheet, _ in self.cells})
        for title in {*sheets, *read, *self.handouts, *self.renamed_since}:
            self.renamed_since[title] = former | self.renamed_since.get(title, {})
        return list(self.renamed_since.values())


class Journal(Progress):
    """Progress that is kept in a file.

    `mode` gives that file's permissions, or None to only read.
    """

    def __init__(self, path: Path, mode: int | None) -> None:
        super().__init__()
        self.path = path
        self._mode = mode
        self._format = 0
        self.began_before_format_3 = False
        self._whole_bytes = 0
        self._lacks_line_end = False
        try:
            self._read(path.read_bytes() if path.exists() else b"")
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}.") from None

    def append(self, *entries: Entry) -> None:
        """Write the entries to the disk, and then apply them."""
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
            self.began_before_format_3 |= entry.format < 3
        if self._format > FORMAT:
            raise UsageError(
                f"{self.path} has format {self._format}, which needs a newer alharness."
            )
        return entry
