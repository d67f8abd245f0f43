"""An augmenter that uses the classes' names as training examples."""

import math
import reprlib
from collections.abc import Sequence

import regex

from alharness import Extra, Query, UsageError

_SEPARATOR = regex.compile(r"_+|(?<=\p{Ll})(?=\p{Lu}\p{Ll})")
_WORDLIKE = regex.compile(r"[\p{L}\p{Extended_Pictographic}]")
_NUMBERED = regex.compile(r"(?:label|class)\W*\d+", regex.IGNORECASE)


class LabelNames:
    """Add each class's name as a text of that class.

    As in the zero-shot mode of SetFit (Tunstall et al. 2022).

    The name takes the place of `{name}` in `template`, and weighs as much as `weight` texts.
    """

    version = 1

    def __init__(self, template: str = "{name}", weight: float = 1.0) -> None:
        if "{name}" not in template:
            raise ValueError("template must contain {name}, as in 'This is about {name}'")
        if not 0 < weight < math.inf:
            raise ValueError("weight must be a finite number above 0")
        self.template = template
        self.weight = weight

    def check_classes(self, classes: Sequence[str]) -> None:
        if not any(_says_something(_in_words(name)) for name in classes):
            raise UsageError(
                "label-names needs classes that are named in words, but these are only numbered: "
                f"{reprlib.repr(list(classes))}. Give them names in the data."
            )

    def expand(self, query: Query) -> Extra:
        self.check_classes(query.classes)
        names = list(map(_in_words, query.classes))
        labels = [label for label, name in enumerate(names) if _says_something(name)]
        texts = [self.template.replace("{name}", names[label]) for label in labels]
        weight = self.weight * len(labels)
        return Extra(texts, labels, weight / (weight + len(query.labelled)))


def _in_words(name: str) -> str:
    return _SEPARATOR.sub(" ", name).strip()


def _says_something(name: str) -> bool:
    return bool(_WORDLIKE.search(name)) and not _NUMBERED.fullmatch(name)
