"""One run: a learner whose labels come from the data set, scored on the held-out texts."""

from dataclasses import dataclass

import numpy as np

from alharness.api import Integers
from alharness.data.split import Split
from alharness.records import Checkpoint, Evaluation, Round, Run
from alharness.registry.fingerprint import fingerprint
from alharness.running.classifier import Classifier
from alharness.running.learner import Learner, Strategy
from alharness.running.schedule import Schedule
from alharness.running.scoring import accuracy, macro_f1


@dataclass(frozen=True)
class Job:
    """A run, and what it takes to carry it out on a split."""

    run: Run
    strategy: Strategy
    schedule: Schedule


class Simulation:
    def __init__(self, job: Job, split: Split, checkpoint: Checkpoint | None = None) -> None:
        self._job = job
        self._split = split
        self._begin()
        if checkpoint and checkpoint.rounds and not self._resume(checkpoint):
            self._begin()

    @property
    def finished(self) -> bool:
        return len(self.rounds) == len(self._job.schedule.stops)

    def step(self) -> None:
        """Play the next round: choose, label, augment, and where the protocol says so, score."""
        learner, schedule, pool = self._learner, self._job.schedule, self._split.pool
        labels = schedule.stops[len(self.rounds)]
        thesis_way = schedule.score_remainder and schedule.restarts > 1
        positions = learner.propose(
            labels - len(learner.examples), self._best_restart if thesis_way else None
        )
        batch = learner.accept(positions, pool.labels[positions])
        self._remainder_f1.clear()
        evaluations = self._evaluate() if labels in schedule.scored else ()
        self.rounds.append(
            Round(
                picked=tuple(pool.ids[positions].tolist()),
                labels=labels,
                cost=labels,
                train_size=sum(1 + len(example.variants) for example in learner.examples),
                augmented=sum(bool(example.variants) for example in batch),
                evaluations=evaluations,
                seconds=learner.stopwatch.lap(),
            )
        )

    def checkpoint(self) -> Checkpoint:
        if self._fresh_sampler != fingerprint(getattr(self._learner.sampler, "__dict__", None)):
            self._fresh_sampler = ""
        return Checkpoint(rounds=tuple(self.rounds), sampler_keeps_state=not self._fresh_sampler)

    @property
    def device(self) -> str | None:
        """Where the model says that it trained."""
        return getattr(self._learner.classifier().model, "device", None)

    def _begin(self) -> None:
        job, split = self._job, self._split
        self.rounds: list[Round] = []
        self._learner = Learner(
            job.strategy, split.pool.ids, split.pool.texts, split.n_classes, job.run.seed
        )
        self._fresh_sampler = fingerprint(getattr(self._learner.sampler, "__dict__", None))
        self._remainder_f1: dict[int, float] = {}

    def _resume(self, checkpoint: Checkpoint) -> bool:
        """Take up the finished rounds, unless a plugin has state that only replaying them gives."""
        if checkpoint.sampler_keeps_state:
            return False
        pool = self._split.pool
        for round_ in checkpoint.rounds:
            positions = np.searchsorted(pool.ids, round_.picked)
            self._learner.accept(positions, pool.labels[positions])
        self.rounds = list(checkpoint.rounds)
        # A model that carries something from fit to fit scores differently now. So may any model
        # on a GPU, where replaying would not bring the old scores back either.
        recorded = self.rounds[-1].evaluations
        same = not recorded or self._evaluate() == recorded or self.device == "gpu"
        self._learner.stopwatch.lap()
        return same

    def _evaluate(self) -> tuple[Evaluation, ...]:
        test, schedule = self._split.test, self._job.schedule
        evaluations = []
        for restart in range(schedule.restarts):
            predicted = self._predict(restart, test.texts)
            scores = {
                "f1": macro_f1(test.labels, predicted),
                "accuracy": accuracy(test.labels, predicted),
            }
            if schedule.score_remainder:
                scores["f1_remainder"] = self._score_remainder(restart)
            collapsed = bool((predicted == predicted[0]).all())
            evaluations.append(Evaluation(scores=scores, collapsed=collapsed))
        return tuple(evaluations)

    def _predict(self, restart: int, texts: tuple[str, ...]) -> Integers:
        predicted: Integers = self._learner.classifier(restart).predict_proba(texts).argmax(axis=1)
        return predicted

    def _score_remainder(self, restart: int) -> float:
        if restart not in self._remainder_f1:
            pool, rest = self._split.pool, self._learner.unlabelled
            predicted = self._predict(restart, tuple(pool.texts[i] for i in rest.tolist()))
            self._remainder_f1[restart] = macro_f1(pool.labels[rest], predicted)
        return self._remainder_f1[restart]

    def _best_restart(self) -> Classifier:
        """The thesis lets the restart that does best on the unlabelled texts pick the batch."""
        restarts = range(self._job.schedule.restarts)
        return self._learner.classifier(max(restarts, key=self._score_remainder))
