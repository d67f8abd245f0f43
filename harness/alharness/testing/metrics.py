"""The conformance check for metrics."""

import numpy as np

from alharness.loop.contract import checked_score
from alharness.registry.discovery import Offer
from alharness.testing.examples import expect


def rewards_being_right(offer: Offer) -> None:
    truth = np.arange(20) % 2
    right = np.eye(2)[truth] * 0.9 + 0.05
    good, bad = (
        checked_score(offer.name, offer.target(truth, rows)) for rows in (right, 1 - right)
    )
    expect(good > bad, f"Right answers scored {good:g}, and wrong ones {bad:g}.")
