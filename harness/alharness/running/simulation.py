"""One run: a learner whose purchases are answered from the data set."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alharness.api import Generate, Integers, Label
from alharness.data.split import Split
from alharness.errors import ContractError
from alharness.records import Checkpoint, Ending, Round, Run
from alharness.registry.choice import Choice
from alharness.registry.fingerprint import fingerprint
from alharness.running.classifier import Example
from alharness.running.learner import Learner, Strategy, Stream, random_stream
from alharness.running.ledger import Ledger
from alharness.running.schedule import Schedule
from alharness.running.scoring import Examiner


@dataclass(frozen=True)
class Job:
    """A run, and what it takes to carry it out on a split."""

    run: Run
    strategy: Strategy
    policy: Choice
    schedule: Schedule


@dataclass(frozen=True)
class Batch:
    """The ids of what a round brings in."""

    picked: tuple[int, ...] = ()
    generated: tuple[int, ...] = ()
    assumed: tuple[int, ...] = ()

    @classmethod
    def of(cls, round_: Round) -> Self:
        return cls(round_.picked, round_.generated, round_.assumed)


class Simulation:
    def __init__(self, job: Job, split: Split, checkpoint: Checkpoint | None = None) -> None:
        self._job = job
        self._split = split
        self._keeps_state = False
        self._begin()
        if checkpoint and checkpoint.rounds and not self._resume(checkpoint):
            self._begin()

    def step(self) -> None:
        """Play the next round: buy what the policy orders, augment it and, when due, score."""
        learner, ledger, schedule = self._learner, self._ledger, self._job.schedule
        batch = self._next_batch()
        if not isinstance(batch, Batch):
            self._end(batch)
            return
        spent_before = ledger.spent
        examples = self._take_in(batch)
        price = schedule.price(generated=not batch.picked)
        is_scored = schedule.is_scored(spent_before, ledger.spent, price)
        evaluations = self._examiner.evaluate() if is_scored else ()
        self.rounds.append(
            Round(
                **vars(batch),
                labels=len(learner.labelled),
                cost=ledger.spent,
                train_size=self._train_size,
                augmented=sum(bool(example.variants) for example in examples),
                evaluations=evaluations,
                seconds=learner.stopwatch.lap(),
            )
        )
        if ledger.spent >= schedule.budgets[-1]:
            self._end("budget")

    def checkpoint(self) -> Checkpoint:
        self._keeps_state = self._keeps_state or self._state() != self._fresh_state
        return Checkpoint(rounds=tuple(self.rounds), keeps_state=self._keeps_state)

    @property
    def device(self) -> str | None:
        """Where the model says that it trained."""
        return getattr(self._learner.classifier().model, "device", None)

    @property
    def _train_size(self) -> int:
        return sum(1 + len(example.variants) for example in self._learner.training_set)

    def _begin(self) -> None:
        job, pool = self._job, self._split.pool
        self.rounds: list[Round] = []
        self.ending: Ending | None = None
        self._learner = Learner(
            job.strategy, pool.ids, pool.texts, self._split.n_classes, job.run.seed
        )
        self._ledger = Ledger(job.policy, job.schedule, self._learner, job.run.seed)
        self._examiner = Examiner(self._learner, self._split, job.schedule)
        self._fresh_state = self._state()

    def _state(self) -> str:
        plugins = (self._learner.sampler, self._ledger.policy)
        return fingerprint([object.__getstate__(plugin) for plugin in plugins])

    def _resume(self, checkpoint: Checkpoint) -> bool:
        """Take up the finished rounds, unless a plugin has state that only replaying them gives."""
        if checkpoint.keeps_state:
            return False
        last_scored = next((r for r in reversed(checkpoint.rounds) if r.evaluations), None)
        for round_ in checkpoint.rounds:
            self._take_in(Batch.of(round_))
            # A model that carries something from fit to fit scores differently now. So may any
            # model on a GPU, where replaying would not bring the old scores back either.
            differs = round_ is last_scored and self._examiner.evaluate() != round_.evaluations
            if differs and self.device != "gpu":
                return False
        self.rounds = list(checkpoint.rounds)
        self._learner.stopwatch.lap()
        return True

    def _next_batch(self) -> Batch | Ending:
        """What the policy orders and the sampler chooses, or else what has run out."""
        order = self._ledger.next_order()
        price, stock, name = self._supply(order)
        wanted = self._job.schedule.affordable(order.n, price, self._ledger.spent)
        if not min(wanted, stock):
            return name if wanted else "budget"
        return self._choose(order, min(wanted, stock))

    def _supply(self, order: Label | Generate) -> tuple[float, int, Ending]:
        """The price of what is ordered, how many are left, and where they come from."""
        schedule, written = self._job.schedule, self._split.generated
        if isinstance(order, Label):
            return schedule.label_price, len(self._learner.unlabelled), "pool"
        if schedule.generate_price is None or written is None:
            raise ContractError(
                f"The {self._job.policy} orders generated examples, but this run has none: "
                "it needs --generated and a protocol with a price for them."
            )
        used = sum(len(round_.generated) for round_ in self.rounds)
        return schedule.generate_price, len(written) - used, "generated"

    def _choose(self, order: Label | Generate, n: int) -> Batch:
        pool, learner, seed = self._split.pool, self._learner, self._job.run.seed
        if isinstance(order, Label):
            guide = self._examiner.best_restart if self._examiner.picks_by_remainder else None
            positions = learner.propose(n, sampler=order.sampler, guide=guide)
            return Batch(picked=tuple(pool.ids[positions].tolist()))

        def draw(
            stream: Stream, everything: Integers, taken: list[int], size: int
        ) -> tuple[int, ...]:
            shuffled = random_stream(seed, stream).permutation(everything)
            return tuple(shuffled[~np.isin(shuffled, taken)][:size].tolist())

        assert self._split.generated is not None
        written = [id_ for round_ in self.rounds for id_ in round_.generated]
        in_use = [id_ for round_ in self.rounds for id_ in round_.picked + round_.assumed]
        return Batch(
            generated=draw(Stream.GENERATED, self._split.generated.ids, written, n),
            assumed=draw(Stream.ASSUMED, pool.ids, in_use, n * order.negatives),
        )

    def _take_in(self, batch: Batch) -> list[Example]:
        pool, written, schedule = self._split.pool, self._split.generated, self._job.schedule
        if batch.picked:
            positions = np.searchsorted(pool.ids, batch.picked)
            examples = self._learner.accept(positions, pool.labels[positions])
            self._ledger.enter(examples, len(examples) * schedule.label_price, generated=False)
            return examples
        assert written is not None
        texts = [written.texts[id_] for id_ in batch.generated]
        texts += [pool.texts[position] for position in np.searchsorted(pool.ids, batch.assumed)]
        labels = np.zeros(len(texts), int)
        labels[: len(batch.generated)] = written.labels[list(batch.generated)]
        examples = self._learner.accept_texts(texts, labels)
        cost = len(batch.generated) * schedule.price(generated=True)
        self._ledger.enter(examples, cost, generated=True)
        return examples

    def _end(self, ending: Ending) -> None:
        if not self.rounds:
            raise ContractError(
                f"The budget does not pay for the {self._job.policy}'s first order."
            )
        if not self.rounds[-1].evaluations:
            scored = {"evaluations": self._examiner.evaluate()}
            self.rounds[-1] = self.rounds[-1].model_copy(update=scored)
        self.ending = ending
