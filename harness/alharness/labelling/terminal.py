"""Shows one text at a time, and takes one key for each."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from alharness.errors import UsageError
from alharness.labelling.questions import Questions
from alharness.labelling.review import Doubt
from alharness.labelling.session import Session
from alharness.notices import printable

SKIP, UNDO, QUIT = "s", "u", "q"
LABEL_KEYS = "1234567890abcdefghijklmnoprtvwxyz"
LONGEST_SHOWN = 10_000

_END_OF_INPUT = ("", "\x04")


def converse(session: Session, questions: Questions) -> None:
    """Ask until the user quits, or no text is left."""
    with _keyboard(session.classes) as keyboard:
        key, news = questions.next()
        while key is not None:
            heading = f"{len(session.known):,} of {len(session.source.texts):,} labelled"
            pressed = keyboard.ask(heading, session.text(key), before=news)
            if pressed == QUIT:
                return
            if pressed == UNDO:
                key, news = session.undo() or key, []
                continue
            session.answer(key, keyboard.labels.get(pressed))
            key, news = questions.next()
    print("\nNo text is left to ask about.")


def go_through(session: Session, doubts: Sequence[Doubt]) -> None:
    """Ask about each answer again. One that is skipped stays as it is."""
    with _keyboard(session.classes) as keyboard:
        at = 0
        while at < len(doubts):
            doubt = doubts[at]
            remark = f"The answer was {doubt.answer}. The model would say {doubt.guess}."
            heading = f"{at + 1:,} of {len(doubts):,} doubted"
            pressed = keyboard.ask(heading, session.text(doubt.key), [], remark)
            if pressed == QUIT:
                return
            if pressed == UNDO:
                at = max(at - 1, 0)
                if doubts[at].key in session.journal.reviewed:
                    session.answer(doubts[at].key, doubts[at].answer)
                continue
            if pressed != SKIP:
                session.answer(doubt.key, keyboard.labels[pressed], reviewed=True)
            at += 1


def require_keyboard(classes: Sequence[str]) -> None:
    if len(classes) > len(LABEL_KEYS):
        raise UsageError(f"There are keys for {len(LABEL_KEYS)} classes. For more, use --next N.")
    if os.name != "posix" or not sys.stdin.isatty():
        raise UsageError("Answering key by key needs a Unix terminal. Use --next N in its place.")


class _Keyboard:
    def __init__(self, classes: Sequence[str]) -> None:
        self.labels = dict(zip(LABEL_KEYS, classes, strict=False))
        self._choices = {**self.labels, SKIP: "skip", UNDO: "undo", QUIT: "quit"}

    def ask(self, heading: str, text: str, before: Sequence[str], remark: str = "") -> str:
        """The key that is pressed."""
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # A key pressed early is no answer to this.
        print(self._page(heading, text, before, remark), end="", flush=True)
        while True:
            # An arrow key or a paste arrives as several characters, and so matches nothing.
            pressed = os.read(sys.stdin.fileno(), 1024).decode(errors="replace").lower()
            pressed = QUIT if pressed in _END_OF_INPUT else pressed.strip()
            if pressed in self._choices:
                print(printable(self._choices[pressed]))
                return pressed

    def _page(self, heading: str, text: str, before: Sequence[str], remark: str) -> str:
        width = min(shutil.get_terminal_size().columns, 100)
        shown = f"{text[:LONGEST_SHOWN]} […]" if len(text) > LONGEST_SHOWN else text
        parts = [before, [f"── {heading} ".ljust(width, "─")], shown.split("\n"), [remark]]
        wrapped = (
            "\n".join(textwrap.fill(printable(line.expandtabs()), width) for line in lines)
            for lines in parts
        )
        menu = "  ".join(f"[{key}] {printable(name)}" for key, name in self._choices.items())
        return "\n" + "\n\n".join([*filter(None, wrapped), menu]) + "\n> "


@contextmanager
def _keyboard(classes: Sequence[str]) -> Iterator[_Keyboard]:
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield _Keyboard(classes)
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
