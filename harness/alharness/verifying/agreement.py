"""Whether a replay agrees with its records."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from alharness.loop.replay import ReplayedRound
from alharness.verifying.tolerances import GAP, OTHER_PICKS, SMALLEST_GROUP, Tolerance, is_biased

_SCALES = {"mcc": 0.5}
"""It runs from -1 to 1."""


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
    tolerance: Tolerance = field(default_factory=Tolerance)
    has_chosen_start: bool = False
    rounds_scored: int = 0
    _gaps: list[_Gap] = field(default_factory=list)
    _overlaps: dict[int, list[float]] = field(default_factory=dict)
    _mismatches: list[str] = field(default_factory=list)

    def add(self, seed: int, replayed: Sequence[ReplayedRound]) -> None:
        chosen = replayed if self.has_chosen_start else replayed[1:]
        self._overlaps[seed] = [round_.overlap for round_ in chosen if round_.overlap is not None]
        if not self.has_chosen_start and replayed[0].overlap != 1:
            self._mismatches.append(f"seed {seed} does not have that seed's starting set")
        if odd := [round_.number for round_ in replayed if not _has_same_rows(round_)]:
            self._mismatches.append(f"seed {seed} trained on other rows in round {odd[0]}")
        for round_ in (round_ for round_ in replayed if round_.here.evaluations):
            self.rounds_scored += 1
            pairs = zip(round_.here.evaluations, round_.recorded.evaluations, strict=True)
            for ours, theirs in pairs:
                if ours.scores == theirs.scores and ours.collapsed != theirs.collapsed:
                    self._mismatches.append(f"seed {seed} misstates whether its model collapsed")
                self._gaps += [
                    _Gap(
                        seed,
                        round_.number,
                        metric,
                        (theirs.scores.get(metric, 0) - score) * _SCALES.get(metric, 1),
                    )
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
        least = min((share for shares in self._overlaps.values() for share in shares), default=1)
        has_other_batch = least < OTHER_PICKS < self.tolerance.overlap
        return not (self.largest_gap > GAP or has_other_batch or self.doubt or any(self.faults()))

    def faults(self) -> Iterator[str]:
        yield from sorted(self._mismatches)[:1]
        yield from islice(self._score_faults(self.tolerance.swing), 1)
        if _mean([gap.size == 0 for gap in self._gaps]) > 0.95:  # The model is the same here.
            yield from islice(self._picks_below(OTHER_PICKS), 1)

    @property
    def doubt(self) -> str | None:
        """What differs this much may come from other hardware, or from a person."""
        if picks := next(self._picks_below(self.tolerance.overlap), None):
            reason = f"{picks}, too few to tell"
        elif score := next(self._score_faults(swing=0), None):
            reason = f"{score}, which a few texts of one class could explain"
        else:
            return None
        if any(self.faults()):
            return None
        return f"{reason}: verify it with the backend and the kind of machine that ran it"

    def _picks_below(self, overlap: float) -> Iterator[str]:
        if self.mean_overlap < overlap:
            yield f"the replay makes only {self.mean_overlap:.0%} of its picks"
        starts = [shares[0] for shares in self._overlaps.values() if self.has_chosen_start]
        if _mean(starts) < overlap:
            yield f"the replay makes only {_mean(starts):.0%} of its starting sets"
        for seed, shares in sorted(self._overlaps.items()):
            if len(shares) >= SMALLEST_GROUP and _mean(shares) < overlap / 2:
                yield f"the replay makes only {_mean(shares):.0%} of the picks of seed {seed}"

    def _score_faults(self, swing: float) -> Iterator[str]:
        """Over the arm, then over each run and each round, and last one by one."""
        gaps = sorted(self._gaps, key=lambda gap: (gap.metric != self.metric, gap))
        for place in ("over the arm", "in seed {0.seed}", "in round {0.round}"):
            groups = defaultdict(list)
            for gap in gaps:
                groups[gap.metric, place.format(gap)].append(gap.size)
            for (metric, where), sizes in groups.items():
                if is_biased(sizes, swing):
                    yield f"{where}, its {metric} is on average {_off(_mean(sizes))}"
        for gap in gaps:
            if abs(gap.size) > self.tolerance.gap + swing:
                where = f"in round {gap.round} of seed {gap.seed}"
                yield f"{where}, its {gap.metric} is {_off(gap.size)}"


def _has_same_rows(round_: ReplayedRound) -> bool:
    here, recorded = round_.here, round_.recorded
    return (here.train_size, here.augmented) == (recorded.train_size, recorded.augmented)


def _off(gap: float) -> str:
    return f"{abs(gap):.3f} {'above' if gap > 0 else 'below'} the replay's"


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else math.nan
