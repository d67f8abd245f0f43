"""Works out what a label's cell means: one class, several labels, votes, or no label at all."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TypeVar

from alharness.errors import UsageError, suggest
from alharness.readers import limits
from alharness.readers.spelling import (
    PARTS,
    label_key,
    marks_of_no_label,
    merge_spellings,
    name_key,
)
from alharness.readers.table import Table, as_strings, quoted

SOURCE_COLUMN = "label_source"
"""The column in which `label --auto` says whether a `person` or the `model` gave a row's label."""
NO_LABEL_APPLIES = "[]"
"""Stands for an empty list of labels, which is an answer, whereas an empty cell is none."""

# As JSON, Python or NumPy print a list, or as Label Studio's flat exports hold one.
_LIST = re.compile(r'\s*(?:\{"choices": ?)?\[(.*)\]\}?\s*', re.DOTALL)
_ITEM = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,"'\[\]][^,\[\]]*)""")
_SPAN = re.compile(r'\[+\d+, \d+, "')
_LETTER = re.compile(r"[^\W\d]")
_DECIMAL = re.compile(r"-?\d+(,[05]0?)?")
_PLACEHOLDERS = frozenset(["-1", "-100", "?", "-", NO_LABEL_APPLIES])
_FASTTEXT_PREFIX = "__label__"
_NO_VOTE = frozenset(["", "null", "None", "nan"])
_VOTES = frozenset(["responses", "votes", "annotator", "annotators", "ratings", "judgments"])
_TOO_MANY_FOR_CHANCE = 10

Vote = TypeVar("Vote", bound=Hashable)
LabelsByCell = dict[str, list[str]]


def majority(votes: Sequence[Vote]) -> Vote | None:
    """Return the commonest vote, or None on a tie."""
    if len(set(votes)) == 1:
        return votes[0]
    (winner, count), (_, next_count) = Counter(votes).most_common(2)
    return None if count == next_count else winner


def label_cells(table: Table, position: int) -> list[str]:
    """Return a label column as strings, in which an empty list differs from an empty cell."""
    cells = table.values[position]
    if list in set(map(type, cells)):
        cells = [NO_LABEL_APPLIES if cell == [] else cell for cell in cells]
    return as_strings(cells)


def classes_in(
    labels: list[str], column: str, parts: Sequence[str] | None, positive: str | None
) -> tuple[list[str], list[str]]:
    """Return each row's class, which is empty where it has none, and the notes on what was done."""
    notes = []
    if parts is not None and (hidden := _hidden_test_labels(labels, parts)):
        notes += erase(labels, hidden, f"test labels that are all {labels[hidden[0]][:30]!r}")
    cells = set(labels)
    if len(cells) > limits.SPELLINGS:
        return labels, notes
    if all(cell.startswith(_FASTTEXT_PREFIX) for cell in cells if cell):
        labels = [label.removeprefix(_FASTTEXT_PREFIX) for label in labels]
        cells = set(labels)
    for mark in sorted(marks_of_no_label(cells)):
        marked = [at for at, label in enumerate(labels) if label == mark]
        notes += erase(labels, marked, f"labels that say {mark!r}")
        cells = cells - {mark} | {""}
    if any(map(_SPAN.match, cells)):
        raise UsageError("its labels mark spans inside the texts; none gives a text a class")
    lists = _lists_among(cells)
    if _are_votes(labels, lists, column):
        labels, more_notes = _majorities(labels, lists)
    elif sets := _written_as_lists(cells, lists) or _joined_by_a_separator(cells):
        labels, more_notes = _single_classes(labels, sets, positive)
    else:
        more_notes = []
    return labels, [*notes, *more_notes]


def erase(labels: list[str], rows: Sequence[int], what: str) -> list[str]:
    """Leave these rows without a label, and return the note that says what they held."""
    for at in rows:
        labels[at] = ""
    return [f"{what}, and so count as missing: {len(rows):,}"] if rows else []


def label_called(name: str, labels: Collection[str]) -> str:
    """Return the label that a user means by a name, however either is spelled."""
    if chosen := {label_key(label): label for label in labels}.get(label_key(name)):
        return chosen
    raise UsageError(f"it has no label {name!r}. {suggest(name, labels)}")


def refuse_a_lone_label(labels: Sequence[str]) -> None:
    """Raise an error if all texts have one label or an empty list, which gives only one class."""
    if len(classes := set(labels) - {""}) == 1:
        label = classes.pop()[:60]
        raise UsageError(
            f"its texts have either the label {label!r} or an empty list. If that list means that "
            f"the label does not apply, add --set positive={shlex.quote(label)}"
        )


def tie_notes(count: int) -> list[str]:
    """Return the note on rows whose annotators have no majority, if there are any."""
    return [f"answers left out for tied annotators: {count:,}"] if count else []


def _hidden_test_labels(labels: Sequence[str], parts: Sequence[str]) -> list[int]:
    """Return the test rows if they all hold one placeholder, as in the files of a competition."""
    words = {word for word in set(parts) if PARTS.get(word.strip().lower()) == "test"}
    rows = [at for at, word in enumerate(parts) if word in words]
    written = {labels[at] for at in rows}
    if len(written) != 1 or len(rows) == len(labels) or not (mark := label_key(written.pop())):
        return []
    if len(rows) >= _TOO_MANY_FOR_CHANCE:
        return rows
    is_only_there = labels.count(labels[rows[0]]) == len(rows)
    return rows if mark in _PLACEHOLDERS and is_only_there else []


def _lists_among(cells: Collection[str]) -> LabelsByCell:
    """Return the items of each cell that is written as a list."""
    return {
        cell: ["".join(item).strip() for item in _ITEM.findall(inside[1])]
        for cell in cells
        if "[" in cell and (inside := _LIST.fullmatch(cell))
    }


def _are_votes(labels: Sequence[str], lists: LabelsByCell, column: str) -> bool:
    """Return whether each list holds several annotators' votes, and not one person's labels.

    The sign of that is a repeated item, since one person never gives a label twice.
    """
    with_repeats = {cell for cell, items in lists.items() if len(set(items)) < len(items)}
    if not with_repeats:
        return False
    if _VOTES & set(name_key(column).split()):
        return True
    is_unanimous = all(len(set(items)) <= 1 for items in lists.values())
    is_rare = 2 * sum(label in with_repeats for label in labels) < sum(map(bool, labels))
    if is_unanimous or is_rare or _are_flags(lists.values()):
        return False
    are_words = all(_LETTER.search(item) for items in lists.values() for item in items)
    if are_words and len(set(map(len, lists.values()))) == 1:
        return True
    raise UsageError(
        f"its labels are lists such as {min(with_repeats)[:60]}, which could be votes, scores or a "
        "tag for each word. If each item is one person's answer, call the column label_votes and "
        "name it with --label-column"
    )


def _majorities(labels: Sequence[str], lists: LabelsByCell) -> tuple[list[str], list[str]]:
    """Return the majority of each row's list of votes, and the notes on that."""
    if any("[" in cell.strip()[1:] for cell in lists):
        raise UsageError(
            "its labels are lists of lists, as of several people who each gave several"
        )
    names = merge_spellings(item for items in lists.values() for item in items)
    votes = {cell: [names[i] for i in items if i not in _NO_VOTE] for cell, items in lists.items()}
    winners = {cell: majority(cast) if cast else "" for cell, cast in votes.items()}
    classes = [winners.get(label, label) for label in labels]
    notes = ["each label is the majority of a list of votes", *tie_notes(classes.count(None))]
    return [label or "" for label in classes], notes


def _written_as_lists(cells: Collection[str], lists: LabelsByCell) -> LabelsByCell:
    """Return each cell's labels if some cell is a list of several or of none, or else nothing."""
    if _are_flags(lists.values()) and all(cell in lists for cell in cells if cell):
        lists = {
            cell: [str(number) for number, flag in enumerate(flags) if float(flag)] or ["none"]
            for cell, flags in lists.items()
            if flags
        } | {cell: [] for cell, flags in lists.items() if not flags}
    if all(len(items) == 1 for items in lists.values()):
        return {}
    return {cell: lists.get(cell, [cell]) for cell in cells}


def _are_flags(lists: Collection[list[str]]) -> bool:
    """Return whether each list has a 0 or a 1 for every label, which is known by its position."""
    lengths, items = set(map(len, lists)) - {0}, {item for items in lists for item in items}
    return len(lengths) == 1 and min(lengths) > 1 and items <= {"0", "1", "0.0", "1.0"}


def _joined_by_a_separator(cells: Collection[str]) -> LabelsByCell:
    """Return each cell's labels, if cells such as `a,b` evidently hold several.

    The evidence is `a,b` beside `b,a`, or beside both `a` and another cell with `b`. Without it,
    `Food, drink` is the name of one class, and `1,5` is a number.
    """
    if all(_DECIMAL.fullmatch(cell) for cell in cells if cell):
        return {}
    for mark in ",;|#":
        if not any(mark in cell for cell in cells):
            continue
        sets = {cell: [item.strip() for item in cell.split(mark) if item.strip()] for cell in cells}
        orders = {tuple(map(label_key, items)) for items in sets.values()}
        alone = {order[0] for order in orders if len(order) == 1}
        spellings = Counter(frozenset(order) for order in orders)
        uses = Counter(label for labels in spellings for label in labels)
        for labels, count in spellings.items():
            recurring = sum(uses[label] > 1 for label in labels)
            if len(labels) > 1 and (count > 1 or (labels & alone and recurring > 1)):
                return sets
    return {}


def _single_classes(
    labels: Sequence[str], sets: LabelsByCell, positive: str | None
) -> tuple[list[str], list[str]]:
    """Give each row one class: its only label, or whether `positive` is among its labels."""
    names = merge_spellings(item for items in sets.values() for item in items)
    named = {cell: sorted({names[item] for item in items} - {""}) for cell, items in sets.items()}
    several = [items for items in named.values() if len(items) > 1]
    empty_lists = {cell for cell, items in named.items() if not items and _LIST.fullmatch(cell)}
    empty = sum(label in empty_lists for label in labels)
    if positive is not None and (several or empty):
        chosen = label_called(positive, set(names.values()) - {""})
        class_of = {
            cell: chosen if chosen in items else f"not {chosen}"
            for cell, items in named.items()
            if items or cell in empty_lists
        }
        note = f"rows with an empty list of labels, which count as 'not {chosen}'"
    elif several:
        row = next(at for at, cell in enumerate(labels) if len(named[cell]) > 1)
        raise UsageError(
            f"its texts have several labels, as row {row + 1:,} has {quoted(named[labels[row]])}. "
            f"A benchmark can set one against the rest, with --set positive={_commonest(several)}"
        )
    else:
        class_of = {cell: "".join(items) for cell, items in named.items()}
        note = "rows with an empty list of labels, which count only with --set positive=LABEL"
    return [class_of.get(cell, "") for cell in labels], [f"{note}: {empty:,}"] if empty else []


def _commonest(sets: Iterable[Sequence[str]]) -> str:
    counts = Counter(label for labels in sets for label in labels)
    return shlex.quote(max(counts, key=lambda label: (counts[label], label))[:60])
