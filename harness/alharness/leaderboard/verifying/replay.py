"""Plays a recorded run again, each round from the recorded history.

A free run would part from the record for good at the first near-tie that rounding flips.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from alharness.data.split import Split
from alharness.leaderboard.verifying.near_ties import NearTies, Ruling
from alharness.loop.simulation import Setup, Simulation
from alharness.records import Checkpoint, Receipt, Record, Round, Run


@dataclass(frozen=True)
class Script:
    """A run's rounds, and after which of them to train again."""

    rounds: tuple[Round, ...]
    retrain: frozenset[int]


@dataclass(frozen=True)
class ReplayedRound:
    """One round as it was recorded, beside the same round as this machine played it."""

    number: int
    recorded: Round
    here: Round
    """What this machine made of the same purchase."""
    overlap: float | None
    """The share of the batch that it chose too, or None where it did not choose."""
    ruling: Ruling = "explained"
    """Whether rounding can explain where the recorded batch differs from its own."""


def replay_run(
    setup: Setup, script: Script, run: Run, split: Split, _: Checkpoint
) -> Iterator[list[ReplayedRound]]:
    """Replay one run in the form that a worker's task has."""
    ties = NearTies(is_network=is_network(setup))
    yield list(replay(Simulation(ties.watching(setup), split, run.seed), script, ties))


def is_network(setup: Setup) -> bool:
    """Tell whether the model is a neural network, which is one that names a device."""
    return hasattr(setup.plugins["model"].build(), "device")


def replay(
    simulation: Simulation, script: Script, ties: NearTies | None = None
) -> Iterator[ReplayedRound]:
    """Buy what the record bought. After each round that the script names, train, score and pick.

    Given the `ties` that watch the simulation, it rules on each batch until one is unexplained.
    That one settles the case, and a search that finds nothing is slow.
    """
    for number, recorded in enumerate(script.rounds[: max(script.retrain) + 2]):
        overlap: float | None = None
        ruling: Ruling = "explained"
        if number == 0 or number - 1 in script.retrain:
            mine = simulation.choose()
            overlap = _overlap(mine, recorded)
            if ties:
                ruling = _ruling(mine, recorded, ties, simulation.split)
            if ruling == "unexplained":
                ties = None
        simulation.buy(recorded)
        here = simulation.report(is_scored=number in script.retrain and bool(recorded.evaluations))
        yield ReplayedRound(number, recorded, here, overlap, ruling)


def _ruling(mine: Receipt | str, recorded: Receipt, ties: NearTies, split: Split) -> Ruling:
    def order(receipt: Receipt) -> object:
        return len(receipt.picked), receipt.generated, receipt.assumed

    if isinstance(mine, Receipt) and order(mine) == order(recorded):
        return ties.rule_on(mine.picked, recorded.picked)
    # The policy ordered something else. One that can have examples written may ask a network which.
    return "explained" if ties.is_network and split.generated is not None else "unexplained"


def _overlap(mine: Receipt | str, recorded: Receipt) -> float:
    if isinstance(mine, str):  # Here the run would have ended.
        return 0
    ours, theirs = (
        {(key, id_) for key in Receipt.model_fields for id_ in getattr(receipt, key)}
        for receipt in (mine, recorded)
    )
    return 1 if ours == theirs else len(ours & theirs) / max(len(ours), len(theirs))


def everything(records: Sequence[Record]) -> dict[int, Script]:
    """Return a script for each seed that replays every round."""
    return {r.run.seed: Script(r.rounds, frozenset(range(len(r.rounds)))) for r in records}


def sample(records: Sequence[Record], rng: np.random.Generator) -> dict[int, Script]:
    """Deals the scored rounds out to the runs, so that every run and every round has a turn.

    It costs about as much as one run, and shows a raised seed as surely as a raised budget.
    """
    scored = [[n for n, r in enumerate(record.rounds) if r.evaluations] for record in records]
    places = rng.permutation(max(map(len, scored)))
    deals = zip(cycle(rng.permutation(len(records))), cycle(places))
    chosen: list[set[int]] = [set() for _ in records]
    for run, place in islice(deals, max(len(records), len(places))):
        chosen[run].add(scored[run][place % len(scored[run])])
    return {
        record.run.seed: Script(record.rounds, frozenset(numbers))
        for record, numbers in zip(records, chosen, strict=True)
    }
