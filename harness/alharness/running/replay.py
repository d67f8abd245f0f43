"""Plays a recorded run again, each round from the recorded history.

A free run would part from the record for good at the first near-tie that rounding flips.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from alharness.records import Evaluation, Round
from alharness.running.simulation import Batch, Simulation


@dataclass(frozen=True)
class Script:
    """A run's rounds, and after which of them to train again."""

    rounds: tuple[Round, ...]
    retrain: frozenset[int]


@dataclass(frozen=True)
class ReplayedRound:
    """What this machine made of a round."""

    number: int
    recorded: Round
    train_size: int
    augmented: int
    overlap: float | None
    """The share of the batch that it chose too, or None where it did not choose."""
    evaluations: tuple[Evaluation, ...]


@dataclass(frozen=True)
class Replayed:
    rounds: tuple[ReplayedRound, ...]


class Replay(Simulation):
    def follow(self, script: Script) -> Replayed:
        """Each model that is trained again is scored, and then chooses the next batch."""
        return Replayed(tuple(self._follow(script)))

    def _follow(self, script: Script) -> Iterator[ReplayedRound]:
        for number, recorded in enumerate(script.rounds[: max(script.retrain) + 2]):
            batch = Batch.of(recorded)
            chooses = number == 0 or number - 1 in script.retrain
            overlap = _overlap(self._next_batch(), batch) if chooses else None
            augmented = sum(bool(example.variants) for example in self._take_in(batch))
            self.rounds.append(recorded)
            scores = number in script.retrain and recorded.evaluations
            evaluations = self._examiner.evaluate() if scores else ()
            yield ReplayedRound(number, recorded, self._train_size, augmented, overlap, evaluations)


def _overlap(mine: Batch | str, recorded: Batch) -> float:
    if isinstance(mine, str):  # Here the run would have ended.
        return 0
    ours, theirs = (
        {(kind, id_) for kind, ids in vars(batch).items() for id_ in ids}
        for batch in (mine, recorded)
    )
    return len(ours & theirs) / max(len(ours), len(theirs))
