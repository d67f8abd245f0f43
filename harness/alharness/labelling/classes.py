"""Keeps track of a file's classes as they are named, added, renamed and merged."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from alharness.errors import UsageError, suggest
from alharness.labelling.entries import Classes, OwnLabel, Renamed
from alharness.labelling.journal import Journal
from alharness.labelling.label_column import ExpectedClasses
from alharness.labelling.sheet_files import find_sheets
from alharness.labelling.source import Source
from alharness.notices import notice
from alharness.readers.spelling import label_key

_TEXTS_REMEMBERED = 20
"""How many texts are noted for a label, to see later whether the file still gives it to them."""


class ClassLookup:
    """Finds the number of a label's class, in upper or lower case and under any former name."""

    def __init__(self, classes: Sequence[str], renamed: Mapping[str, str]) -> None:
        self._classes = classes
        today = {label_key(name): index for index, name in enumerate(classes)}
        former = {old: today.get(label_key(new)) for old, new in renamed.items()}
        self._index_of = former | today
        self._former = {
            old: index for old, index in former.items() if today.get(old) in (None, index)
        }

    def renamed(self, labels: Iterable[str]) -> dict[str, str]:
        """Map each of these labels that is a former name to the name of its class today."""
        indices = {label: self._former.get(label_key(label)) for label in set(labels)}
        return {label: self._classes[at] for label, at in indices.items() if at is not None}

    def knows(self, label: str) -> bool:
        return self.find(label) is not None

    def find(self, label: str) -> int | None:
        index = self._index_of.get(label_key(label))
        return self._index_of.get(label_key(label.removeprefix("'"))) if index is None else index

    def index(self, label: str, where: object, advice: str = "") -> int:
        """Return the number of the label's class, or raise an error that says `where` it is."""
        if (index := self.find(label)) is not None:
            return index
        [nearest] = get_close_matches(label, self._classes, n=1) or ["NAME"]
        raise UsageError(
            f"{where} has the label {label[:60]!r}, which is not one of the classes. "
            f"{suggest(label, self._classes)} To add a class, name them all with --classes; to "
            f"change its name everywhere, add --rename {shlex.quote(f'{label[:60]}={nearest}')}."
            f"{advice}"
        )


def expected_classes(
    journal: Journal, named: Sequence[str], renames: Sequence[tuple[str, str]]
) -> ExpectedClasses:
    """Return what the label column must hold: a class that is stored, or that this call names."""
    if not (classes := named or journal.classes):
        return ExpectedClasses()
    names = [*classes, *(name for rename in renames for name in rename)]
    return ExpectedClasses(ClassLookup(names, journal.renamed).knows)


def own_renamed(source: Source, journal: Journal) -> dict[str, str]:
    """Map each of the file's own labels whose class was renamed to that class's name today.

    A label keeps its meaning even if another class has since taken its name. That ends only when
    the user brings the file up to date, so that most texts which had that label have another.
    """
    renamed = ClassLookup(journal.classes, journal.renamed).renamed(source.row_labels)
    if not journal.own:
        return renamed
    keys = source.keys_by_label()
    labelled = set[str]().union(*keys.values())
    for label in set(source.row_labels):
        if label and (own := journal.own.get(label_key(label))):
            remembered = labelled.intersection(own.keys)
            if 2 * len(remembered & keys[label_key(label)]) >= len(remembered):
                renamed[label] = own.name
    return renamed


def own_classes(
    source: Source, class_lookup: ClassLookup, renamed: Mapping[str, str]
) -> dict[str, int]:
    """Map each of the file's own labels to the number of its class."""
    advice = " If that column is about something else, name a new one with --label-column."
    return {
        label: class_lookup.index(renamed.get(label, label), source.path, advice)
        for label in dict.fromkeys(filter(None, source.row_labels))
    }


def settle_classes(
    source: Source, journal: Journal, named: Sequence[str], renames: Sequence[tuple[str, str]]
) -> None:
    """Store the classes that this call names or renames, unless a label would then have none."""
    _check_renames(renames)
    if not journal.classes:
        _store(source, journal, tuple(named) or source.classes_found(), renames)
    for old, new in renames:
        _rename(source, journal, old, new)
        if label_key(new) not in map(label_key, named):  # They were named as before the rename.
            named = [new if label_key(name) == label_key(old) else name for name in named]
    _store(source, journal, tuple(named) or journal.classes, ())


def _store(
    source: Source, journal: Journal, names: tuple[str, ...], coming: Sequence[tuple[str, str]]
) -> None:
    if len(set(map(label_key, names))) < max(len(names), 2):
        raise UsageError("Name two or more different classes, such as --classes good,bad.")
    if names != journal.classes:
        class_lookup = ClassLookup(names, journal.renamed | {label_key(o): n for o, n in coming})
        own_classes(source, class_lookup, own_renamed(source, journal))
        for label in dict.fromkeys(filter(None, journal.answers.values())):
            class_lookup.index(label, journal.path)
        journal.append(Classes(names=names))


def _check_renames(renames: Sequence[tuple[str, str]]) -> None:
    """Refuse renames that depend on each other: done one by one, a swap would merge two classes."""
    olds = [label_key(old) for old, _ in renames]
    for at, (old, new) in enumerate(renames):
        if not old or not new:
            raise UsageError("--rename takes OLD=NEW, with both names.")
        if {label_key(old), label_key(new)} & {*olds[:at], *olds[at + 1 :]}:
            raise UsageError(
                f"--rename {old}={new} depends on another --rename. Give them in separate calls; "
                "to swap two names, go through a third."
            )


def _rename(source: Source, journal: Journal, old: str, new: str) -> None:
    """Store one rename.

    The old name need not be a class, since it may be a typo in a sheet or file.
    """
    classes = set(map(label_key, journal.classes))
    if label_key(old) not in classes and label_key(new) not in classes:
        raise UsageError(f"There is no class {old!r}. {suggest(old, journal.classes)}")
    if label_key(old) not in classes and journal.renamed.get(label_key(old)) == new:
        return
    if len(classes - {label_key(old)} | {label_key(new)}) < 2:
        raise UsageError(f"--rename {old}={new} would leave {source.path} with a single class.")
    sheets, _ = find_sheets(source.path, journal.purposes)
    titles = tuple(sorted({sheet.title for sheet in sheets}))
    journal.append(
        Renamed(old=old, new=new, own=_affected_own_labels(source, journal, old), sheets=titles)
    )
    notice(f"{old!r} now counts as {new!r}. The classes are {', '.join(journal.classes)}.")


def _affected_own_labels(source: Source, journal: Journal, old: str) -> dict[str, OwnLabel]:
    """Return the own labels that are renamed, or about to be, with the class that each means."""
    meanings = {label_key(label): name for label, name in own_renamed(source, journal).items()}
    if label_key(old) not in meanings or label_key(old) not in map(label_key, journal.classes):
        meanings[label_key(old)] = old
    return {
        label: OwnLabel(name=meanings[label], keys=tuple(sorted(keys)[:_TEXTS_REMEMBERED]))
        for label, keys in source.keys_by_label().items()
        if label in meanings
    }
