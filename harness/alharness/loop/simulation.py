"""One run: round after round, a learner buys labels, which a labeller has already given."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from alharness.api import NO_ANSWER, Generate, Integers, Label
from alharness.data.split import Part, Split
from alharness.errors import ContractError
from alharness.loop.answering import Answers, KnownAnswers, answers_for
from alharness.loop.learner import Learner, Plugins
from alharness.loop.ledger import Ledger, Pool
from alharness.loop.policy import Ceiling, CheckedPolicy, WholePool
from alharness.loop.randomness import Stream, random_stream
from alharness.loop.scoring import Scorer, Scoring
from alharness.loop.spending import Spending
from alharness.records import AssistantScores, Checkpoint, Ending, Receipt, Round
from alharness.registry.fingerprint import fingerprint
from alharness.roles import LABELLERS, Role


@dataclass(frozen=True)
class Setup:
    """Everything that is needed to make a run of one arm, apart from a seed and its split."""

    plugins: Plugins
    spending: Spending
    scoring: Scoring
    is_placebo: bool = False
    """Whether the augmenter's placebo stands in for it."""
    known_answers: Mapping[Role, KnownAnswers] = field(default_factory=dict)
    """For the labeller and the assistant, the columns that they read or their stored answers."""

    def as_ceiling(self, pool_size: int) -> "Setup":
        """The same arm with the ceiling as its policy, and with a budget for the whole pool."""
        policy = replace(self.plugins["policy"], build=Ceiling)
        spending = self.spending.for_whole_pool(pool_size)
        return replace(self, plugins={**self.plugins, "policy": policy}, spending=spending)

    @property
    def own_files(self) -> dict[str, frozenset[str]]:
        """By role, and for the metrics, the source files of plugins that are under development."""
        roles = {str(role): choice.identity.own_files for role, choice in self.plugins.items()}
        return roles | {"metric": self.scoring.own_files}


class Simulation:
    """Holds the pool's labels and the test set, which the learner and its plugins never see."""

    def __init__(
        self, setup: Setup, split: Split, seed: int, checkpoint: Checkpoint | None = None
    ) -> None:
        self.split = split
        self._setup = setup
        self._seed = seed
        self._keeps_state = False
        self.answers = {r: self._ask(r, split.pool) for r in LABELLERS if r in setup.plugins}
        """The answers of the labeller and of the assistant for the pool, if the arm has them."""
        labeller = self.answers.get("labeller")
        self._labels_for_picks = labeller.labels if labeller else split.pool.labels
        self._begin()
        if checkpoint and checkpoint.rounds and not self._resume(checkpoint):
            self._begin()

    def step(self) -> None:
        """Play one round: choose a batch, buy its labels and, if a score is due, train and test."""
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
        """Ask the policy what to buy, and the sampler which texts. Or else say what has run out."""
        with self.learner.stopwatch.timing("select"):
            order = self._policy.next_order()
        if isinstance(order, WholePool):
            return Receipt()
        price, stock, ending_if_empty = self._supply(order)
        affordable = self._setup.spending.affordable(order.n, price, self.ledger.spent)
        if not affordable:
            return "budget"
        if not stock:
            return ending_if_empty
        if isinstance(order, Generate):
            return self._draw_generated(min(affordable, stock), order.negatives)
        model_for_sampler = (
            self._scorer.best_restart if self._setup.scoring.sampler_gets_best_restart else None
        )
        positions = self.learner.propose(
            min(affordable, stock), sampler=order.sampler, model_for_sampler=model_for_sampler
        )
        return Receipt(picked=tuple(self.split.pool.ids[positions].tolist()))

    def buy(self, receipt: Receipt) -> None:
        """Hand the learner the labels of a batch, which this run or a recorded one has chosen."""
        pool = self.ledger.pool
        if receipt.generated:
            self._buy_generated(receipt)
        elif receipt.picked:
            self._buy_labels(pool.positions(receipt.picked))
        else:  # The whole pool, in a random order, since a file may be sorted by class.
            self._buy_labels(self.learner.draw(len(pool.ids)))
        self._receipts.append(receipt)

    def report(self, is_scored: bool) -> Round:
        """Describe the latest round for the record. Scoring it is what has the model trained."""
        ledger, learner, receipt = self.ledger, self.learner, self._receipts[-1]
        newest = ledger.examples[len(ledger.examples) - len(ledger.purchases[-1].labels) :]
        return Round(
            **{key: getattr(receipt, key) for key in Receipt.model_fields},
            labels=len(ledger.pool.ids) - len(ledger.unlabelled),
            cost=ledger.spent,
            train_size=sum(1 + len(example.variants) for example in learner.training_examples),
            augmented=sum(bool(example.variants) for example in newest),
            evaluations=self._scorer.evaluate() if is_scored else (),
            extra=len(learner.extra.texts) if is_scored else 0,
            abstained=self._abstained,
            assisted=learner.assisted if is_scored else 0,
            seconds=learner.stopwatch.lap(),
        )

    def score_assistant(self) -> AssistantScores | None:
        """Test the assistant's own answers, and add up what those for the pool cost."""
        if "assistant" not in self.answers:
            return None
        cost = float(self.answers["assistant"].costs.sum())
        scores = self._scorer.score_answers(self._ask("assistant", self.split.test).labels)
        return AssistantScores(scores=scores, cost=None if np.isnan(cost) else round(cost, 6))

    @property
    def answer_digests(self) -> dict[str, str]:
        """By role, a hash of the answers for the pool, which a record keeps."""
        return {role: answers.digest for role, answers in self.answers.items()}

    def checkpoint(self) -> Checkpoint:
        """The finished rounds, from which another process can take the run up."""
        self._keeps_state = self._keeps_state or self._plugins_state() != self._fresh_state
        return Checkpoint(rounds=tuple(self.rounds), keeps_state=self._keeps_state)

    def model_says(self, attribute: str) -> str | None:
        """An optional attribute of the trained model, such as the `device` that it trained on."""
        said = getattr(self.learner.classifier().model, attribute, None)
        return None if said is None else str(said)

    def _begin(self) -> None:
        setup, split, seed = self._setup, self.split, self._seed
        self.rounds: list[Round] = []
        self.ending: Ending | None = None
        self._receipts: list[Receipt] = []
        self._abstained = 0
        """The number of abstentions in the latest round."""
        assistant = self.answers.get("assistant")
        suggestions = assistant.labels if assistant else None
        self.ledger = Ledger(Pool(split.pool.ids, split.pool.texts, split.classes, suggestions))
        # Neither the learner nor the policy may refer to this object, or a plugin could reach
        # the split through them.
        self.learner = Learner(setup.plugins, self.ledger, seed, is_placebo=setup.is_placebo)
        self._policy = CheckedPolicy(setup.plugins["policy"], setup.spending, self.learner, seed)
        self.learner.choose_examples = self._policy.training_examples
        self._scorer = Scorer(self.learner, split, setup.scoring)
        self._fresh_state = self._plugins_state()

    def _ask(self, role: Role, part: Part) -> Answers:
        labeller, known = self._setup.plugins[role], self._setup.known_answers[role]
        return answers_for(part, self.split.classes, labeller, known, role, self._seed)

    def _buy_labels(self, positions: Integers) -> None:
        cost = len(positions) * self._setup.spending.label_price
        labels = self._labels_for_picks[positions]
        self._abstained = int(np.sum(labels == NO_ANSWER))
        self.learner.accept_picks(positions, labels, cost)

    def _buy_generated(self, receipt: Receipt) -> None:
        """Generated examples come with texts of the pool that are assumed to be negatives."""
        pool, generated = self.ledger.pool, self.split.generated
        assert generated is not None
        texts = [generated.texts[id_] for id_ in receipt.generated]
        texts += pool.texts_at(pool.positions(receipt.assumed))
        labels = np.append(generated.labels[list(receipt.generated)], [0] * len(receipt.assumed))
        cost = len(receipt.generated) * self._setup.spending.price(generated=True)
        self._abstained = 0
        self.learner.accept_generated(texts, labels.astype(int), cost)

    def _supply(self, order: Label | Generate) -> tuple[float, int, Ending]:
        """The price of what is ordered, how many are left, and the ending for when none is."""
        spending, generated = self._setup.spending, self.split.generated
        if isinstance(order, Label):
            return spending.label_price, len(self.ledger.unlabelled), "pool"
        if spending.generate_price is None or generated is None:
            raise ContractError(
                f"The {self._setup.plugins['policy']} orders generated examples, but this run has "
                "none: it needs --generated and a protocol with a price for them."
            )
        used = sum(len(receipt.generated) for receipt in self._receipts)
        return spending.generate_price, len(generated) - used, "generated"

    def _draw_generated(self, n: int, negatives: int) -> Receipt:
        def draw(stream: Stream, ids: Integers, taken: list[int], size: int) -> tuple[int, ...]:
            shuffled = random_stream(self._seed, stream).permutation(ids)
            return tuple(shuffled[~np.isin(shuffled, taken)][:size].tolist())

        assert self.split.generated is not None
        bought = [id_ for each in self._receipts for id_ in each.generated]
        in_use = [id_ for each in self._receipts for id_ in each.picked + each.assumed]
        return Receipt(
            generated=draw(Stream.GENERATED, self.split.generated.ids, bought, n),
            assumed=draw(Stream.ASSUMED, self.split.pool.ids, in_use, n * negatives),
        )

    def _end(self, ending: Ending) -> None:
        """End the run, and score its last round if that has no score yet."""
        if not self.rounds:
            policy = self._setup.plugins["policy"]
            raise ContractError(f"The budget does not pay for the {policy}'s first order.")
        if not (last := self.rounds[-1]).evaluations:
            scored = self.report(is_scored=True)
            self.rounds[-1] = scored.model_copy(update={"seconds": last.seconds})
        self.ending = ending

    def _resume(self, checkpoint: Checkpoint) -> bool:
        """Buy the finished rounds again, and say whether that restores the run.

        It does not if a plugin keeps state, which only playing every round would bring back.
        """
        if checkpoint.keeps_state:
            return False
        last_scored = next((r for r in reversed(checkpoint.rounds) if r.evaluations), None)
        for round_ in checkpoint.rounds:
            self.buy(round_)
            # Score the last scored round again. A mismatch means that the model keeps state from
            # fit to fit, except on a GPU, where scores vary anyway.
            differs = round_ is last_scored and self._scorer.evaluate() != round_.evaluations
            if differs and self.model_says("device") != "gpu":
                return False
        self.rounds = list(checkpoint.rounds)
        self.learner.stopwatch.lap()
        return True

    def _plugins_state(self) -> str:
        """A fingerprint of the state of the plugins whose calls resuming skips."""
        plugins = (self.learner.sampler, self.learner.expander, self._policy.plugin)
        return fingerprint([object.__getstate__(each) for each in plugins if each is not None])
