"""A protocol applied to one pool: how much each round may buy, and which rounds are scored."""

import math
from dataclasses import dataclass

from alharness.errors import UsageError
from alharness.running.protocol import Protocol, count_of

_DECIMALS = 6


def money(amount: float) -> float:
    """Without the dust that sums of prices gather."""
    return round(amount, _DECIMALS)


@dataclass(frozen=True)
class Schedule:
    start: int
    """The size of the first batch, or 0 where it is like any other."""
    batch: int
    budgets: tuple[float, ...]
    """The costs at which arms are compared. The last one is the budget."""
    lands_on_budgets: bool
    """Whether only those costs are scored, and not every round."""
    label_price: float
    generate_price: float | None
    restarts: int
    metrics: tuple[str, ...]

    def price(self, *, generated: bool) -> float:
        price = self.generate_price if generated else self.label_price
        assert price is not None
        return price

    def affordable(self, n: int, price: float, spent: float) -> int:
        """How many of `n` to buy, so as not to pass the next score point or the budget."""
        fitting = (_fitting(point - spent, price) for point in self._landings)
        return min(n, next((count for count in fitting if count > 0), 0))

    def is_scored(self, spent_before: float, spent: float, price: float) -> bool:
        """Whether a round reaches a score point, or as near to it as this price allows."""
        return not self.lands_on_budgets or any(
            spent_before < point and _fitting(point - spent, price) < 1 for point in self.budgets
        )

    @property
    def _landings(self) -> tuple[float, ...]:
        return self.budgets if self.lands_on_budgets else self.budgets[-1:]


def schedule_for(protocol: Protocol, pool: int) -> Schedule:
    price = protocol.prices.label

    def cost_of(amount: int | str) -> float:
        return amount if isinstance(amount, int) else money(count_of(amount, pool) * price)

    start, batch = (min(count_of(size, pool), pool) for size in (protocol.start, protocol.batch))
    first, budget = money(start * price), cost_of(protocol.budget)
    if protocol.prices.generate is None:
        budget = min(budget, money(pool * price))
    if max(first, price) > budget:
        raise UsageError(
            f"The budget ({budget:,g}) does not pay for the start ({first or price:,g})."
        )
    if "f1_remainder" in protocol.metrics and budget >= money(pool * price):
        raise UsageError(f"f1_remainder needs a budget below the pool's {pool:,} texts.")
    points = [cost_of(amount) for amount in protocol.score_at] or [
        money(labels * price) for labels in range(start, _fitting(budget, price) + 1, batch)
    ]
    return Schedule(
        start=start,
        batch=batch,
        budgets=tuple(sorted({point for point in points if first <= point < budget} | {budget})),
        lands_on_budgets=bool(protocol.score_at),
        label_price=price,
        generate_price=protocol.prices.generate,
        restarts=protocol.restarts,
        metrics=protocol.metrics,
    )


def _fitting(amount: float, price: float) -> int:
    return math.floor(money(amount / price))
