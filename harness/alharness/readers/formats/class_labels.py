"""Hugging Face's `ClassLabel`, which stores each class as its position in a list of names."""

from collections.abc import Sequence


def named(cells: Sequence[object], classes: Sequence[str]) -> list[object]:
    """The cells with a name for each number. The number -1 marks a row without a label."""
    name_of: dict[object, str] = dict(enumerate(classes))
    return [
        list(map(name_of.get, cell)) if isinstance(cell, list) else name_of.get(cell)
        for cell in cells
    ]
