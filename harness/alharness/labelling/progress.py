"""The state that the lines of a progress file add up to."""

from alharness.data.spelling import label_key
from alharness.labelling.entries import (
    Answered,
    Asked,
    Choices,
    Classes,
    Disputed,
    Entry,
    Opened,
    Renamed,
    Role,
    Undone,
    Written,
)

TERMINAL = ""
"""Stands in the place of a sheet's name."""


class Progress:
    """Texts are known by their keys."""

    def __init__(self) -> None:
        self.seed = 0
        self.choices = Choices()
        self.classes: tuple[str, ...] = ()
        self.renamed: dict[str, str] = {}
        """Today's name for the `label_key` of each former one."""
        self.roles: dict[str, Role] = {}
        """In the order of asking."""
        self.picks: list[str] = []
        """The texts to train on, in the order in which they got that role."""
        self.draws: list[list[str]] = []
        """The checks of each batch."""
        self.answers: dict[str, str | None] = {}
        """The latest one last."""
        self.given_in: dict[str, set[str]] = {}
        """The sheets that give each answer."""
        self.cells: dict[tuple[str, str], str | None] = {}
        """What was last read from each sheet for each text, under the name that it had then."""
        self.disputes: dict[str, dict[str, str | None]] = {}
        self.reviewed: set[str] = set()
        self.outputs: set[str] = set()

    def apply(self, entry: Entry) -> None:
        match entry:
            case Opened():
                self.seed = entry.seed
            case Choices():
                self.choices = entry
            case Classes():
                self.classes = entry.names
            case Renamed():
                self._rename(label_key(entry.old), entry.new)
            case Asked():
                self.roles |= entry.roles
                self.picks += [key for key, role in entry.roles.items() if role == "train"]
                self.draws.append([key for key, role in entry.roles.items() if role == "check"])
            case Answered():
                self._answer(entry)
            case Undone():
                self._undo(entry)
            case Disputed():
                self._withdraw(entry.key)
                self.disputes[entry.key] = entry.labels
                self.cells |= {(s, entry.key): label for s, label in entry.labels.items() if s}
            case Written():
                self.outputs.add(entry.sha256)

    def _answer(self, entry: Answered) -> None:
        key = entry.key
        agreeing = self.given_in.get(key, set()) if self.answers.get(key) == entry.label else set()
        self._withdraw(key)
        self.disputes.pop(key, None)
        self.answers[key] = entry.label
        self.given_in[key] = agreeing | {entry.sheet or TERMINAL}
        if entry.sheet:
            self.cells[entry.sheet, key] = entry.label
        if entry.reviewed:
            self.reviewed.add(key)

    def _undo(self, entry: Undone) -> None:
        if entry.sheet:
            self.cells.pop((entry.sheet, entry.key), None)
            self.given_in.get(entry.key, set()).discard(entry.sheet)
        if not entry.sheet or not self.given_in.get(entry.key):
            self._withdraw(entry.key)

    def _withdraw(self, key: str) -> None:
        self.answers.pop(key, None)
        self.given_in.pop(key, None)
        self.reviewed.discard(key)

    def _rename(self, old: str, new: str) -> None:
        def now(name: str) -> str:
            return new if label_key(name) in (old, label_key(new)) else name

        self.classes = tuple(dict.fromkeys(map(now, self.classes)))
        self.answers = {key: label and now(label) for key, label in self.answers.items()}
        self.renamed = {former: now(name) for former, name in self.renamed.items()} | {old: new}
