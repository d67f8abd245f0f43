"""A protocol applied to one data set: its split, and the size of each round."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alharness.data.split import Split, split
from alharness.errors import UsageError
from alharness.running.protocol import Protocol, count_of
from alharness.text import content_words

if TYPE_CHECKING:
    from alharness.data.clean import Corpus


@dataclass(frozen=True)
class Schedule:
    stops: tuple[int, ...]
    """How many texts are labelled by the end of each round."""
    scored: tuple[int, ...]
    """The stops at which the model is scored."""
    restarts: int = 1
    score_remainder: bool = False


def split_for(protocol: Protocol, corpus: Corpus) -> Split:
    usable = np.arange(len(corpus.texts))
    if protocol.drop_longer_than is not None:
        lengths = np.array([len(" ".join(content_words(text))) for text in corpus.texts])
        usable = usable[lengths <= protocol.drop_longer_than]
    pool, test = (count_of(amount, len(usable)) for amount in (protocol.pool, protocol.test))
    return split(corpus, usable, pool=pool, test=test)


def schedule_for(protocol: Protocol, pool: int) -> Schedule:
    """Batches from start to budget, shortened to land on each score point."""
    start, batch, budget = (
        min(count_of(amount, pool), pool)
        for amount in (protocol.start, protocol.batch, protocol.budget)
    )
    if start > budget:
        raise UsageError(f"The budget ({budget:,} labels) is less than the start ({start:,}).")
    score_remainder = "f1_remainder" in protocol.metrics
    if score_remainder and budget == pool:
        raise UsageError(f"f1_remainder needs a budget below the pool's {pool:,} texts.")
    points = {count_of(amount, pool) for amount in protocol.score_at}
    landings = sorted({point for point in points if start <= point < budget} | {budget})
    stops = [start]
    for landing in landings:
        while stops[-1] < landing:
            stops.append(min(stops[-1] + batch, landing))
    return Schedule(
        tuple(stops), tuple(landings if points else stops), protocol.restarts, score_remainder
    )


def shortfalls(protocol: Protocol, parts: Split, schedule: Schedule) -> list[str]:
    """Where a small data set gives less than the protocol asks for."""
    pool, test, budget = len(parts.pool), len(parts.test), schedule.stops[-1]
    found = []
    if isinstance(protocol.test, int) and test < protocol.test:
        found.append(f"the test set has {test:,} texts, not {protocol.test:,}")
    if budget < count_of(protocol.budget, pool):
        found.append(f"the budget is the whole pool of {pool:,}, not {protocol.budget:,}")
    if schedule.stops[0] == pool and protocol.start != protocol.budget:
        found.append("the starting set leaves a sampler nothing to choose (try --set start=10%)")
    return found
