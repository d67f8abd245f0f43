"""Measures what a forger can gain, and still pass `alharness verify --all`.

    python benchmarks/forgery.py --dataset cr

The forger knows the test set, the limits and the verifier's code. To stand in for a network, which
would take hours, `logreg` is given a `device`, and with it a network's limits.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import alharness
from alharness.analysis.statistics import area_under, paired
from alharness.leaderboard.verifying.near_ties import CASCADE, NearTies
from alharness.leaderboard.verifying.tolerances import VOLATILE_BATCHES, Tolerance
from alharness.loop.classifier import TrainingSet
from alharness.loop.ledger import Example
from alharness.loop.scoring import standard_scores
from alharness.loop.simulation import Simulation
from alharness.records import Receipt
from alharness.registry.discovery import Registry
from alharness.store.files import ArmRecords
from alharness.store.folder import Store
from alharness.study.rebuild import Rebuilder
from alharness_plugins.models.logreg import LogReg

TRIES = 100


class Network(LogReg):
    """`logreg`, with a network's limits."""

    device = "cpu"


@alharness.hookimpl
def alharness_models():
    return {"network": Network}


def raised(runs, amount, scatter):
    """Add `amount` to F1, hidden in a checkerboard of gaps that cancel as rounding's would."""
    for record in runs.records:
        forged = record.model_copy(deep=True)
        for number, round_ in enumerate(forged.rounds[:-1]):  # The last has the tightest limits.
            scores = round_.evaluations[0].scores
            is_odd_one_out = record is runs.records[-1] and len(runs.records) % 2
            sign = 0 if is_odd_one_out else (-1) ** (record.run.seed + number)
            scores["f1"] += amount + sign * scatter
        yield forged


class Forger:
    """Plays a run with true scores, but with batches of its own."""

    def __init__(self, rebuilt, record, seeds):
        self.record, self.seeds, self.ties = record, seeds, NearTies(is_network=False)
        self.lost = 0
        """How many of the sampler's picks it has replaced."""
        self.split = rebuilt.splitter.split(record.run.seed)
        self.simulation = Simulation(self.ties.watching(rebuilt.setup), self.split, record.run.seed)

    def play(self, alter):
        rounds = []
        for number in range(len(self.record.rounds)):
            batch = list(self.simulation.choose().picked)
            if number:
                batch = alter(self, batch, number)
            self.simulation.buy(Receipt(picked=tuple(batch)))
            rounds.append(self.simulation.report(is_scored=True))
        return self.record.model_copy(update={"rounds": tuple(rounds)})

    def score(self, batch):
        """The test score after labelling this batch."""
        pool, ledger = self.split.pool, self.simulation.ledger
        new = [Example(pool.texts[i], pool.labels[i]) for i in ledger.pool.positions(batch)]
        model = self.simulation.learner.new_classifier()
        model.train(TrainingSet.of(ledger.examples + new), np.random.default_rng(0))
        predicted = model.predict_proba(self.split.test.texts).argmax(axis=1)
        return standard_scores(self.split.test.labels, predicted)["f1"]

    def peeked(self, batch, count):
        """End the batch with the texts whose gradient does most to lower the test loss."""
        pool, test = self.split.pool, self.split.test
        model, words = self.simulation.learner.classifier(), TfidfVectorizer().fit(pool.texts)
        classes = np.eye(len(self.split.classes))
        errors = [classes[each.labels] - model.predict_proba(each.texts) for each in (pool, test)]
        pull = words.transform(test.texts).T @ (errors[1] - errors[1].mean(axis=0))
        worth = ((words.transform(pool.texts) @ pull) * errors[0]).sum(axis=1)
        kept, free = batch[: len(batch) - count], self.simulation.ledger.unlabelled
        best_first = pool.ids[free[np.argsort(-worth[free])]].tolist()
        return kept + [text for text in best_first if text not in kept][:count]


def peeking(share):
    return lambda forger, batch, _: forger.peeked(batch, int(share * len(batch)))


def using_near_ties(forger, batch, number):
    """Take the best batch that the verifier's own noise gives, early in the run, where it pays.

    The few batches that may be volatile are filled by peeking instead.
    """
    record = forger.record
    may_lose = (1 - Tolerance().overlap) * (len(record.rounds) - 1) * len(batch)
    others = set(map(tuple, islice(forger.ties.latest.other_batches(is_network=False), TRIES)))
    changed = {other: len(set(other) - set(batch)) for other in sorted(others)}
    choices = [batch, *(list(o) for o in changed if forger.lost + changed[o] < may_lose)]
    batches = (len(record.rounds) - 1) * forger.seeds
    is_volatile = max(changed.values()) >= CASCADE * len(batch)
    if is_volatile and number == 1 and record.run.seed < math.ceil(VOLATILE_BATCHES * batches):
        choices.append(forger.peeked(batch, min(max(changed.values()), int(may_lose) - 1)))
    best = max(choices, key=forger.score)
    forger.lost += len(set(best) - set(batch))
    return best


def is_verified(records):
    with tempfile.TemporaryDirectory() as folder:
        for record in records:
            Store(folder).save_record(record)
        command = [sys.executable, "-m", "alharness", "verify", folder, "--all", "--jobs", "1"]
        command += ["--plugin", __file__]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return done.returncode == 0


def report(forgery, honest, records):
    budgets = np.array(honest.arm.protocol.budgets)
    forged = ArmRecords(honest.arm, records, len(records))
    lift = (forged.summary.scores["f1"] - honest.summary.scores["f1"]).mean(axis=2)
    gain = paired(area_under(budgets, lift))
    outcome = "passes" if is_verified(records) else "is caught"
    spread = f"±{gain.high - gain.delta:.4f}"
    print(f"{honest.arm}, {forgery}: AULC {gain.delta:+.4f} {spread}, {outcome}", flush=True)


def forge_scores(runs):
    """Aim just under the limit on AULC, and then just over it."""
    labels = np.arange(runs.arm.dataset.test) % 2
    tolerance = Tolerance.of(is_network=runs.arm.model.name == "network", test_labels=labels)
    budgets = np.array(runs.arm.protocol.budgets)
    [reach] = area_under(budgets, (budgets < budgets[-1])[None].astype(float))
    for share in (0.99, 1.01):
        amount = share * tolerance.aulc / reach
        records = list(raised(runs, amount, scatter=0.99 * tolerance.gap - amount))
        report(f"scores raised to {share:.0%} of the limit", runs, records)


def forge_picks(runs, rebuilt):
    forgeries = {"a fifth of the picks by peeking": peeking(0.2), "near-ties": using_near_ties}
    if runs.arm.model.name == "network":
        forgeries = {"half of the picks by peeking": peeking(0.49)}
    for forgery, alter in forgeries.items():
        forgers = [Forger(rebuilt, record, len(runs.records)) for record in runs.records]
        report(forgery, runs, [forger.play(alter) for forger in forgers])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dataset", default="rotten-tomatoes", help="a named data set")
    parser.add_argument("--protocol", default="compact")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shared = vars(options) | {"plugin": Path(__file__), "out": folder, "baselines": False}
        alharness.bench(sampler=["margin", "badge"], jobs=1, **shared)
        alharness.bench(sampler=["margin", "random"], model="network", jobs=1, **shared)
        rebuilder = Rebuilder(Registry([__file__]), {})
        for runs in Store(folder).versions():
            if runs.arm.sampler.name == "margin":
                forge_scores(runs)
            forge_picks(runs, rebuilder.rebuild(runs.arm))


if __name__ == "__main__":
    main()
