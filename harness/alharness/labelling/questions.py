"""Keeps questions coming, by training the next model while the person answers."""

from collections import deque
from concurrent.futures import Future, wait
from threading import Thread

from alharness.labelling.assessment import Assessment
from alharness.labelling.session import Session
from alharness.labelling.snapshot import Snapshot
from alharness.labelling.trainer import Trainer
from alharness.notices import notice

PATIENCE = 0.3
"""The seconds to wait for a batch, before random texts bridge the gap."""
BRIDGE = 4


def ask(session: Session, trainer: Trainer, n: int) -> None:
    """Add `n` questions, or as many as there are texts left, however long that takes."""
    if session.has_unasked:
        session.ask(n, trainer.propose(session.snapshot(), session.picks_among(n)))


class Questions:
    """The trainer is the other thread's until `finish`; the session is always this one's."""

    def __init__(self, session: Session, trainer: Trainer, batch: int) -> None:
        self._session = session
        self._trainer = trainer
        self._batch = batch
        self._answered_meanwhile = deque([0, 0], maxlen=2)
        """During each of the last rounds."""
        self._round: _Round | None = None

    def next(self) -> tuple[str | None, list[str]]:
        """The next text's key, if there is one, and any new assessment of the model."""
        session = self._session
        if "first" in self._trainer.plugins and not session.journal.roles:
            notice("Choosing the first texts.")  # Random ones would undo the choice of a start.
            ask(session, self._trainer, self._batch)
        news = self._collect(0)
        if not self._round and len(session.pending) <= self._lead and session.has_unasked:
            self._round = _Round(session, self._trainer, max(self._batch, self._lead))
        if self._round and not session.pending:
            news = self._collect(0 if self._round.is_late else PATIENCE) or news
        if not session.pending:
            session.ask_at_random(BRIDGE)
        return next(iter(session.pending), None), news

    def finish(self) -> None:
        if self._round:
            self._round.thread.join()

    @property
    def _lead(self) -> int:
        """With so many questions left, the next round begins.

        A slow model begins sooner, and picks as many texts as are answered while it trains. One
        slow round says nothing, since the first also prepares the texts.
        """
        return max(self._batch // 2, min(self._answered_meanwhile))

    def _collect(self, patience: float) -> list[str]:
        """Take whatever the round has finished."""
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
    """Its thread is a daemon, so that Ctrl-C need not wait for a model."""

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
