"""One run: a learner whose purchases are answered from the data set."""

from dataclasses import dataclass, replace

import numpy as np

from alharness.api import Generate, Integers, Label
from alharness.data.split import Split
from alharness.errors import ContractError
from alharness.loop.examiner import Examiner, Scoring
from alharness.loop.learner import Learner, Strategy
from alharness.loop.ledger import Ledger, Pool
from alharness.loop.randomness import Stream, random_stream
from alharness.loop.spender import Spender
from alharness.loop.spending import Spending
from alharness.records import Checkpoint, Ending, Receipt, Role, Round
from alharness.registry.choice import Choice
from alharness.registry.fingerprint import fingerprint


@dataclass(frozen=True)
class Setup:
    """What it takes to make any run of one arm, given a seed and its split."""

    strategy: Strategy
    policy: Choice
    spending: Spending
    scoring: Scoring
    is_ceiling: bool = False
    """Then its one round buys the whole pool, and its receipt lists nothing."""

    def as_ceiling(self, pool: int) -> "Setup":
        return replace(self, spending=self.spending.for_whole_pool(pool), is_ceiling=True)

    @property
    def choices(self) -> dict[Role, Choice]:
        strategy = self.strategy
        first: dict[Role, Choice] = {"first": strategy.first} if strategy.first else {}
        return first | {
            "model": strategy.model,
            "sampler": strategy.sampler,
            "augmenter": strategy.augmenter,
            "policy": self.policy,
        }

    @property
    def own_files(self) -> dict[str, frozenset[str]]:
        """Where the code of each role lies, and that of the metrics, if under development."""
        roles = {str(role): choice.identity.own_files for role, choice in self.choices.items()}
        return roles | {"metric": self.scoring.own_files}


class Simulation:
    def __init__(
        self, setup: Setup, split: Split, seed: int, checkpoint: Checkpoint | None = None
    ) -> None:
        self.split = split
        self._setup = setup
        self._seed = seed
        self._keeps_state = False
        self._begin()
        if checkpoint and checkpoint.rounds and not self._resume(checkpoint):
            self._begin()

    def step(self) -> None:
        """Play the next round: buy what the policy orders, augment it and, when due, score."""
        receipt, spending = self.choose(), self._setup.spending
        if not isinstance(receipt, Receipt):
            self._end(receipt)
            return
        spent_before = self.ledger.spent
        self.buy(receipt)
        price = spending.price(generated=bool(receipt.generated))
        self.rounds.append(self.report(spending.is_scored(spent_before, self.ledger.spent, price)))
        if self.ledger.spent >= spending.budgets[-1]:
            self._end("budget")

    def choose(self) -> Receipt | Ending:
        """What the policy orders and the sampler picks, or else what has run out."""
        if self._setup.is_ceiling:
            return Receipt()
        with self.learner.stopwatch.timing("select"):
            order = self._spender.next_order()
        price, stock, name = self._supply(order)
        wanted = self._setup.spending.affordable(order.n, price, self.ledger.spent)
        if not (n := min(wanted, stock)):
            return name if wanted else "budget"
        if isinstance(order, Generate):
            return self._draw_written(n, order.negatives)
        guide = self._examiner.best_restart if self._setup.scoring.picks_by_remainder else None
        positions = self.learner.propose(n, sampler=order.sampler, guide=guide)
        return Receipt(picked=tuple(self.split.pool.ids[positions].tolist()))

    def buy(self, receipt: Receipt) -> None:
        """Answer from the data set. The receipt may be this run's choice, or a recorded round."""
        pool, written = self.split.pool, self.split.generated
        if self._setup.is_ceiling:  # In a random order, since a file may be sorted by class.
            receipt = Receipt(picked=tuple(pool.ids[self.learner.draw(len(pool))].tolist()))
        positions = self.ledger.pool.positions(receipt.picked or receipt.assumed)
        texts, labels = [pool.texts[i] for i in positions.tolist()], pool.labels[positions]
        if not receipt.picked:
            assert written is not None
            texts = [*(written.texts[id_] for id_ in receipt.generated), *texts]
            labels = np.append(written.labels[list(receipt.generated)], np.zeros_like(labels))
        price = self._setup.spending.price(generated=not receipt.picked)
        self.learner.accept(
            receipt, texts, labels, len(receipt.picked or receipt.generated) * price
        )

    def report(self, is_scored: bool) -> Round:
        """The latest purchase, as a record holds it."""
        ledger, learner = self.ledger, self.learner
        receipt = Receipt() if self._setup.is_ceiling else ledger.receipts[-1]
        size = len(ledger.purchases[-1].labels)
        return Round(
            **{key: getattr(receipt, key) for key in Receipt.model_fields},
            labels=len(ledger.labelled),
            cost=ledger.spent,
            train_size=sum(1 + len(example.variants) for example in learner.training_set),
            augmented=sum(bool(example.variants) for example in ledger.examples[-size:]),
            evaluations=self._examiner.evaluate() if is_scored else (),
            extra=len(learner.extra.texts) if is_scored else 0,
            seconds=learner.stopwatch.lap(),
        )

    def checkpoint(self) -> Checkpoint:
        self._keeps_state = self._keeps_state or self._state() != self._fresh_state
        return Checkpoint(rounds=tuple(self.rounds), keeps_state=self._keeps_state)

    def model_says(self, attribute: str) -> str | None:
        """Such as the `device` that it trained on."""
        said = getattr(self.learner.classifier().model, attribute, None)
        return None if said is None else str(said)

    def _begin(self) -> None:
        setup, split, seed = self._setup, self.split, self._seed
        self.rounds: list[Round] = []
        self.ending: Ending | None = None
        self.ledger = Ledger(Pool(split.pool.ids, split.pool.texts, split.classes))
        # Neither may refer to this object, through which a plugin could reach the split.
        spender = Spender(
            setup.policy, setup.spending, self.ledger, seed, lambda: learner.new_classifier()
        )
        learner: Learner = Learner(setup.strategy, self.ledger, seed, spender.training_set)
        self.learner, self._spender = learner, spender
        self._examiner = Examiner(learner, split, setup.scoring)
        self._fresh_state = self._state()

    def _state(self) -> str:
        """Of the plugins that resuming does not call again."""
        plugins = (self.learner.sampler, self.learner.expander, self._spender.policy)
        return fingerprint(
            [object.__getstate__(plugin) for plugin in plugins if plugin is not None]
        )

    def _resume(self, checkpoint: Checkpoint) -> bool:
        """Take up the finished rounds, unless a plugin has state that only replaying them gives."""
        if checkpoint.keeps_state:
            return False
        last_scored = next((r for r in reversed(checkpoint.rounds) if r.evaluations), None)
        for round_ in checkpoint.rounds:
            self.buy(round_)
            # A model that carries something from fit to fit scores differently now. So may any
            # model on a GPU, where replaying would not bring the old scores back either.
            differs = round_ is last_scored and self._examiner.evaluate() != round_.evaluations
            if differs and self.model_says("device") != "gpu":
                return False
        self.rounds = list(checkpoint.rounds)
        self.learner.stopwatch.lap()
        return True

    def _supply(self, order: Label | Generate) -> tuple[float, int, Ending]:
        """The price of what is ordered, how many are left, and where they come from."""
        spending, written = self._setup.spending, self.split.generated
        if isinstance(order, Label):
            return spending.label_price, len(self.ledger.unlabelled), "pool"
        if spending.generate_price is None or written is None:
            raise ContractError(
                f"The {self._setup.policy} orders generated examples, but this run has none: "
                "it needs --generated and a protocol with a price for them."
            )
        used = sum(len(receipt.generated) for receipt in self.ledger.receipts)
        return spending.generate_price, len(written) - used, "generated"

    def _draw_written(self, n: int, negatives: int) -> Receipt:
        def draw(stream: Stream, ids: Integers, taken: list[int], size: int) -> tuple[int, ...]:
            shuffled = random_stream(self._seed, stream).permutation(ids)
            return tuple(shuffled[~np.isin(shuffled, taken)][:size].tolist())

        assert self.split.generated is not None
        written = [id_ for each in self.ledger.receipts for id_ in each.generated]
        in_use = [id_ for each in self.ledger.receipts for id_ in each.picked + each.assumed]
        return Receipt(
            generated=draw(Stream.GENERATED, self.split.generated.ids, written, n),
            assumed=draw(Stream.ASSUMED, self.split.pool.ids, in_use, n * negatives),
        )

    def _end(self, ending: Ending) -> None:
        if not self.rounds:
            raise ContractError(
                f"The budget does not pay for the {self._setup.policy}'s first order."
            )
        if not (last := self.rounds[-1]).evaluations:
            self.rounds[-1] = self.report(is_scored=True).model_copy(
                update={"seconds": last.seconds}
            )
        self.ending = ending
