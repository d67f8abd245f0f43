"""Finds the columns that hold the text, the label and the split, by name or else by content."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from alharness.errors import UsageError
from alharness.readers import limits, nested
from alharness.readers.spelling import PARTS, label_key, name_key
from alharness.readers.table import Table, as_strings, quoted

Names = str | Sequence[str] | None
"""The user's own choice of a column, or of several: each a name, a path or a number from 1."""

# Two words, or a letter from Thai onwards, where the scripts without spaces begin.
_WORDS = re.compile(r"[^\W\d][\W\d]* [\W\d]*[^\W\d]|[^\W\x00-\u0dff]")
_HEADINGS = frozenset(["title", "headline"])
_BODIES = frozenset(["abstract", "article", "body", "content", "description", "review"])
_SPLITS = frozenset(["split", "set", "subset", "dataset", "partition", "part", "fold", "usage"])
_FLAGS = frozenset(["0", "1", "true", "false"])
_SAMPLE = 1_000
# Matched against a name's lower-case words, as in `label.suggestion` or `gpt4_label`.
_BY_A_MODEL = re.compile(
    r"\b(suggest(ed|ions?)|pred(icted|ictions?|s)?|y ?hat|pseudo ?labels?)\b"
    r"|\b(model|auto|weak|llm|(chat)?gpt\w*)( \d\w*)* (label|class|sentiment|category)s?\b"
    r"|^(label|class|sentiment|category)s? (by )?(model|auto|llm|(chat)?gpt\w*)\b"
)
_BY_PEOPLE = frozenset(["human", "gold", "true", "manual"])


class NoLabelsError(UsageError):
    """The table has texts, which could be labelled, but no labels to benchmark with."""


@dataclass(frozen=True)
class ColumnSpec:
    """Says how to recognise the column of texts, or the column of labels."""

    name: str
    """Either `text` or `label`."""
    usual_names: frozenset[str]
    suits: Callable[[Sequence[str]], bool]
    """Tells whether a column's filled cells look like those of such a column."""
    chosen: tuple[str, ...] = ()
    """The columns that the user named, if any."""
    is_needed: bool = True
    """A column that is not needed is found only by its name, and never guessed from its cells."""

    def is_named(self, cell: str) -> bool:
        """Return whether this cell of a header is a name for such a column."""
        key = name_key(cell)
        return key != "" and key in (
            map(name_key, self.chosen) if self.chosen else self.usual_names
        )


def text_spec(chosen: Names = None) -> ColumnSpec:
    """Return how to recognise the columns that hold the texts."""
    names = """text review sentence tweet comment message content body document question utterance
        post feedback description headline title abstract article sms email input"""
    return ColumnSpec(
        "text", _forms(names, "texte", "texto", "文本", "评论"), _is_prose, _each(chosen)
    )


def label_spec(chosen: str | None = None, *, is_needed: bool = True) -> ColumnSpec:
    """Return how to recognise the column that holds the labels."""
    names = "label class sentiment category target topic intent emotion polarity tag"
    others = "classes", "categories", "y", "标签", "类别"
    return ColumnSpec("label", _forms(names, *others), _is_categorical, _each(chosen), is_needed)


def find_columns(
    table: Table, text: ColumnSpec, label: ColumnSpec, group_at: int | None = None
) -> tuple[list[int], int | None]:
    """Return the positions of the text columns and of the label column.

    A column is found by its name, or else by its cells if no other column would fit as well.
    """
    suggestions = [at for at, name in enumerate(table.header) if _is_by_a_model(name)]
    texts = _chosen(table, text)
    labels = _chosen(table, label) or _by_name(table, label, besides=[*texts, *suggestions])
    texts = texts or _guessed_texts(table, text, besides=labels)
    if label.is_needed and not labels:
        _refuse_suggestions(table, [at for at in suggestions if at not in texts])
        labels = _by_content(table, label, [*texts, *suggestions, group_at])
    if len({*texts, *labels}) < len(texts) + len(labels):
        raise UsageError("--text-column and --label-column name the same column twice")
    _refuse_objects(table, [(text, texts), (label, labels)])
    return texts, labels[0] if labels else None


def find_split(table: Table, besides: Collection[int | None] = ()) -> int | None:
    """Return the position of the column `split`, or of a similar one with the values of a split."""
    keys = {at: name_key(name) for at, name in enumerate(table.header) if at not in besides}
    named = (at for at, key in keys.items() if key == "split")
    alike = (at for at, key in keys.items() if _SPLITS & set(key.split()) and _has_parts(table, at))
    return next(named, next(alike, None))


def holds_prose(table: Table, position: int) -> bool:
    """Return whether a column's first cells look like texts."""
    cells = table.values[position][:_SAMPLE]
    return _is_prose([cell for cell in cells if isinstance(cell, str) and cell.strip()])


def position_of(table: Table, chosen: str, use: str) -> int:
    """Return the position of the column that a user named, or gave by its number from 1.

    `use` is the word in the option that named it, such as `label` in `--label-column`.
    """
    names = list(enumerate(table.header))
    matches = (
        [at for at, name in names if name == chosen]
        or [at for at, name in names if name_key(name) == name_key(chosen) != ""]
        or [at for at, _ in names if str(at + 1) == chosen]
    )
    if not matches:
        raise UsageError(
            f"--{use}-column {chosen!r} is none of its columns, "
            f"which are {_listed(table, range(len(names)))}"
        )
    return _unambiguous(matches, table, use)[0]


def _chosen(table: Table, spec: ColumnSpec) -> list[int]:
    return [position_of(table, chosen, spec.name) for chosen in spec.chosen]


def _guessed_texts(table: Table, text: ColumnSpec, besides: Collection[int]) -> list[int]:
    """Find the text columns, passing over any that rows share, such as the title of a task."""
    others = (at for at in range(len(table.header)) if at not in besides)
    shared = {at: values for at in others if (values := _few_values(table, at))}
    if by_name := _by_name(table, text, besides=[*besides, *shared]):
        return by_name
    constant = [at for at, values in shared.items() if len(values) == 1]
    if by_name := _by_name(table, text, besides=[*besides, *constant]):
        return by_name
    return _by_content(table, text, besides)


def _few_values(table: Table, position: int) -> set[str]:
    """Return the column's values if it has only one, or a very few for many rows, or else none."""
    most = max(1, min(5, len(table) // 20))
    if len(table) < 3 or len(_sample(table, position)) > most:
        return set()
    values = set(table.column(position))
    return values if len(values) <= most else set()


def _is_by_a_model(name: str) -> bool:
    key = name_key(name)
    return bool(_BY_A_MODEL.search(key)) and not _BY_PEOPLE & set(key.split())


def _refuse_suggestions(table: Table, suggestions: Sequence[int]) -> None:
    """Raise an error if a column holds a model's labels, so that no other is guessed beside it."""
    if found := [at for at in suggestions if _is_categorical(list(filter(None, table.column(at))))]:
        raise NoLabelsError(
            f"found no labels by people. Going by the name, {table.title(found[0])!r} holds a "
            "model's suggestions, which are not the truth. If a column holds true labels, name "
            "it with --label-column"
        )


def _by_name(table: Table, spec: ColumnSpec, besides: Collection[int]) -> list[int]:
    keys = {at: name_key(name) for at, name in enumerate(table.header) if at not in besides}
    matches = (
        [at for at, key in keys.items() if key == spec.name]
        or [at for at, key in keys.items() if key in spec.usual_names]
        or [at for at, key in keys.items() if key.rpartition(" ")[2] in spec.usual_names]
        # Mechanical Turk's name for what it showed a worker.
        or [at for at in keys if spec.name == "text" and table.header[at].startswith("Input.")]
    )
    if len(matches) == 2:
        heading, body = sorted(matches, key=lambda at: keys[at] in _BODIES)
        if keys[heading] in _HEADINGS and keys[body] in _BODIES:
            return [heading, body]
    return _unambiguous(matches, table, spec.name)


def _by_content(table: Table, spec: ColumnSpec, besides: Collection[int | None]) -> list[int]:
    taken = {*besides, find_split(table)}
    others = [at for at in range(len(table.header)) if at not in taken]
    cells = ((at, [cell for cell in table.column(at) if cell.strip()]) for at in others)
    if matches := [at for at, filled in cells if filled and spec.suits(filled)]:
        return _unambiguous(matches, table, spec.name)
    advice = "Name the columns with --text-column and --label-column"
    if spec.name == "text" and (named := [at for at in others if spec.is_named(table.header[at])]):
        advice = f"{table.title(named[0])!r} is the same in every row. {advice}"
    if not others and spec.name == "label":
        advice = "If each line holds its label too, put a tab between the two, and a header on top"
    raise (NoLabelsError if spec.name == "label" else UsageError)(
        f"found no {spec.name} column among {_listed(table, range(len(table.header)))}. {advice}"
    )


def _unambiguous(matches: list[int], table: Table, use: str) -> list[int]:
    if len(matches) <= 1:
        return matches
    flags = [at for at in matches if set(map(label_key, _sample(table, at))) - {""} <= _FLAGS]
    if use == "text":
        remark = ". Repeat the option to join several"
    elif len(flags) > 1:
        remark = ". These look like several labels, a column for each: one stands against the rest"
    else:
        remark = ""
    raise UsageError(
        f"the {use} could be in any of the columns {_listed(table, matches)}. "
        f"Choose one, by name or number, with --{use}-column{remark}"
    )


def _refuse_objects(table: Table, positions: Iterable[tuple[ColumnSpec, list[int]]]) -> None:
    """Raise an error if a column holds JSON objects, and name the fields that could be meant."""
    advice = [
        f"{table.title(at)!r} holds the fields {quoted(paths)}: name one with --{spec.name}-column"
        for spec, columns in positions
        for at in columns
        # A user who names a column of strings means them, even if they are JSON.
        if not (spec.chosen and set(map(type, table.values[at])) == {str})
        # Label Studio's flat JSON puts several labels under `choices`.
        if (paths := nested.paths(table, at)) not in ([], [f"{table.header[at]}.choices"])
    ]
    if advice:
        raise UsageError(". ".join(advice))


def _listed(table: Table, positions: Iterable[int]) -> str:
    return quoted(
        [name for at in positions for name in nested.paths(table, at) or [table.title(at)]]
    )


def _sample(table: Table, position: int) -> set[str]:
    return set(as_strings(table.values[position][:_SAMPLE]))


def _each(chosen: Names) -> tuple[str, ...]:
    return tuple(filter(None, [chosen] if isinstance(chosen, str) else chosen or ()))


def _forms(nouns: str, *others: str) -> frozenset[str]:
    return frozenset([*nouns.split(), *(f"{noun}s" for noun in nouns.split()), *others])


def _has_parts(table: Table, position: int) -> bool:
    parts = {PARTS.get(cell.strip().lower()) for cell in set(table.column(position))}
    return None not in parts and len(parts) > 1


def _is_prose(cells: Sequence[str]) -> bool:
    """Return whether most of the cells are distinct, and most hold several words."""
    distinct = set(cells)
    if 2 * len(distinct) <= len(cells):
        return False
    return 2 * sum(_WORDS.search(cell, 0, 200) is not None for cell in distinct) > len(distinct)


def _is_categorical(cells: Sequence[str]) -> bool:
    distinct, most = set(cells), min(len(cells) / 2, limits.CLASSES)
    return len(distinct) <= limits.SPELLINGS and 2 <= len(set(map(label_key, distinct))) <= most
