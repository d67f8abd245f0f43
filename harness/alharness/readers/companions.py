"""Finds the columns that explain a label: the name of its class, or the question it answers."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Sequence

from alharness.errors import UsageError
from alharness.readers.columns import label_spec
from alharness.readers.labels import label_called
from alharness.readers.spelling import is_whole_number, label_key, name_key
from alharness.readers.table import Table, as_strings, quoted

_QUESTIONS = label_spec().usual_names | {"question", "aspect", "attribute", "criterion", "task"}
_IS_YES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SAMPLE = 1_000


def names_column(table: Table, labels: Sequence[str], taken: Collection[int | None]) -> int | None:
    """Return the position of the column that names numbered classes one to one, if there is one."""
    numbers = set(labels) - {""}
    if not 2 <= len(numbers) <= len(labels) / 2 or not all(map(is_whole_number, numbers)):
        return None
    found = [
        at
        for at, cells in enumerate(table.values)
        # The first rows rule out nearly every column, at little cost.
        if at not in taken and _are_names(labels[:_SAMPLE], cells[:_SAMPLE])
        if _are_names(labels, cells)
    ]
    usual = label_spec().usual_names
    preferred = [at for at in found if usual & set(name_key(table.header[at]).split())]
    candidates = preferred or found
    return candidates[0] if len(candidates) == 1 else None


def _are_names(labels: Sequence[str], cells: Sequence[object]) -> bool:
    """Return whether the cells are words that match the numbers one to one."""
    if not set(map(type, cells)) <= {str, type(None)}:
        return False
    written = {pair for pair in set(zip(labels, as_strings(cells), strict=True)) if pair[0]}
    pairs = {(label_key(number), label_key(name)) for number, name in written}
    words = [name for number, name in pairs if name or number != "-1"]
    is_one_to_one = len(pairs) == len(dict(pairs)) == len({name for _, name in pairs})
    are_words = all(any(map(str.isalpha, word)) and word not in _IS_YES for word in words)
    return is_one_to_one and are_words


def question_column(
    table: Table, texts: Sequence[str], labels: Sequence[str], taken: Collection[int | None]
) -> int | None:
    """Return the position of the column that says which question a row's label answers, if any."""
    for at, name in enumerate(table.header):
        key = name_key(name).removesuffix(" name").removesuffix(" id")
        if at in taken or key not in _QUESTIONS:
            continue
        questions = table.column(at)
        # Label Sleuth's questions may each have other texts, and so show in no repeat.
        is_label_sleuth = name == "category_name" and "label_type" in table.header
        if len(set(questions)) > 1 and (is_label_sleuth or _explains(questions, texts, labels)):
            return at
    return None


def _explains(questions: Sequence[str], texts: Sequence[str], labels: Sequence[str]) -> bool:
    """Return whether this column explains why many repeated texts have conflicting labels.

    It does if nearly every repeat has another question. The rows of several annotators conflict
    too, but many of those agree in every other column.
    """
    distinct = len(set(texts))
    repeats = len(texts) - distinct
    if 10 * repeats < distinct:
        return False
    if len(set(zip(questions, labels, strict=True))) == len(set(questions)):
        return False  # It is the label by another name.
    labels_of = defaultdict(set)
    for text, label in zip(texts, labels, strict=True):
        if label:
            labels_of[text].add(label)
    conflicts = sum(len(found) > 1 for found in labels_of.values())
    explained = len(set(zip(texts, questions, strict=True))) - distinct
    return 10 * conflicts >= distinct and explained >= 0.9 * repeats


def answers_to_one_question(
    table: Table, position: int, labels: Sequence[str], positive: str | None
) -> list[str]:
    """Turn each yes or no to the question `positive` into that class, or `not positive`."""
    questions, column = table.column(position), table.title(position)
    asked = sorted(set(questions) - {""})
    problem = (
        f"its labels answer several questions, which the column {column!r} tells apart: "
        f"{quoted(asked, 5)}. Keep only the rows of one"
    )
    is_yes = {label: _IS_YES.get(label_key(label)) for label in set(labels) - {""}}
    if None in is_yes.values():
        raise UsageError(f"{problem}, or join that column to the text with a second --text-column")
    if positive is None:
        raise UsageError(
            f"{problem}. A benchmark can also choose one, with --set "
            f"positive={shlex.quote(asked[0][:60])}"
        )
    chosen = label_called(positive, asked)
    class_of = {label: chosen if yes else f"not {chosen}" for label, yes in is_yes.items()}
    return [
        class_of[label] if label and question == chosen else ""
        for question, label in zip(questions, labels, strict=True)
    ]
