"""Keeps who gave which answer, and works out the answer that counts for each text.

Each person has one vote on a text. It depends only on what their sheets say, and so not on the
order in which those come back. All that is answered without a name is one more person's vote.
"""

from collections.abc import Callable

from alharness.labelling.entries import Answered, Disputed, HandedOut, Released, Undone
from alharness.labelling.sheet_files import number_of
from alharness.readers.labels import majority

TERMINAL = ""
"""Stands in the place of a sheet's name, for an answer that was given in the terminal."""

UNNAMED = ""
"""Stands in the place of a person's name, for the terminal and for sheets without a name."""


class Votes:
    """The answers so far. Texts are known by their keys, and the label None is a skip."""

    def __init__(self) -> None:
        self.answers: dict[str, str | None] = {}
        """The answer that counts for each text."""
        self.ties: set[str] = set()
        """The texts that have no answer because the leading classes have as many votes."""
        self.cells: dict[tuple[str, str], str | None] = {}
        """What was last read from each sheet for each text, under today's name."""

        self.unnamed: dict[str, str | None] = {}
        """The answers that were given without a name, with the latest one last."""
        self.given_in: dict[str, set[str]] = {}
        """The sheets that give each of those."""
        self.disputes: dict[str, dict[str, str | None]] = {}
        """Answers without a name that contradict each other, by their sheets."""
        self.reviewed: set[str] = set()

        self.handouts: dict[str, HandedOut] = {}
        """The sheets that were handed out, by their titles, with the latest one last."""
        self.handed_to: dict[str, dict[str, None]] = {}
        """Each person's texts in the order of handing out, since they were last released."""
        self.filled_by: dict[str, str] = {}
        """Whose each sheet is, once an answer has been read from it."""
        self._named_sheets: dict[str, dict[str, set[str]]] = {}
        """For each text and person, the sheets in which that person has answered it."""

    @property
    def people(self) -> list[str]:
        """Return the names of those who have been given a sheet."""
        return [person for person in self.handed_to if person != UNNAMED]

    def votes(self, key: str) -> dict[str, str | None]:
        """Return each person's answer for a text.

        A person's latest sheet counts. If its copies disagree, they have no vote yet.
        """
        votes = {UNNAMED: self.unnamed[key]} if key in self.unnamed else {}
        for person, sheets in sorted(self._named_sheets.get(key, {}).items()):
            if labelled := [sheet for sheet in sheets if self.cells[sheet, key]]:
                latest = max(map(number_of, labelled))
                labels = {self.cells[s, key] for s in labelled if number_of(s) == latest}
                if len(labels) == 1:
                    votes[person] = labels.pop()
            elif sheets:
                votes[person] = None
        return votes

    def open_with(self, person: str) -> list[str]:
        """Return the texts that a person was given, and has yet to answer."""
        handed = self.handed_to.get(person, {})
        if person == UNNAMED:
            return [key for key in handed if key not in self.answers and key not in self.ties]
        return [key for key in handed if person not in self.votes(key)]

    def contradicted_by(self, person: str) -> list[str]:
        """Return the texts to which copies of one of this person's sheets give different labels."""
        answered = (key for key, sheets in self._named_sheets.items() if sheets.get(person))
        return [key for key in answered if person not in self.votes(key)]

    def _count(self, entry: Answered | Undone | Disputed | HandedOut | Released) -> None:
        if isinstance(entry, Answered) and entry.sheet:
            self.filled_by[entry.sheet] = entry.person
        match entry:
            case HandedOut():
                self.handouts[entry.title] = entry
                self.handed_to.setdefault(entry.person, {}).update(dict.fromkeys(entry.keys))
                return
            case Released():
                self.handed_to[entry.person] = {}
                return
            case Answered(sheet=str(sheet)) if entry.person:
                self.cells[sheet, entry.key] = entry.label
                self._sheets_of(entry.person, entry.key).add(sheet)
            case Undone(sheet=str(sheet)) if entry.person:
                self.cells.pop((sheet, entry.key), None)
                self._sheets_of(entry.person, entry.key).discard(sheet)
            case Answered():
                self._answer(entry)
            case Undone():
                self._undo(entry)
            case Disputed():
                self._withdraw(entry.key)
                self.disputes[entry.key] = entry.labels
                self.cells |= {(s, entry.key): label for s, label in entry.labels.items() if s}
        self._decide(entry.key)

    def _rename_labels(self, now: Callable[[str], str]) -> None:
        self.unnamed = {key: label and now(label) for key, label in self.unnamed.items()}
        self.cells = {cell: label and now(label) for cell, label in self.cells.items()}
        for key, sides in self.disputes.items():
            self.disputes[key] = {sheet: label and now(label) for sheet, label in sides.items()}
        for key in [*self.unnamed, *self._named_sheets]:  # Merging two classes may end a tie.
            self._decide(key)

    def _decide(self, key: str) -> None:
        """Let a review decide, or else the majority. A skip counts only if nobody gave a class."""
        self.answers.pop(key, None)
        self.ties.discard(key)
        votes = self.votes(key)
        labels = [label for label in votes.values() if label]
        if key in self.reviewed and votes[UNNAMED]:
            self.answers[key] = votes[UNNAMED]
        elif labels and (winner := majority(labels)):
            self.answers[key] = winner
        elif labels:
            self.ties.add(key)
        elif votes:
            self.answers[key] = None

    def _sheets_of(self, person: str, key: str) -> set[str]:
        return self._named_sheets.setdefault(key, {}).setdefault(person, set())

    def _answer(self, entry: Answered) -> None:
        key = entry.key
        agreeing = self.given_in.get(key, set()) if self.unnamed.get(key) == entry.label else set()
        was_reviewed = bool(agreeing and entry.sheet) and key in self.reviewed
        self._withdraw(key)
        self.disputes.pop(key, None)
        self.unnamed[key] = entry.label
        self.given_in[key] = agreeing | {entry.sheet or TERMINAL}
        if entry.sheet:
            self.cells[entry.sheet, key] = entry.label
        if entry.reviewed or was_reviewed:
            self.reviewed.add(key)

    def _undo(self, entry: Undone) -> None:
        if entry.sheet:
            self.cells.pop((entry.sheet, entry.key), None)
            self.given_in.get(entry.key, set()).discard(entry.sheet)
        if not entry.sheet or not self.given_in.get(entry.key):
            self._withdraw(entry.key)

    def _withdraw(self, key: str) -> None:
        self.unnamed.pop(key, None)
        self.given_in.pop(key, None)
        self.reviewed.discard(key)
