"""The state that the lines of a progress file add up to."""

from collections.abc import Iterable

from alharness.labelling.entries import (
    Answered,
    Asked,
    Choices,
    Classes,
    Disputed,
    Entry,
    Opened,
    OwnLabel,
    Renamed,
    Role,
    Undone,
    Written,
)
from alharness.labelling.sheet_files import title_of
from alharness.readers.spelling import label_key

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
        self.own: dict[str, OwnLabel] = {}
        """By their `label_key`, the file's own labels whose classes have been renamed."""
        self.renamed_since: dict[str, dict[str, str]] = {}
        """By a sheet's title, today's name for each `label_key` that meant another class there."""
        self.roles: dict[str, Role] = {}
        """In the order of asking."""
        self.picks: list[str] = []
        """The texts to train on, in the order in which they got that role."""
        self.random_picks = 0
        """How many of the first picks were drawn at random from the whole file."""
        self.drawn_from: int | None = None
        """How many texts the file had then."""
        self.draws: list[list[str]] = []
        """The checks of each batch."""
        self.answers: dict[str, str | None] = {}
        """The latest one last."""
        self.given_in: dict[str, set[str]] = {}
        """The sheets that give each answer."""
        self.cells: dict[tuple[str, str], str | None] = {}
        """What was last read from each sheet for each text, under today's name."""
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
                self._name_classes(entry.names)
            case Renamed():
                self._rename(entry)
            case Asked():
                self._ask(entry)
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

    def _ask(self, entry: Asked) -> None:
        if not self.picks:
            self.drawn_from = entry.drawn_from
        are_all_random = self.random_picks == len(self.picks)
        self.roles |= entry.roles
        self.picks += [key for key, role in entry.roles.items() if role == "train"]
        self.draws.append([key for key, role in entry.roles.items() if role == "check"])
        if are_all_random and entry.drawn_from and entry.drawn_from == self.drawn_from:
            self.random_picks = len(self.picks)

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
        self.answers = {key: label and now(label) for key, label in self.answers.items()}
        self.cells = {cell: label and now(label) for cell, label in self.cells.items()}
        for key, sides in self.disputes.items():
            self.disputes[key] = {sheet: label and now(label) for sheet, label in sides.items()}
        for names in (self.renamed, *self.renamed_since.values()):
            names.update({former: now(name) for former, name in names.items()})
        self.renamed[old] = new

    def _keep_former_names(self, sheets: Iterable[str]) -> list[dict[str, str]]:
        """A former name keeps its meaning in the sheets so far, whichever class takes it next."""
        classes = set(map(label_key, self.classes))
        former = {old: name for old, name in self.renamed.items() if old not in classes}
        read = map(title_of, {sheet for sheet, _ in self.cells})
        for title in {*sheets, *read, *self.renamed_since}:
            self.renamed_since[title] = former | self.renamed_since.get(title, {})
        return list(self.renamed_since.values())
