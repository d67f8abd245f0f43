"""The errors that alharness raises on purpose."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class AlharnessError(Exception):
    """An error whose message says all that a user needs, so that no traceback is shown."""


class UsageError(AlharnessError):
    """A wrong name, parameter, protocol or file. The command exits with status 2."""


class ContractError(AlharnessError):
    """A plugin returned something that its interface forbids."""


class MissingError(AlharnessError):
    """Something that the replay of a record needs is not here."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest valid one, or else all of them."""
    names = sorted(valid)
    spellings = {each.lower(): each for each in names}
    if nearest := get_close_matches(name.lower(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."


def check_name(what: str, name: str, valid: Collection[str]) -> None:
    """Refuse a name that is none of the valid ones."""
    if name not in valid:
        raise UsageError(f"There is no {what} {name!r}. {suggest(name, valid)}")


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the source's name before any mistake that is found inside."""
    try:
        yield
    except UsageError as error:
        message = str(error) if str(error).endswith((".", "?")) else f"{error}."
        raise type(error)(f"{source}: {message}") from None


@contextmanager
def blaming_the_temporary_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = tempfile.tempdir or os.environ.get("TMPDIR", "")
        raise AlharnessError(
            f"The temporary folder {folder} cannot be written: {error.strerror}. "
            "Make room there, or name another with the variable TMPDIR."
        ) from error


def summarise(error: BaseException) -> str:
    """One line that says what went wrong."""
    message = " ".join(str(error).split())
    if isinstance(error, AlharnessError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
