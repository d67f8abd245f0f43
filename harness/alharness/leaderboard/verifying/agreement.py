"""Whether a replay agrees with its records."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from alharness.leaderboard.verifying.near_ties import Ruling
from alharness.leaderboard.verifying.replay import ReplayedRound
from alharness.leaderboard.verifying.tolerances import (
    OTHER_PICKS,
    SMALLEST_GROUP,
    VOLATILE_BATCHES,
    Tolerance,
    is_biased,
    off,
    scaled,
)
from alharness.records import Evaluation, Record, Round
from alharness.store.files import ArmRecords


class _Gap(NamedTuple):
    seed: int
    round: int
    metric: str
    size: float
    """The recorded score less the replayed one."""


@dataclass
class Agreement:
    """Collects the differences between one arm's records and their replays, and judges them."""

    metric: str = "f1"
    tolerance: Tolerance = field(default_factory=Tolerance)
    has_chosen_start: bool = False
    _gaps: list[_Gap] = field(default_factory=list)
    _overlaps: dict[int, list[float]] = field(default_factory=dict)
    _scored: dict[tuple[int, int], Round] = field(default_factory=dict)
    """What the replay made of each round that it scored, by seed and round number."""
    _odd_batches: list[tuple[int, int, Ruling]] = field(default_factory=list)
    """The seed and round number of each batch that no near-tie was found to explain."""
    _mismatches: list[str] = field(default_factory=list)

    def add(self, seed: int, replayed: Sequence[ReplayedRound]) -> None:
        """Take in the replayed rounds of one seed."""
        chosen = replayed if self.has_chosen_start else replayed[1:]
        self._overlaps[seed] = [round_.overlap for round_ in chosen if round_.overlap is not None]
        self._odd_batches += [(seed, r.number, r.ruling) for r in chosen if r.ruling != "explained"]
        start = replayed[0]
        if not self.has_chosen_start and (start.overlap, start.ruling) != (1, "explained"):
            self._mismatches.append(f"seed {seed} does not have that seed's starting set")
        if odd := [round_.number for round_ in replayed if not _has_same_rows(round_)]:
            self._mismatches.append(f"seed {seed} trained on other rows in round {odd[0]}")
        scored = [round_ for round_ in replayed if round_.here.evaluations]
        # Their number may depend on the model, but whether there are any decides what it must beat.
        if any(r.here.extra for r in scored) != any(r.recorded.extra for r in scored):
            self._mismatches.append(f"seed {seed} misstates whether its augmenter added examples")
        for round_ in scored:
            self._scored[seed, round_.number] = round_.here
            pairs = zip(round_.here.evaluations, round_.recorded.evaluations, strict=True)
            for ours, theirs in pairs:
                self._compare(seed, round_.number, ours, theirs)

    def _compare(self, seed: int, number: int, ours: Evaluation, theirs: Evaluation) -> None:
        if strange := ours.scores.keys() ^ theirs.scores.keys():
            self._mismatches.append(f"seed {seed} and its replay do not both score {min(strange)}")
            return
        may_differ = self.tolerance.is_network and ours.scores != theirs.scores
        if ours.collapsed != theirs.collapsed and not may_differ:
            self._mismatches.append(f"seed {seed} misstates whether its model collapsed")
        for metric, score in ours.scores.items():
            size = scaled(theirs.scores[metric] - score, metric)
            self._gaps.append(_Gap(seed, number, metric, size))

    def rescored(self, runs: ArmRecords) -> ArmRecords:
        """Return the arm's records with the replay's scores, wherever it made any."""

        def of(record: Record) -> Record:
            seed, numbered = record.run.seed, enumerate(record.rounds)
            rounds = tuple(self._scored.get((seed, number), old) for number, old in numbered)
            return record.model_copy(update={"rounds": rounds})

        return replace(runs, records=list(map(of, runs.records)))

    @property
    def rounds_scored(self) -> int:
        return len(self._scored)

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
        has_gap = self.largest_gap > self.tolerance.sampled_gap
        has_odd_picks = has_other_batch or self._odd_batches
        return not (has_gap or has_odd_picks or self.doubt or any(self.faults()))

    def faults(self) -> Iterator[str]:
        """Yield the differences that other hardware cannot explain."""
        yield from sorted(self._mismatches)[:1]
        yield from islice(self._score_faults(self.tolerance.swing), 1)
        if _mean([gap.size == 0 for gap in self._gaps]) > 0.95:  # The model is the same here.
            yield from islice(self._picks_below(OTHER_PICKS), 1)

    @property
    def doubt(self) -> str | None:
        """A difference that may come from other hardware or from an edit, if there is one."""
        if picks := next(self._picks_below(self.tolerance.overlap), None):
            reason = f"{picks}, too few to tell"
        elif batch := self._unexplained_batch():
            reason = f"{batch}, its picks are not the sampler's, and no near-tie explains that"
        elif score := next(self._score_faults(swing=0), None):
            reason = f"{score}, which a few texts of one class could explain"
        else:
            return None
        if any(self.faults()):
            return None
        return f"{reason}: verify it with the backend and the kind of machine that ran it"

    def _unexplained_batch(self) -> str | None:
        batches = sum(map(len, self._overlaps.values()))
        are_few = len(self._odd_batches) <= math.ceil(VOLATILE_BATCHES * batches)
        for seed, number, ruling in sorted(self._odd_batches):
            if ruling == "unexplained" or not are_few:
                return f"in round {number} of seed {seed}"
        return None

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
        """Yield gaps that are too large: over the arm, by run and round, and one by one."""
        gaps = sorted(self._gaps, key=lambda gap: (gap.metric != self.metric, gap))
        for place in ("over the arm", "in seed {0.seed}", "in round {0.round}"):
            groups = defaultdict(list)
            for gap in gaps:
                groups[gap.metric, place.format(gap)].append(gap.size)
            for (metric, where), sizes in groups.items():
                if is_biased(sizes, swing):
                    yield f"{where}, its {metric} is on average {off(_mean(sizes))}"
        for gap in gaps:
            if abs(gap.size) > self.tolerance.gap + swing:
                where = f"in round {gap.round} of seed {gap.seed}"
                yield f"{where}, its {gap.metric} is {off(gap.size)}"


def _has_same_rows(round_: ReplayedRound) -> bool:
    here, recorded = round_.here, round_.recorded
    counts = ("train_size", "augmented", "abstained")
    is_scored = here.evaluations and recorded.evaluations
    if is_scored and bool(here.assisted) != bool(recorded.assisted):
        return False
    return all(getattr(here, count) == getattr(recorded, count) for count in counts)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else math.nan
