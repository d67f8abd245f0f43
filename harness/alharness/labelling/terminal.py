"""Asks about one text at a time in the terminal, and trains the next model in the meantime."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from threading import Thread

from alharness.errors import UsageError
from alharness.labelling.assessment import Assessment
from alharness.labelling.entries import Answered, Undone
from alharness.labelling.review import Doubt
from alharness.labelling.session import Session, Snapshot
from alharness.labelling.trainer import Trainer, ask
from alharness.notices import notice, printable

SKIP, UNDO, QUIT = "s", "u", "q"
LABEL_KEYS = "1234567890abcdefghijklmnoprtvwxyz"
LONGEST_SHOWN = 10_000

_END_OF_INPUT = ("", "\x04")


SECONDS_TO_WAIT = 0.3
"""How long to wait for the model's next batch, before random texts are asked about instead."""
RANDOM_WHILE_WAITING = 4


def ask_in_terminal(session: Session, questions: Questions) -> None:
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


def review_in_terminal(session: Session, doubts: Sequence[Doubt]) -> None:
    """Ask about each answer again. One that is skipped stays as it is."""
    with _keyboard(session.classes) as keyboard:
        at, before = 0, dict(session.journal.unnamed)
        while at < len(doubts):
            doubt = doubts[at]
            heading = f"{at + 1:,} of {len(doubts):,} {'doubted' if doubt.guess else 'tied'}"
            if doubt.guess:
                remark = f"The answer was {doubt.answer}. The model would say {doubt.guess}."
            else:
                remark = f"The votes are tied: {doubt.answer}."
            pressed = keyboard.ask(heading, session.text(doubt.key), [], remark)
            if pressed == QUIT:
                return
            if pressed == UNDO:
                at = max(at - 1, 0)
                if (key := doubts[at].key) in session.journal.reviewed:
                    session.journal.append(
                        Answered(key=key, label=before[key]) if key in before else Undone(key=key)
                    )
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
        """Show the text, and return the key that the user presses for it."""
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


class Questions:
    """Keeps questions coming, by having another thread choose the next batch in the background.

    That thread uses the trainer until `finish` is called. Only this one uses the session.
    """

    def __init__(self, session: Session, trainer: Trainer, batch: int) -> None:
        self._session = session
        self._trainer = trainer
        self._batch = batch
        self._answered_meanwhile = deque([0, 0], maxlen=2)
        """How many answers were given during each of the last rounds."""
        self._round: _Round | None = None

    def next(self) -> tuple[str | None, list[str]]:
        """Return the next text's key, if there is one, and the lines of any new assessment."""
        session = self._session
        if "first" in self._trainer.plugins and not session.journal.purposes:
            notice("Choosing the first texts.")  # Random ones would undo the choice of a start.
            ask(session, self._trainer, self._batch)
        news = self._collect(0)
        if not self._round and len(session.pending) <= self._lead and session.has_unasked:
            self._round = _Round(session, self._trainer, max(self._batch, self._lead))
        if self._round and not session.pending:
            news = self._collect(0 if self._round.is_late else SECONDS_TO_WAIT) or news
        if not session.pending:
            session.ask_at_random(RANDOM_WHILE_WAITING)
        return next(iter(session.pending), None), news

    def finish(self) -> None:
        if self._round:
            self._round.thread.join()

    @property
    def _lead(self) -> int:
        """Return how many questions should be left when the next round begins.

        A slow model begins sooner, and picks as many texts as are answered while it trains. One
        slow round says nothing, since the first also prepares the texts.
        """
        return max(self._batch // 2, min(self._answered_meanwhile))

    def _collect(self, patience: float) -> list[str]:
        """Add the round's picks if they are ready, and return its assessment if that is too."""
        if not (round_ := self._round):
            return []
        wait([round_.assessment], patience)
        round_.is_late |= bool(patience)
        is_over = round_.assessment.done()  # Read first, since the picks are done before it.
        if round_.picks.done() and not round_.is_asked:
            self._session.ask(round_.n, round_.picks.result())
            round_.is_asked = True
        if not is_over:
            return []
        self._answered_meanwhile.append(len(self._session.journal.answers) - round_.answers)
        self._round = None
        return round_.assessment.result()


class _Round:
    """Trains, picks and assesses once in a daemon thread, so that Ctrl-C need not wait for it."""

    def __init__(self, session: Session, trainer: Trainer, n: int) -> None:
        self.n = n
        self.answers = len(session.journal.answers)
        self.is_asked = self.is_late = False
        self.picks: Future[list[int]] = Future()
        self.assessment: Future[list[str]] = Future()
        work = trainer, session.snapshot(), session.picks_among(n)
        self.thread = Thread(target=self._work, args=work, daemon=True)
        self.thread.start()

    def _work(self, trainer: Trainer, snapshot: Snapshot, wanted: int) -> None:
        try:
            self.picks.set_result(trainer.propose(snapshot, wanted))
            lines = Assessment(trainer, snapshot).lines() if snapshot.can_train else ()
            self.assessment.set_result(list(lines))
        except BaseException as error:
            self.assessment.set_exception(error)
