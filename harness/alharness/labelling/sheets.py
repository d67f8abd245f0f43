"""Writes questions into sheets for a spreadsheet, and reads the answers that come back in them.

Each sheet is a new file, so that none is ever overwritten.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from alharness.errors import UsageError
from alharness.labelling.entries import Answered, Disputed, Entry, HandedOut, Undone
from alharness.labelling.people import in_file_name, named_first, shown
from alharness.labelling.review import Doubt
from alharness.labelling.session import Session
from alharness.labelling.sheet_files import BATCH, REVIEW, Sheet, find_sheets, number_of, title_of
from alharness.labelling.source import beside, key_of, mode_for
from alharness.labelling.votes import UNNAMED
from alharness.labelling.writers import csv_bytes
from alharness.notices import counted, listed, notice
from alharness.readers.escaping import escaped_cell
from alharness.readers.read import read_table
from alharness.readers.spelling import label_key, name_key, normalise_text
from alharness.store.folder import write_atomically

SKIP = "?"


@dataclass(frozen=True)
class Hand:
    """The texts for one person's next sheet."""

    person: str
    keys: Sequence[str]
    common: Sequence[str] = ()
    """Those of them that other people are to answer too."""


def hand_out(session: Session, hand: Hand) -> Path:
    """Write a sheet of questions, having first stored whose it is, so that no kill loses that."""
    rows = ((key, session.text(key), "") for key in hand.keys)
    content = _content([("id", "text", "label"), *rows])
    path = _unused_path(session, BATCH, hand, content)
    entry = HandedOut(
        title=title_of(path.name),
        person=hand.person,
        keys=tuple(hand.keys),
        common=tuple(hand.common),
    )
    session.journal.append(entry)
    write_atomically(path, content, mode_for(session.source.path))
    return path


def adopt_older_sheets(session: Session) -> None:
    """Store which texts are in the sheets of an earlier release, which did not store that."""
    journal = session.journal
    for sheet in find_sheets(session.source.path, journal.purposes)[0]:
        if not (sheet.is_review or sheet.title in journal.handouts or journal.people):
            keys = tuple(key for key in _read(session, sheet.path) if key in journal.purposes)
            journal.append(HandedOut(title=sheet.title, person=UNNAMED, keys=keys))


def write_review(session: Session, doubts: Sequence[Doubt]) -> Path:
    rows = ((each.key, session.text(each.key), each.answer, each.guess, "") for each in doubts)
    content = _content([("id", "text", "answer", "model", "label"), *rows])
    path = _unused_path(session, REVIEW, Hand(UNNAMED, ()), content)
    write_atomically(path, content, mode_for(session.source.path))
    return path


def _content(rows: Sequence[Sequence[str]]) -> bytes:
    return csv_bytes([*map(escaped_cell, row)] for row in rows)


def _unused_path(session: Session, kind: str, hand: Hand, content: bytes | None) -> Path:
    """Return the path for a sheet, under a title of its own, or that of the very same sheet.

    No title is used again that was read from, or was in use before a rename.
    """
    journal, file = session.journal, session.source.path
    used = {*map(title_of, {sheet for sheet, _ in journal.cells}), *journal.renamed_since}
    in_folder = {sheet.title for sheet in find_sheets(file, journal.purposes)[0]}

    def path_for(title: str) -> Path:
        return beside(file, ".".join(filter(None, [title, in_file_name(hand.person), "csv"])))

    def is_free(title: str) -> bool:
        if (path := path_for(title)).exists() and path.read_bytes() != content:
            return False
        if earlier := journal.handouts.get(title):
            return (earlier.person, earlier.keys) == (hand.person, tuple(hand.keys))
        return path.exists() or title not in in_folder

    # A person's later sheet must have the higher number, since it overrules their earlier ones.
    own = (title for title, sheet in journal.handouts.items() if sheet.person == hand.person)
    first = max(map(number_of, own), default=1) if kind == BATCH else 1
    titles = (f"{kind}-{number}" for number in count(first))
    return path_for(next(title for title in titles if title not in used and is_free(title)))


@dataclass
class _Changes:
    """What has changed in one text's cells since they were last read, by the name of the sheet."""

    labels: dict[str, str | None] = field(default_factory=dict)
    reviews: dict[str, str | None] = field(default_factory=dict)
    cleared: list[str] = field(default_factory=list)


def read_sheets(session: Session) -> None:
    """Store the answers that are new, corrected or cleared, but only if every sheet can be read."""
    file, journal = session.source.path, session.journal
    sheets, strays = find_sheets(file, journal.purposes, journal.people)
    for stray in strays:
        notice(
            f"{stray} looks like a sheet, but is not read. If it is one of {file.name}, give it "
            f"a name that starts with {file.name}.{BATCH}- or {file.name}.{REVIEW}-."
        )
    changes: defaultdict[str, _Changes] = defaultdict(_Changes)
    entries: list[Entry] = []
    for found in sheets:
        typed = _read(session, found.path)
        sheet, person = _traced(session, found, typed.keys())
        # Answers without a name are weighed against each other here, and a person's in `Votes`.
        own: defaultdict[str, _Changes] = defaultdict(_Changes)
        _note_changes(session, sheet, person, typed, own if person else changes)
        entries += _named_entries(person, own)
    before = dict(journal.answers)
    entries += (entry for key, each in changes.items() for entry in _entries(session, key, each))
    if entries:
        journal.append(*entries)
    after = journal.answers
    counts = {
        "new": len(after.keys() - before.keys()),
        "corrected": sum(before.get(key, label) != label for key, label in after.items()),
        "withdrawn": len(before.keys() - after.keys()),
    }
    if changed := [counted(number, f"{what} answer") for what, number in counts.items() if number]:
        notice(f"From the sheets: {', '.join(changed)}.")


def _traced(session: Session, sheet: Sheet, keys: Collection[str]) -> tuple[Sheet, str]:
    """Return the sheet, with its title restored if that was lost, and who filled it in.

    That is the person named after its title, or else the one for whom it was written. Where the
    title does not tell which sheet it was, its texts do.
    """
    journal = session.journal
    if sheet.is_review or not journal.people:
        return sheet, UNNAMED
    asked, handouts = journal.purposes.keys() & keys, journal.handouts
    if sheet.title in handouts:
        origins = [handouts[sheet.title]]
    else:
        origins = [each for each in handouts.values() if asked and asked <= set(each.keys)]
    after_title = sheet.path.stem.rpartition(sheet.title or session.source.path.stem)[2]
    named = named_first(after_title.removeprefix(session.source.path.suffix), journal.people)
    holders = {each.person for each in origins}
    people = named & holders or named or holders or {UNNAMED}
    if origins and not number_of(sheet.title):
        origin = next((each for each in origins if each.person in people), origins[0])
        sheet = replace(sheet, title=origin.title)
    if sheet.name in journal.filled_by:
        return sheet, journal.filled_by[sheet.name]
    if len(people) > 1:
        raise UsageError(
            f"{sheet.path} could be the sheet of {listed(sorted(map(shown, people)), 'or')}. "
            "Give it back the name that it was written with."
        )
    return sheet, people.pop()


def _named_entries(person: str, changes: Mapping[str, _Changes]) -> Iterator[Entry]:
    for key, each in changes.items():
        for sheet in each.cleared:
            yield Undone(key=key, sheet=sheet, person=person)
        for sheet, label in each.labels.items():
            yield Answered(key=key, label=label, sheet=sheet, person=person)


def _note_changes(
    session: Session,
    sheet: Sheet,
    person: str,
    cells: Mapping[str, str],
    changes: Mapping[str, _Changes],
) -> None:
    journal, class_lookup, name = session.journal, session.class_lookup, sheet.name
    former_names = journal.renamed_since.get(sheet.title, {})
    for key, typed in cells.items():
        was_filled, was = (name, key) in journal.cells, journal.cells.get((name, key)) or SKIP
        if not typed:
            if was_filled:
                changes[key].cleared.append(name)
            continue
        meant = former_names.get(label_key(typed), typed)
        if was_filled and label_key(meant) == label_key(was):
            continue
        label = None
        if typed != SKIP or SKIP in session.classes:
            _refuse_unclear(session, sheet, person, typed, meant)
            label = session.classes[
                class_lookup.index(meant, f"{sheet.path}, in the row of {key},")
            ]
        if not was_filled or class_lookup.find(meant) != class_lookup.find(was) or not label:
            (changes[key].reviews if sheet.is_review else changes[key].labels)[name] = label


def _refuse_unclear(session: Session, sheet: Sheet, person: str, typed: str, meant: str) -> None:
    """Refuse a new label whose name has passed to another class since the sheet was written."""
    if label_key(typed) != label_key(meant) and label_key(typed) in map(label_key, session.classes):
        kind = REVIEW if sheet.is_review else BATCH
        raise UsageError(
            f"{sheet.path} is from when {typed!r} meant what is now {meant!r}, so a new {typed!r} "
            "in it could mean either class. Give all its labels today's names, and rename it to "
            f"{_unused_path(session, kind, Hand(person, ()), None)}."
        )


def _entries(session: Session, key: str, changes: _Changes) -> Iterator[Entry]:
    """Yield the entries that record these changes.

    A sheet may correct its own answer, and a review any answer. Other differences are disputes.
    """
    journal, fresh = session.journal, changes.labels | changes.reviews
    others = journal.given_in.get(key, set()) - {*fresh, *changes.cleared}
    standing = (
        {} if any(changes.reviews.values()) else dict.fromkeys(others, journal.unnamed.get(key))
    )
    labels = standing | fresh
    classes = {session.class_of[label] for label in labels.values() if label}
    yield from (Undone(key=key, sheet=sheet) for sheet in changes.cleared)
    if len(classes) > 1:
        yield Disputed(key=key, labels=labels)
        return
    for sheet, label in fresh.items():
        if label or not classes:
            yield Answered(key=key, label=label, sheet=sheet, reviewed=sheet in changes.reviews)
        elif (sheet, key) in journal.cells:  # A skip gives way to another sheet's answer.
            yield Undone(key=key, sheet=sheet)


def _read(session: Session, sheet: Path) -> dict[str, str]:
    """Map the key of each text in the sheet to what is typed in its label column."""
    table = read_table(str(sheet))
    columns = {name_key(name): table.column(at) for at, name in enumerate(table.header)}
    if "label" not in columns or not {"id", "text"} & columns.keys():
        raise UsageError(f"{sheet} needs its columns id, text and label.")
    ids, texts = (columns.get(name, [""] * len(table)) for name in ("id", "text"))
    typed: dict[str, str] = {}
    for row, cells in enumerate(zip(ids, texts, columns["label"], strict=True), 2):
        id_, text, label = map(normalise_text, cells)
        key = _key(session, id_, text, f"{sheet}, in row {row},", is_filled=bool(label))
        if label and label_key(typed.get(key) or label) != label_key(label):
            raise UsageError(f"{sheet} has two labels for the text in row {row}. Keep one.")
        typed[key] = label or typed.get(key, "")
    return typed


def _key(session: Session, id_: str, text: str, where: str, *, is_filled: bool) -> str:
    """Return the key of a row's text.

    The id decides, since a spreadsheet may have changed the text. An id beside another known text
    is an error.
    """
    asked = session.journal.purposes
    spellings = text, text.removeprefix("'")
    by_text = [key for key in map(key_of, spellings) if key in asked]
    if id_ and by_text and id_ not in by_text:
        raise UsageError(
            f"{where} has the text of another id, as after sorting only some columns. If each "
            "label stands beside its text, delete the id column. If not, undo the sorting."
        )
    key = id_ or next(iter(by_text), "")
    if is_filled and key not in asked:
        what = f"the id {id_[:40]!r}" if id_ else "no id, and a text"
        raise UsageError(f"{where} has {what} which was never asked about.")
    return key
