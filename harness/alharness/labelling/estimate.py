"""Estimates from the checks how often the model is right on the texts that have no label."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from alharness.api import Integers
from alharness.labelling.intervals import Share
from alharness.labelling.session import SMALL_SHARE, Snapshot
from alharness.notices import counted, listed

FEWEST_CHECKS = 10
FEWEST_FOR_A_CLASS = 5
_MOST_NAMED = 5

Mask = NDArray[np.bool_]


class Estimate:
    """The model's accuracy, precision and recall on the unlabelled texts, with their intervals."""

    def __init__(self, snapshot: Snapshot, predicted: Integers) -> None:
        """`predicted` has the model's class for each text of `snapshot.examined`, in order."""
        self._checks = checks = snapshot.checks
        self._left = snapshot.left
        self._predicted = predicted
        self._unanswered = len(checks.open) + len(snapshot.awaited)
        labels = [*checks.answered.values(), *checks.spare.values(), *[-1] * self._unanswered]
        self._truth = np.array(labels)
        groups = np.repeat(np.eye(4, dtype=bool), list(map(len, snapshot.examined)), axis=1)
        self._is_answered, self._is_spare, self._is_open, self._is_awaited = groups
        self._unsampled = snapshot.left - self._unanswered
        """How many texts the sample speaks for."""
        self._scale = self._unsampled / max(len(checks.answered) + len(checks.open), 1)

    @property
    def accuracy(self) -> Share | None:
        everywhere = np.ones_like(self._is_open)
        return self._share(everywhere, everywhere, everywhere, FEWEST_CHECKS)

    def precision(self, label: int) -> Share | None:
        said = self._predicted == label
        return self._share(said, said, said, FEWEST_FOR_A_CLASS)

    def recall(self, label: int) -> Share | None:
        said = self._predicted == label
        return self._share(self._truth == label, said, ~said, FEWEST_FOR_A_CLASS)

    def lines(self, classes: Sequence[str]) -> Iterator[str]:
        checks, left = self._checks, counted(self._left, "text")
        if not checks.are_representative:
            yield (
                f"The model's accuracy on the {left} left is not known: the file has gained texts "
                "that the checks were not drawn from. Answer more, and new checks will cover them."
            )
        elif (accuracy := self.accuracy) is None:
            yield (
                f"The model's accuracy is not known yet: that takes {FEWEST_CHECKS} random checks, "
                f"and there are {len(checks.answered)}."
            )
        else:
            open_ = ""
            if self._unanswered:
                open_ = f", and allow for {counted(self._unanswered, 'open question')}"
            yield (
                f"Estimated accuracy on the {left} left: {accuracy}. The 95% intervals come from "
                f"{counted(len(checks.answered), 'random check')}{open_}."
            )
            yield from self._by_class(classes)

    def _by_class(self, classes: Sequence[str]) -> Iterator[str]:
        shares = {n: (self.precision(c), self.recall(c)) for c, n in enumerate(classes)}
        unknown = [name for name, both in shares.items() if not any(both)]
        if known := {name: both for name, both in shares.items() if any(both)}:
            width = max(map(len, known))
            for name, both in {"": ("precision", "recall"), **known}.items():
                precision, recall = (str(share or "not known yet") for share in both)
                yield f"  {name:{width}}  {precision:19}  {recall}"
        if unknown:
            many = len(unknown) > _MOST_NAMED
            names = f"{len(unknown):,} classes" if many else listed(unknown, "and")
            yield f"Precision and recall are not known yet for {names}: too few checks."

    def _share(self, counts: Mask, may_hit: Mask, may_miss: Mask, fewest: int) -> Share | None:
        """Estimate the share that the model gets right, of the texts that `counts` marks.

        People leave the hard texts blank, and samplers pick them. So a question without an answer
        counts as a miss at the lower end if it `may_miss`, and as a hit at the upper end if it
        `may_hit`.
        """
        is_right = self._predicted == self._truth
        seen = is_right[counts & self._is_answered]
        if len(seen) < fewest or not self._checks.are_representative:
            return None
        low = self._lowest(counts, is_right, may_miss)
        high = 1 - self._lowest(counts, ~is_right, may_hit)
        doubtful = max(
            (may & self._is_open).sum() * self._scale + (may & (self._truth < 0)).sum()
            for may in (may_hit, may_miss)
        )
        is_telling = doubtful <= SMALL_SHARE * len(seen) * self._scale
        return Share(low, high, float(seen.mean().clip(low, high)) if is_telling else None)

    def _lowest(self, counts: Mask, is_hit: Mask, may_miss: Mask) -> float:
        """Return the lower end of a Clopper-Pearson interval, for a finite number of texts."""
        seen, spare = is_hit[counts & self._is_answered], is_hit[counts & self._is_spare]
        hits, n = seen.sum(), len(seen) + (may_miss & self._is_open).sum()
        expected = n * self._scale
        m = expected - math.sqrt(expected)  # How many of them count is itself a guess: a low one.
        if not hits or m <= 0:
            return 0
        # The rest is a sample too, so the variances add: 1/n + 1/m is that of nm/(n + m) checks.
        worth = m / (n + m)
        lowest = betaincinv(hits * worth, (n - hits) * worth + 1, 0.025)
        if len(spare):  # The sample stands for those too, but they are not among the texts left.
            lowest -= max(spare.mean() - lowest, 0) * len(self._checks.spare) / self._unsampled
        fewest_hits = max(lowest * m - 1, 0)  # Texts are whole, which matters among few.
        return float(fewest_hits / (m + (may_miss & (self._truth < 0)).sum()))
