"""The history of a run's purchases, from which all its other state follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from alharness.api import Integers, Purchase
from alharness.loop.spending import money
from alharness.records import Receipt


@dataclass(frozen=True)
class Pool:
    """The texts that may be bought. It holds no label, so no plugin can reach one through it."""

    ids: Integers
    """In rising order."""
    texts: tuple[str, ...]
    classes: tuple[str, ...]

    def positions(self, ids: Sequence[int]) -> Integers:
        return np.searchsorted(self.ids, ids)

    def texts_at(self, positions: Integers) -> list[str]:
        return self._texts[positions].tolist()

    @cached_property
    def _texts(self) -> NDArray[np.object_]:
        """Each round lists most of the pool, which NumPy does faster than a loop."""
        return np.array(self.texts, object)


@dataclass(frozen=True)
class Example:
    """A labelled text and its variants."""

    text: str
    label: int
    variants: Sequence[str] = ()


class Ledger:
    """Only `enter` and `withhold` change it. Positions are indices into the pool."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.receipts: list[Receipt] = []
        self.purchases: list[Purchase] = []
        """The same rounds, as a policy may see them."""
        self.examples: list[Example] = []
        """Of all rounds in order, the written and the assumed ones too."""
        self.labelled: dict[int, Example] = {}
        """By position, in the order of labelling."""
        self.spent = 0.0
        self.rounds = 0
        """What the random streams go by."""
        self._is_open = np.ones(len(pool.ids), bool)

    @property
    def unlabelled(self) -> Integers:
        return np.flatnonzero(self._is_open)

    def enter(self, receipt: Receipt, examples: Sequence[Example], cost: float) -> None:
        """End a round."""
        labels = np.array([example.label for example in examples])
        labels.flags.writeable = False
        self.receipts.append(receipt)
        self.purchases.append(Purchase(not receipt.picked, labels, money(cost)))
        self.examples += examples
        if receipt.picked:
            positions = self.pool.positions(receipt.picked)
            self.labelled.update(zip(positions.tolist(), examples, strict=True))
            self.withhold(positions)
        self.spent = money(self.spent + cost)
        self.rounds += 1

    def withhold(self, positions: Integers) -> None:
        """Never offer these texts to a sampler."""
        self._is_open[positions] = False
