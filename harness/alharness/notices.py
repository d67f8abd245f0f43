"""Lines for the user that are not results. They go to standard error."""

import sys
import unicodedata
from collections.abc import Sequence

_MOST_NAMED = 6


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1] if _steers(character) else character for character in text
    )


def _steers(character: str) -> bool:
    reverses_text = unicodedata.bidirectional(character) in ("LRO", "RLO")
    return reverses_text or unicodedata.category(character) in ("Cc", "Cs")


def notice(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    """`1 run`, `2,000 runs`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], conjunction: str) -> str:
    """`a, b and c`."""
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else "".join(names)


def listed_arms(labels: Sequence[str], conjunction: str, *, other: bool = False) -> str:
    """By name or, where they are many, by their number."""
    if len(labels) > _MOST_NAMED:
        return f"{'any of ' * (conjunction == 'or')}{len(labels)} {'other ' * other}arms"
    return listed(labels, conjunction)
