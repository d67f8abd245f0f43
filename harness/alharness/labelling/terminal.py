"""Shows one text at a time, and takes one key for each."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from alharness.errors import UsageError
from alharness.labelling.session import Session
from alharness.notices import printable

SKIP, UNDO, QUIT = "s", "u", "q"
LABEL_KEYS = "1234567890abcdefghijklmnoprtvwxyz"
LONGEST_SHOWN = 10_000

_END_OF_INPUT = ("", "\x04")


def converse(session: Session, batch: int) -> None:
    """Ask until the user quits, or no text is left."""
    if len(session.classes) > len(LABEL_KEYS):
        raise UsageError(f"There are keys for {len(LABEL_KEYS)} classes. For more, use --next N.")
    labels = dict(zip(LABEL_KEYS, session.classes, strict=False))
    choices = {**labels, SKIP: "skip", UNDO: "undo", QUIT: "quit"}
    menu = "  ".join(f"[{key}] {printable(name)}" for key, name in choices.items())
    with _single_keys():
        key = _next_question(session, batch)
        while key is not None:
            pressed = _prompt(_page(session, key, menu), choices)
            if pressed == QUIT:
                return
            if pressed == UNDO:
                key = session.undo() or key
                continue
            session.answer(key, labels.get(pressed))
            key = _next_question(session, batch)
    print("\nNo text is left to ask about.")


def _next_question(session: Session, batch: int) -> str | None:
    if not session.pending:
        session.ask(batch)
        if (estimate := session.estimate()).checks:
            print(f"\n{estimate}")
    return next(iter(session.pending), None)


def _page(session: Session, key: str, menu: str) -> str:
    width, text = min(shutil.get_terminal_size().columns, 100), session.text(key)
    shown = text[:LONGEST_SHOWN] + " […]" * (len(text) > LONGEST_SHOWN)
    lines = (textwrap.fill(printable(line.expandtabs()), width) for line in shown.split("\n"))
    heading = f"── {len(session.known):,} of {len(session.source.texts):,} labelled "
    return "\n".join(["", heading.ljust(width, "─"), "", *lines, "", menu, "> "])


def _prompt(page: str, choices: dict[str, str]) -> str:
    import termios

    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # A key pressed early is no answer to this text.
    print(page, end="", flush=True)
    while True:
        # An arrow key or a paste arrives as several characters, and so matches nothing.
        pressed = os.read(sys.stdin.fileno(), 1024).decode(errors="replace").lower()
        pressed = QUIT if pressed in _END_OF_INPUT else pressed.strip()
        if pressed in choices:
            print(printable(choices[pressed]))
            return pressed


@contextmanager
def _single_keys() -> Iterator[None]:
    if os.name != "posix" or not sys.stdin.isatty():
        raise UsageError("Answering key by key needs a Unix terminal. Use --next N in its place.")
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
