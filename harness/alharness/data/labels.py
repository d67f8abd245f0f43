"""What a label column's cells mean: a class, several labels, or no label at all."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TypeVar

from alharness.data import limits
from alharness.data.spelling import PARTS, label_key, marks_of_no_label, merge_spellings
from alharness.data.table import Table, as_strings, quoted
from alharness.errors import UsageError, suggest

SOURCE_COLUMN = "label_source"
"""Where `label --auto` says whether a `person` or the `model` gave a row's label."""
_SOURCE_COLUMNS = re.compile(rf"{SOURCE_COLUMN}(_\d+)?")  # Numbered, if the file had that name.

# As JSON, Python or NumPy print a list, or as Label Studio's flat exports hold one.
_LIST = re.compile(r'\s*(?:\{"choices": ?)?\[(.*)\]\}?\s*', re.DOTALL)
_ITEM = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,"'\[\]][^,\[\]]*)""")
_SPAN = re.compile(r'\[+\d+, \d+, "')
_DECIMAL = re.compile(r"-?\d+(,[05]0?)?")
_PLACEHOLDERS = frozenset(["-1", "-100", "?", "-"])
_TOO_MANY_FOR_CHANCE = 10

Vote = TypeVar("Vote", bound=Hashable)
LabelSets = dict[str, list[str]]


class SeveralLabelsError(UsageError):
    """The table can be read, but only with one of its labels as `positive`."""


def majority(votes: Sequence[Vote]) -> Vote | None:
    """The commonest vote, or None on a tie."""
    if len(set(votes)) == 1:
        return votes[0]
    (winner, count), (_, next_count) = Counter(votes).most_common(2)
    return None if count == next_count else winner


def labels_in(
    table: Table, position: int, parts: Sequence[str] | None, positive: str | None
) -> tuple[list[str], list[str]]:
    """Each row's class, which is empty where no person gave one, and the notes on that."""
    labels, notes = table.column(position), []
    if columns := list(filter(_SOURCE_COLUMNS.fullmatch, table.header)):
        sources = as_strings(table.by_name[columns[-1]])
        by_model = [at for at, source in enumerate(sources) if source == "model"]
        notes += _erase(labels, by_model, f"labels that the model gave, as {columns[-1]} says")
    if parts is not None and (hidden := _hidden_test_labels(labels, parts)):
        notes += _erase(labels, hidden, f"test labels that are all {labels[hidden[0]][:30]!r}")
    cells = set(labels)
    if len(cells) > limits.SPELLINGS:
        return labels, notes
    for mark in sorted(marks_of_no_label(cells)):
        marked = [at for at, label in enumerate(labels) if label == mark]
        notes += _erase(labels, marked, f"labels that say {mark!r}")
        cells = cells - {mark} | {""}
    if any(map(_SPAN.match, cells)):
        raise UsageError("its labels mark spans inside the texts; none gives a text a class")
    if sets := _written_as_lists(cells) or _joined_by_a_mark(cells):
        return _one_each(labels, sets, positive), notes
    return labels, notes


def _erase(labels: list[str], rows: Sequence[int], what: str) -> list[str]:
    for at in rows:
        labels[at] = ""
    return [f"{what}, and so count as missing: {len(rows):,}"] if rows else []


def _hidden_test_labels(labels: Sequence[str], parts: Sequence[str]) -> list[int]:
    """The test rows, if they all hold one stand-in, as in the files of a competition."""
    words = {word for word in set(parts) if PARTS.get(word.strip().lower()) == "test"}
    rows = [at for at, word in enumerate(parts) if word in words]
    written = {labels[at] for at in rows}
    if len(written) != 1 or len(rows) == len(labels) or not (mark := label_key(written.pop())):
        return []
    if len(rows) >= _TOO_MANY_FOR_CHANCE:
        return rows
    is_only_there = labels.count(labels[rows[0]]) == len(rows)
    return rows if mark in _PLACEHOLDERS and is_only_there else []


def _written_as_lists(cells: Collection[str]) -> LabelSets:
    """Each cell's labels, if some cell is a list of several, or of none."""
    lists = {
        cell: ["".join(item).strip() for item in _ITEM.findall(inside[1])]
        for cell in cells
        if "[" in cell and (inside := _LIST.fullmatch(cell))
    }
    if _are_flags(lists.values()) and all(cell in lists for cell in cells if cell):
        lists = {
            cell: [str(number) for number, flag in enumerate(flags) if float(flag)] or ["none"]
            for cell, flags in lists.items()
        }
    if all(len(items) == 1 for items in lists.values()):
        return {}
    return {cell: lists.get(cell, [cell]) for cell in cells}


def _are_flags(lists: Collection[list[str]]) -> bool:
    """Whether each list has a 0 or a 1 for every label, which is then known by its position."""
    lengths, items = set(map(len, lists)), {item for items in lists for item in items}
    return len(lengths) == 1 and lengths != {1} and items <= {"0", "1", "0.0", "1.0"}


def _joined_by_a_mark(cells: Collection[str]) -> LabelSets:
    """Each cell's labels, if `a,b` occurs beside `b,a`, or beside `a` and another cell with `b`.

    Without such evidence, `Food, drink` is the name of one class, and `1,5` a number.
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


def _one_each(labels: Sequence[str], sets: LabelSets, positive: str | None) -> list[str]:
    names = merge_spellings(item for items in sets.values() for item in items)
    named = {cell: sorted({names[item] for item in items} - {""}) for cell, items in sets.items()}
    several = [items for items in named.values() if len(items) > 1]
    if not several:
        class_of = {cell: "".join(items) for cell, items in named.items()}
    elif positive is None:
        row = next(at for at, cell in enumerate(labels) if len(named[cell]) > 1)
        raise SeveralLabelsError(
            f"its texts have several labels, as row {row + 1:,} has {quoted(named[labels[row]])}. "
            f"A benchmark can set one against the rest, with --set positive={_commonest(several)}"
        )
    else:
        chosen = {label_key(name): name for name in names.values()}.get(label_key(positive))
        if not chosen:
            hint = suggest(positive, set(names.values()) - {""})
            raise UsageError(f"it has no label {positive!r}. {hint}")
        class_of = {
            cell: chosen if chosen in items else f"not {chosen}" if items else ""
            for cell, items in named.items()
        }
    return [class_of[cell] for cell in labels]


def _commonest(sets: Iterable[Sequence[str]]) -> str:
    counts = Counter(label for labels in sets for label in labels)
    return shlex.quote(max(counts, key=lambda label: (counts[label], label))[:60])
