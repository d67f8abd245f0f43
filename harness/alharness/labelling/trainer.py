"""Trains the benchmark loop's learner on a person's answers, and has it pick the next texts."""

from functools import cached_property
from itertools import islice

import numpy as np

from alharness.labelling.session import Session, Snapshot
from alharness.loop.classifier import Classifier
from alharness.loop.learner import Learner, Plugins
from alharness.loop.ledger import Ledger, Pool

SMALLEST_START = 20
START_PER_CLASS = 2


class Trainer:
    """Keeps a learner in step with the answers. Only one thread may use it at a time."""

    def __init__(self, plugins: Plugins, pool: Pool, seed: int, start: int | None) -> None:
        self.plugins = plugins
        self.pool = pool
        self._seed = seed
        self._start = start or max(SMALLEST_START, START_PER_CLASS * len(pool.classes))
        self._learners: dict[str, Learner] = {}

    def propose(self, snapshot: Snapshot, n: int) -> list[int]:
        """Return the positions of the next `n` picks: the starting set, and then the sampler's."""
        taken = {*snapshot.training, *snapshot.awaited}
        if not taken:
            self._start = max(self._start, n)  # A first sheet is chosen without a model anyway.
        picks = []
        if len(taken) < self._start:
            unused = (position for position in self._starting_set if position not in taken)
            picks = list(islice(unused, min(n, self._start - len(taken))))
        if len(picks) < n:
            learner = self.learner(snapshot)
            learner.ledger.withhold(np.array(picks, int))
            if wanted := min(n - len(picks), len(learner.ledger.unlabelled)):
                choose = learner.propose if snapshot.can_train else learner.draw
                picks += choose(wanted).tolist()
        return picks

    def classifier(self, snapshot: Snapshot) -> Classifier:
        return self.learner(snapshot).classifier()

    def earlier_classifier(self, snapshot: Snapshot) -> Classifier:
        """Return a model for a snapshot that lacks the latest answers, and keep the current one."""
        return self.learner(snapshot, "earlier").classifier()

    def learner(self, snapshot: Snapshot, name: str = "current") -> Learner:
        """Return the learner with the new answers, or a new one after an undo or a correction."""
        training, learner = snapshot.training, self._learners.get(name)
        if learner is None or any(
            training.get(position) != example.label
            for position, example in learner.ledger.labelled.items()
        ):
            learner = self._learners[name] = self._new_learner()
        ledger = learner.ledger
        if new := [position for position in training if position not in ledger.labelled]:
            learner.accept_picks(np.array(new), np.array([training[position] for position in new]))
        ledger.withhold(np.array(snapshot.awaited, int))
        ledger.rounds = snapshot.rounds  # However many it has taken in at once.
        return learner

    @cached_property
    def _starting_set(self) -> list[int]:
        """Choose the whole starting set at once, although it is asked about in batches."""
        starting_set: list[int] = self._new_learner().start(self._start).tolist()
        return starting_set

    def _new_learner(self) -> Learner:
        return Learner(self.plugins, Ledger(self.pool), self._seed)


def ask(session: Session, trainer: Trainer, n: int) -> None:
    """Add `n` questions, or as many as there are texts left, however long that takes."""
    if session.has_unasked:
        session.ask(n, trainer.propose(session.snapshot(), session.picks_among(n)))
