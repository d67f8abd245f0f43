"""How often the model is right on the texts that have no label, going by the checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from alharness.api import Integers
from alharness.labelling.snapshot import SMALL_SHARE, Checks
from alharness.notices import counted, listed

FEWEST_CHECKS = 10
FEWEST_FOR_A_CLASS = 5
_MOST_NAMED = 5

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Share:
    """A share of the texts that are left, with its 95% interval."""

    low: float
    high: float
    likely: float | None

    def __str__(self) -> str:
        interval = f"{np.floor(self.low * 100):.0f}% to {np.ceil(self.high * 100):.0f}%"
        return interval if self.likely is None else f"{self.likely:.0%} ({interval})"


class Estimate:
    def __init__(self, checks: Checks, predicted: Integers, left: int) -> None:
        """`predicted` is the model's class for each of `checks.positions`."""
        self._checks = checks
        self._left = left
        self._predicted = predicted
        sizes = len(checks.answered), len(checks.open), len(checks.spare)
        self._is_answered, self._is_open, self._is_spare = np.repeat(np.eye(3) > 0, sizes, axis=1)
        self._truth = np.array(
            [*checks.answered.values(), *[-1] * sizes[1], *checks.spare.values()]
        )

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
        if not checks.stand_for_the_rest:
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
            open_ = f", allowing for {len(checks.open):,} left open" if checks.open else ""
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
        """Of the texts that count, those that the model gets right.

        An open check is taken for a miss at the lower end, and for a hit at the upper end,
        wherever its true class could make it one.
        """
        is_right = self._predicted == self._truth
        seen, spare = is_right[counts & self._is_answered], is_right[counts & self._is_spare]
        if len(seen) < fewest or not self._checks.stand_for_the_rest:
            return None
        hits, misses = int(seen.sum()), int((~seen).sum())
        open_hits, open_misses = (int((may & self._is_open).sum()) for may in (may_hit, may_miss))
        low = self._lowest(hits, misses, open_misses, spare)
        high = 1 - self._lowest(misses, hits, open_hits, ~spare)
        is_telling = max(open_hits, open_misses) <= SMALL_SHARE * len(seen)
        return Share(low, high, min(max(hits / len(seen), low), high) if is_telling else None)

    def _lowest(self, hits: int, misses: int, open_misses: int, spare_hits: Mask) -> float:
        """Clopper and Pearson's lower end, for the texts that are left and not for endless ones."""
        checks = self._checks
        sampled, unsampled = len(checks.answered) + len(checks.open), self._left - len(checks.open)
        if not hits or not unsampled:
            return 0
        # The rest is a sample too, so the variances add: 1/n + 1/m is that of nm/(n + m) checks.
        worth = unsampled / (sampled + unsampled)
        lowest = float(betaincinv(hits * worth, (misses + open_misses) * worth + 1, 0.025))
        if len(spare_hits):  # The sample stands for those too, but they are not left.
            lowest -= max(spare_hits.mean() - lowest, 0) * len(checks.spare) / unsampled
        like_these = (hits + misses + open_misses) * unsampled / sampled
        return max(lowest, 0) * like_these / (like_these + open_misses)
