"""Trains the benchmark loop's learner on a person's answers, and has it pick the next texts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from alharness.api import NO_ANSWER, Floats, Integers
from alharness.labelling.session import Session, Snapshot
from alharness.loop.classifier import Classifier
from alharness.loop.learner import Learner, Plugins
from alharness.loop.ledger import Ledger, Pool

SMALLEST_START = 20
START_PER_CLASS = 2
FOLDS = 5


class Trainer:
    """Keeps a learner in step with the answers. Only one thread may use it at a time."""

    def __init__(
        self,
        plugins: Plugins,
        pool: Pool,
        seed: int,
        start: int | None,
        assistant: Integers | None = None,
    ) -> None:
        self.plugins = plugins
        self.pool = pool
        self.assistant = assistant
        """The assistant's answer for every text. The pool's suggestions lack the sealed texts."""
        self._seed = seed
        self._start = start or max(SMALLEST_START, START_PER_CLASS * len(pool.classes))
        self._learners: dict[str, Learner] = {}

    def propose(self, snapshot: Snapshot, n: int) -> list[int]:
        """Return the positions of the next `n` picks: the starting set, and then the sampler's."""
        taken = {*snapshot.training, *snapshot.awaited, *snapshot.set_aside}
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

    def probabilities(self, snapshot: Snapshot, positions: Iterable[int]) -> Floats:
        """Return the model's probabilities for these texts of the file, before calibration."""
        return self.classifier(snapshot).predict_proba([self.pool.texts[at] for at in positions])

    def probabilities_as_if_new(self, snapshot: Snapshot, positions: Sequence[int]) -> Floats:
        """Predict each text with a model that was not trained on the assistant's answer for it.

        The model itself would repeat that answer, and be surer than the checks can show.
        """
        suggestions = self.pool.suggestions
        rows, at = self.probabilities(snapshot, positions), np.array(positions, int)
        if suggestions is None or not self.learner(snapshot).assisted:
            return rows
        for fold in range(FOLDS):
            is_hidden = (at % FOLDS == fold) & (suggestions[at] != NO_ANSWER)
            if is_hidden.any():
                fewer = np.where(np.isin(self.pool.ids, at[is_hidden]), NO_ANSWER, suggestions)
                pool = replace(self.pool, suggestions=fewer)
                other = Trainer(self.plugins, pool, self._seed, self._start)
                rows[is_hidden] = other.probabilities(snapshot, at[is_hidden])
        return rows

    def unseen(self, snapshot: Snapshot) -> dict[int, int]:
        """Return the answered texts on which the model was not trained, under anybody's label."""
        held_out = snapshot.checks.answered | snapshot.checks.spare | snapshot.set_aside
        if (suggestions := self.pool.suggestions) is None:
            return held_out
        return {at: label for at, label in held_out.items() if suggestions[at] == NO_ANSWER}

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
        ledger.withhold(np.array([*snapshot.awaited, *snapshot.set_aside], int))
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
