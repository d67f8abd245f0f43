"""A protocol applied to one pool: how much each round may buy, and which rounds are scored."""

import math
from dataclasses import dataclass, replace

_DECIMALS = 6


def money(amount: float) -> float:
    """Round a cost, so that a sum of prices compares equal to the budget that it reaches."""
    return round(amount, _DECIMALS)


@dataclass(frozen=True)
class Spending:
    """Sizes are numbers of texts. Costs are in dollars or, where a label costs 1, in labels."""

    start: int
    """The size of the first batch, or 0 where it is like any other."""
    batch: int
    budgets: tuple[float, ...]
    """The rising totals at which arms are compared. A run ends when it has spent the last."""
    scores_only_at_budgets: bool
    """Whether only those costs are scored, and not every round."""
    label_price: float
    generate_price: float | None

    def for_whole_pool(self, pool: int) -> "Spending":
        """The spending of the ceiling, whose one round buys every label of a pool of this size."""
        return replace(self, start=pool, budgets=(money(pool * self.label_price),))

    def price(self, *, generated: bool) -> float:
        price = self.generate_price if generated else self.label_price
        assert price is not None
        return price

    def affordable(self, n: int, price: float, spent: float) -> int:
        """How many of `n` to buy, so as not to pass the next budget at which a score is due."""
        fitting = (fitting_in(point - spent, price) for point in self._stops)
        return min(n, next((count for count in fitting if count > 0), 0))

    def is_scored(self, spent_before: float, spent: float, price: float) -> bool:
        """Whether a round reaches one of the budgets, or comes as near as its price allows."""
        return not self.scores_only_at_budgets or any(
            spent_before < point and fitting_in(point - spent, price) < 1 for point in self.budgets
        )

    @property
    def _stops(self) -> tuple[float, ...]:
        return self.budgets if self.scores_only_at_budgets else self.budgets[-1:]


def fitting_in(amount: float, price: float) -> int:
    """How many can be bought for that amount."""
    return math.floor(money(amount / price))
