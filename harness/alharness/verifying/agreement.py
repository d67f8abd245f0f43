"""Whether a replay agrees with its records. docs/verifying.md has the measurements behind it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from alharness.records import Arm
from alharness.running.replay import Replayed, ReplayedRound

GAP = 0.015
"""The most that a single score may be off, or any mean of scores."""
NETWORK_GAP = 0.06
"""For a single score of a network, whose training can blow a rounding error up."""
BIAS = 0.002
"""A larger mean gap must be within the noise of the gaps, at the level `CHANCE`."""
CHANCE = 1e-6
OVERLAP = 0.5
"""The least share of the picks that a replay must repeat, on average."""

_SMALLEST_GROUP = 5


class _Gap(NamedTuple):
    seed: int
    round: int
    metric: str
    size: float
    """The recorded score less the replayed one."""


@dataclass
class Agreement:
    """Of all the replayed runs of one arm."""

    metric: str = "f1"
    largest_allowed: float = GAP
    rounds_scored: int = 0
    _gaps: list[_Gap] = field(default_factory=list)
    _overlaps: dict[int, list[float]] = field(default_factory=dict)
    _mismatches: list[str] = field(default_factory=list)

    @classmethod
    def expected_of(cls, arm: Arm, *, is_network: bool) -> Self:
        two_texts = 2 / arm.dataset.test
        return cls(arm.protocol.metrics[0], max(NETWORK_GAP if is_network else GAP, two_texts))

    def add(self, seed: int, replayed: Replayed) -> None:
        first, *later = replayed.rounds
        self._overlaps[seed] = [round_.overlap for round_ in later if round_.overlap is not None]
        if first.overlap != 1:
            self._mismatches.append(f"seed {seed} does not have that seed's starting set")
        if odd := [round_.number for round_ in replayed.rounds if not _has_same_rows(round_)]:
            self._mismatches.append(f"seed {seed} trained on other rows in round {odd[0]}")
        for round_ in (round_ for round_ in replayed.rounds if round_.evaluations):
            self.rounds_scored += 1
            for ours, theirs in zip(round_.evaluations, round_.recorded.evaluations, strict=True):
                if ours.scores == theirs.scores and ours.collapsed != theirs.collapsed:
                    self._mismatches.append(f"seed {seed} misstates whether its model collapsed")
                self._gaps += [
                    _Gap(seed, round_.number, metric, theirs.scores.get(metric, 0) - score)
                    for metric, score in ours.scores.items()
                ]

    @property
    def mean_gap(self) -> float:
        return _mean([gap.size for gap in self._gaps if gap.metric == self.metric])

    @property
    def largest_gap(self) -> float:
        return max((abs(gap.size) for gap in self._gaps), default=math.nan)

    @property
    def mean_overlap(self) -> float:
        return _mean([share for shares in self._overlaps.values() for share in shares])

    @property
    def is_close(self) -> bool:
        """Whether a sample leaves no reason to replay more."""
        shares = (share for shares in self._overlaps.values() for share in shares)
        stands_out = self.largest_gap > GAP or any(share < OVERLAP for share in shares)
        return not (stands_out or any(self.faults()))

    def faults(self) -> Iterator[str]:
        yield from sorted(self._mismatches)[:1]
        yield from islice(self._score_faults(), 1)
        if self._scores_repeat:
            yield from islice(self._other_picks(), 1)

    @property
    def doubt(self) -> str | None:
        """Where the model comes out differently, other picks are no evidence either way."""
        picks = None if self._scores_repeat else next(self._other_picks(), None)
        if picks is None or any(self.faults()):
            return None
        return (
            f"{picks}, and the model trains differently here: verify it on a machine like its own"
        )

    @property
    def _scores_repeat(self) -> bool:
        return _mean([gap.size == 0 for gap in self._gaps]) > 0.9

    def _other_picks(self) -> Iterator[str]:
        if self.mean_overlap < OVERLAP:
            yield f"the replay makes only {self.mean_overlap:.0%} of its picks"
        for seed, shares in sorted(self._overlaps.items()):
            if len(shares) >= _SMALLEST_GROUP and _mean(shares) < OVERLAP:
                yield f"the replay makes only {_mean(shares):.0%} of the picks of seed {seed}"

    def _score_faults(self) -> Iterator[str]:
        """Over the arm, then over each run and each round, and last one by one."""
        gaps = sorted(self._gaps, key=lambda gap: (gap.metric != self.metric, gap))
        for place in ("over the arm", "in seed {0.seed}", "in round {0.round}"):
            groups = defaultdict(list)
            for gap in gaps:
                groups[gap.metric, place.format(gap)].append(gap.size)
            for (metric, where), sizes in groups.items():
                if _is_biased(sizes):
                    yield f"{where}, its {metric} is on average {_off(_mean(sizes))}"
        for gap in gaps:
            if abs(gap.size) > self.largest_allowed:
                where = f"in round {gap.round} of seed {gap.seed}"
                yield f"{where}, its {gap.metric} is {_off(gap.size)}"


def _has_same_rows(round_: ReplayedRound) -> bool:
    recorded = round_.recorded
    return (round_.train_size, round_.augmented) == (recorded.train_size, recorded.augmented)


def _is_biased(gaps: Sequence[float]) -> bool:
    """Rounding errs in both directions, and whoever mends a record in one."""
    if len(gaps) < _SMALLEST_GROUP:
        return False
    error = float(np.std(gaps, ddof=1)) / math.sqrt(len(gaps))
    noise = float(stdtrit(len(gaps) - 1, 1 - CHANCE / 2)) * error
    return abs(_mean(gaps)) > min(max(BIAS, noise), GAP)


def _off(gap: float) -> str:
    return f"{abs(gap):.3f} {'above' if gap > 0 else 'below'} the replay's"


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else math.nan
