"""Conformance checks for policies."""

from dataclasses import replace

import numpy as np

from alharness.api import Generate, History, Purchase
from alharness.loop.contract import checked_order, checked_training_set
from alharness.registry.choice import Choice
from alharness.testing.examples import expect_repeatable


def _play(choice: Choice, share_of_positives: float) -> list[object]:
    """Let a policy spend for twelve rounds on made-up labels, and return its decisions."""
    policy, rng = choice.build(), np.random.default_rng(0)
    history = History((), 20, 0.03, 0.15, cross_validate=lambda purchases, folds: 0.5)
    decisions: list[object] = []
    for _ in range(12):
        order = checked_order(choice, policy.next(history))
        if isinstance(order, Generate):
            labels = np.repeat([1, 0], [order.n, order.n * order.negatives])
            purchase = Purchase(True, labels, order.n * 0.15)
        else:
            labels = (rng.random(order.n) < share_of_positives).astype(int)
            purchase = Purchase(False, labels, order.n * 0.03)
        history = replace(history, purchases=(*history.purchases, purchase))
        decisions.append((purchase.generated, order.n))
        if hasattr(policy, "training_set"):
            bought = sum(len(each.labels) for each in history.purchases)
            returned = policy.training_set(history, np.random.default_rng(1))
            decisions.append(checked_training_set(choice, returned, examples=bought).tolist())
    return decisions


def gives_orders(choice: Choice) -> None:
    """It gives valid orders, whether no, some or all labels are positive."""
    for share in (0, 0.2, 1):
        _play(choice, share)


def is_repeatable(choice: Choice) -> None:
    """The same history gives the same decisions."""
    expect_repeatable(_play(choice, 0.2) == _play(choice, 0.2))


CHECKS = (gives_orders, is_repeatable)
