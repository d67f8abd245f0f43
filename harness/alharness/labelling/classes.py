"""The classes of a file that is being labelled, and their spellings."""

import shlex
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from alharness.data.spelling import label_key
from alharness.errors import UsageError, suggest
from alharness.labelling.entries import Classes, Renamed
from alharness.labelling.journal import Journal
from alharness.labelling.source import Source
from alharness.notices import notice


class Spellings:
    """Finds a label's class, in any case and under any former name."""

    def __init__(self, classes: Sequence[str], renamed: Mapping[str, str]) -> None:
        self._classes = classes
        today = {label_key(name): index for index, name in enumerate(classes)}
        former = {old: today.get(label_key(new)) for old, new in renamed.items()}
        self._index_of = former | today
        self._former = {
            old: index for old, index in former.items() if today.get(old) in (None, index)
        }

    def renamed(self, label: str) -> int | None:
        """The class, if this is a former name of it."""
        return self._former.get(label_key(label))

    def find(self, label: str) -> int | None:
        index = self._index_of.get(label_key(label))
        return self._index_of.get(label_key(label.removeprefix("'"))) if index is None else index

    def index(self, label: str, where: object) -> int:
        if (index := self.find(label)) is not None:
            return index
        [nearest] = get_close_matches(label, self._classes, n=1) or ["NAME"]
        raise UsageError(
            f"{where} has the label {label[:60]!r}, which is not one of the classes. "
            f"{suggest(label, self._classes)} To add a class, name them all with --classes; to "
            f"change its name everywhere, add --rename {shlex.quote(f'{label[:60]}={nearest}')}."
        )


def settle_classes(
    source: Source, journal: Journal, named: Sequence[str], renames: Sequence[tuple[str, str]]
) -> None:
    """Store the classes that this call names or renames, unless a label would be left without."""
    _check_renames(renames)
    if not journal.classes:
        _store(source, journal, tuple(named) or source.classes_found(), renames)
    for old, new in renames:
        _rename(source, journal, old, new)
    _store(source, journal, tuple(named) or journal.classes, ())


def _store(
    source: Source, journal: Journal, names: tuple[str, ...], coming: Sequence[tuple[str, str]]
) -> None:
    if len(set(map(label_key, names))) < max(len(names), 2):
        raise UsageError("Name two or more different classes, such as --classes good,bad.")
    if names != journal.classes:
        spellings = Spellings(names, journal.renamed | {label_key(o): n for o, n in coming})
        for where, labels in (
            (source.path, source.row_labels),
            (journal.path, journal.answers.values()),
        ):
            for label in dict.fromkeys(filter(None, labels)):
                spellings.index(label, where)
        journal.append(Classes(names=names))


def _check_renames(renames: Sequence[tuple[str, str]]) -> None:
    """One after the other, a swap would merge two classes."""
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
    """A name that is no class may still be a slip in a sheet, or in the file."""
    classes = set(map(label_key, journal.classes))
    if label_key(old) not in classes and label_key(new) not in classes:
        raise UsageError(f"There is no class {old!r}. {suggest(old, journal.classes)}")
    if label_key(old) not in classes and journal.renamed.get(label_key(old)) == new:
        return
    if len(classes - {label_key(old)} | {label_key(new)}) < 2:
        raise UsageError(f"--rename {old}={new} would leave {source.path} with a single class.")
    journal.append(Renamed(old=old, new=new))
    notice(f"{old!r} now counts as {new!r}. The classes are {', '.join(journal.classes)}.")
