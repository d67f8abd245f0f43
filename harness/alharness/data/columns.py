"""Which column is the text, and which the label."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from alharness.data import limits
from alharness.data.spelling import label_key
from alharness.data.table import Table
from alharness.errors import UsageError

# Two words, or a letter from Thai onwards, where the scripts without spaces begin.
_WORDS = re.compile(r"[^\W\d][\W\d]* [\W\d]*[^\W\d]|[^\W\x00-\u0dff]")


@dataclass(frozen=True)
class Role:
    """What a column is wanted for, and how it is known."""

    name: str
    usual_names: frozenset[str]
    suits: Callable[[Sequence[str]], bool]
    """Whether a column's filled cells could play the role."""
    chosen: str | None = None
    """The user's own choice: a name, or a number from 1."""

    def is_named(self, cell: str) -> bool:
        """Whether a header's cell names this role."""
        if self.chosen is None:
            return name_key(cell) in self.usual_names
        return name_key(cell) == name_key(self.chosen) != ""


def text_role(chosen: str | None = None) -> Role:
    """The column that holds the texts."""
    names = """text review sentence tweet comment message content body document question utterance
        post feedback description headline title abstract article sms email input"""
    return Role("text", _forms(names, "texte", "texto", "文本", "评论"), _is_prose, chosen)


def label_role(chosen: str | None = None) -> Role:
    """The column that holds the labels."""
    names = "label class sentiment category target topic intent emotion polarity tag"
    others = "classes", "categories", "y", "标签", "类别"
    return Role("label", _forms(names, *others), _is_categorical, chosen)


def name_key(name: str) -> str:
    """A column's name without case, punctuation or outer spaces: `Review_Text` is `review text`."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def find_columns(
    table: Table, *, text_column: str | None = None, label_column: str | None = None
) -> tuple[int, int]:
    """The positions of the text and the label: by name, or else where only one reading fits."""
    text, label = find_text_and_named_label(
        table, text_column=text_column, label_column=label_column
    )
    if label is None:
        label = _by_content(table, label_role(), besides=text)
    return text, label


def find_text_and_named_label(
    table: Table, *, text_column: str | None = None, label_column: str | None = None
) -> tuple[int, int | None]:
    """As `find_columns`, for a table that may have no labels: only a name makes a label column."""
    text = _by_name(table, text_role(text_column), besides=None) if text_column else None
    label = _by_name(table, label_role(label_column), besides=text)
    if text is None:
        text = _by_name(table, text_role(), besides=label)
    if text is None:
        text = _by_content(table, text_role(), besides=label)
    if text == label:
        raise UsageError("--text-column and --label-column name the same column")
    return text, label


def find_split(table: Table) -> int | None:
    """The position of the column named `split`, if there is one."""
    keys = [name_key(name) for name in table.header]
    return keys.index("split") if "split" in keys else None


def _by_name(table: Table, role: Role, *, besides: int | None) -> int | None:
    if role.chosen is not None:
        return _the_chosen(table, role)
    keys = {at: name_key(name) for at, name in enumerate(table.header) if at != besides}
    matches = (
        [at for at, key in keys.items() if key == role.name]
        or [at for at, key in keys.items() if key in role.usual_names]
        or [at for at, key in keys.items() if key.rpartition(" ")[2] in role.usual_names]
    )
    return _the_only(matches, table, role) if matches else None


def _the_chosen(table: Table, role: Role) -> int:
    names = list(enumerate(table.header))
    matches = (
        [at for at, name in names if name == role.chosen]
        or [at for at, name in names if role.is_named(name)]
        or [at for at, _ in names if str(at + 1) == role.chosen]
    )
    if not matches:
        raise UsageError(
            f"--{role.name}-column {role.chosen!r} is none of its columns, "
            f"which are {_listed(table, range(len(names)))}"
        )
    return _the_only(matches, table, role)


def _by_content(table: Table, role: Role, *, besides: int | None) -> int:
    taken = besides, find_split(table)
    others = [at for at in range(len(table.header)) if at not in taken]
    cells = {at: [cell for cell in table.column(at) if cell.strip()] for at in others}
    used = [at for at in others if cells[at]]
    return _the_only([at for at in used if role.suits(cells[at])], table, role)


def _the_only(matches: list[int], table: Table, role: Role) -> int:
    if len(matches) > 1:
        raise UsageError(
            f"the {role.name} could be in any of the columns {_listed(table, matches)}. "
            f"Choose one, by name or number, with --{role.name}-column"
        )
    if not matches:
        raise UsageError(
            f"found no {role.name} column among {_listed(table, range(len(table.header)))}. "
            "Name the columns with --text-column and --label-column"
        )
    return matches[0]


def _listed(table: Table, positions: Sequence[int]) -> str:
    names = [repr(table.header[at][:40] or str(at + 1)) for at in positions[:20]]
    return ", ".join(names) + (", ..." if len(positions) > len(names) else "")


def _forms(nouns: str, *others: str) -> frozenset[str]:
    return frozenset([*nouns.split(), *(f"{noun}s" for noun in nouns.split()), *others])


def _is_prose(cells: Sequence[str]) -> bool:
    """Mostly distinct, and mostly several words."""
    distinct = set(cells)
    wordy = sum(_WORDS.search(cell[:200]) is not None for cell in distinct)
    return 2 * len(distinct) > len(cells) and 2 * wordy > len(distinct)


def _is_categorical(cells: Sequence[str]) -> bool:
    return 2 <= len({label_key(cell) for cell in set(cells)}) <= min(len(cells) / 2, limits.CLASSES)
