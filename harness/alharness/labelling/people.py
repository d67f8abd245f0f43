"""Spells the names of a team's people for comparing, for showing, and for a sheet's file name."""

import unicodedata
from collections.abc import Iterable

_LONGEST_IN_FILE_NAME = 24


def name_of(typed: str) -> str:
    """Return a name in one Unicode form, with single spaces, and without what is no text."""
    text = typed.encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", text).split())


def same_person(typed: str, known: Iterable[str]) -> str:
    """Return the known name that differs from this one in case at most, or else this one."""
    name = name_of(typed)
    return next((person for person in known if person.casefold() == name.casefold()), name)


def shown(person: str) -> str:
    return person or "(no name)"


def in_file_name(person: str) -> str:
    """Return what stands for a person in a file's name, which is safe on every system."""
    return "_".join(_words(person))[:_LONGEST_IN_FILE_NAME]


def named_first(part_of_file_name: str, people: Iterable[str]) -> set[str]:
    """Return whose name this starts with: `Ana_Li (2)` starts with Ana Li's, and not Ana's."""
    words = _words(part_of_file_name.casefold())
    names = {person: _words(in_file_name(person).casefold()) for person in people}
    found = {person: name for person, name in names.items() if name and words[: len(name)] == name}
    longest = max(found.values(), key=len, default=None)
    return {person for person, name in found.items() if name == longest}


def _words(name: str) -> list[str]:
    """Return the runs of letters, with their accents, and of digits."""
    name = unicodedata.normalize("NFC", name)
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in name).split()
