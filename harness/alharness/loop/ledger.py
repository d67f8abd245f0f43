"""The history of a run's purchases, from which all its other state follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from alharness.api import Integers, Purchase
from alharness.loop.spending import money


@dataclass(frozen=True)
class Pool:
    """The texts that may be bought. It holds no true label, so no plugin can reach one here."""

    ids: Integers
    """Each text's number in the whole data set, by which records name it. They rise."""
    texts: tuple[str, ...]
    classes: tuple[str, ...]
    suggestions: Integers | None = None
    """The assistant's class for each text, or `NO_ANSWER`. None where there is no assistant."""

    def positions(self, ids: Sequence[int]) -> Integers:
        return np.searchsorted(self.ids, ids)

    def texts_at(self, positions: Integers) -> list[str]:
        return self._texts[positions].tolist()

    @cached_property
    def _texts(self) -> NDArray[np.object_]:
        """The texts as an array, from which NumPy takes most of them faster than a loop would."""
        return np.array(self.texts, object)


@dataclass(frozen=True)
class Example:
    """A labelled text and its variants."""

    text: str
    label: int
    variants: Sequence[str] = ()


class Ledger:
    """Only `enter` and `withhold` change it. A position is an index into the pool."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.purchases: list[Purchase] = []
        """What each round brought in, as a policy sees it."""
        self.examples: list[Example] = []
        """The examples of all rounds in order, also those that were not picked from the pool."""
        self.labelled: dict[int, Example] = {}
        """The picked examples by their positions, in the order of labelling."""
        self.spent = 0.0
        self.rounds = 0
        """The number of finished rounds, from which the next round's random numbers derive."""
        self._is_open = np.ones(len(pool.ids), bool)

    @property
    def unlabelled(self) -> Integers:
        """The positions that a sampler may pick."""
        return np.flatnonzero(self._is_open)

    def enter(
        self, examples: Sequence[Example], cost: float, positions: Integers | None = None
    ) -> None:
        """End a round with these examples. They have `positions` if they were picked."""
        labels = np.array([example.label for example in examples], int)
        labels.flags.writeable = False
        self.purchases.append(Purchase(positions is None, labels, money(cost)))
        self.examples += examples
        if positions is not None:
            self.labelled.update(zip(positions.tolist(), examples, strict=True))
            self.withhold(positions)
        self.spent = money(self.spent + cost)
        self.rounds += 1

    def withhold(self, positions: Integers) -> None:
        """Never offer these texts to a sampler."""
        self._is_open[positions] = False
