"""Plays a recorded run again, each round from the recorded history.

A free run would part from the record for good at the first near-tie that rounding flips.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from alharness.data.split import Split
from alharness.loop.simulation import Setup, Simulation
from alharness.records import Checkpoint, Receipt, Round, Run


@dataclass(frozen=True)
class Script:
    """A run's rounds, and after which of them to train again."""

    rounds: tuple[Round, ...]
    retrain: frozenset[int]


@dataclass(frozen=True)
class ReplayedRound:
    number: int
    recorded: Round
    here: Round
    """What this machine made of the same purchase."""
    overlap: float | None
    """The share of the batch that it chose too, or None where it did not choose."""


def replay_run(
    setup: Setup, script: Script, run: Run, split: Split, _: Checkpoint
) -> Iterator[list[ReplayedRound]]:
    """As a worker's task."""
    yield list(replay(Simulation(setup, split, run.seed), script))


def replay(simulation: Simulation, script: Script) -> Iterator[ReplayedRound]:
    """Each model that is trained again is scored, and then chooses the next batch."""
    for number, recorded in enumerate(script.rounds[: max(script.retrain) + 2]):
        chooses = number == 0 or number - 1 in script.retrain
        overlap = _overlap(simulation.choose(), recorded) if chooses else None
        simulation.buy(recorded)
        here = simulation.report(is_scored=number in script.retrain and bool(recorded.evaluations))
        yield ReplayedRound(number, recorded, here, overlap)


def _overlap(mine: Receipt | str, recorded: Receipt) -> float:
    if isinstance(mine, str):  # Here the run would have ended.
        return 0
    ours, theirs = (
        {(key, id_) for key in Receipt.model_fields for id_ in getattr(receipt, key)}
        for receipt in (mine, recorded)
    )
    return 1 if ours == theirs else len(ours & theirs) / max(len(ours), len(theirs))
