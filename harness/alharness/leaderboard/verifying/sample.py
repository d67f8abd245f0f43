"""Chooses the rounds to replay."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from alharness.leaderboard.verifying.replay import Script
from alharness.records import Record


def everything(records: Sequence[Record]) -> dict[int, Script]:
    """By seed."""
    return {r.run.seed: Script(r.rounds, frozenset(range(len(r.rounds)))) for r in records}


def sample(records: Sequence[Record], rng: np.random.Generator) -> dict[int, Script]:
    """Deals the scored rounds out to the runs, so that every run and every round has a turn.

    It costs about as much as one run, and shows a raised seed as surely as a raised budget.
    """
    scored = [[n for n, r in enumerate(record.rounds) if r.evaluations] for record in records]
    places = rng.permutation(max(map(len, scored)))
    deals = zip(cycle(rng.permutation(len(records))), cycle(places))
    chosen: list[set[int]] = [set() for _ in records]
    for run, place in islice(deals, max(len(records), len(places))):
        chosen[run].add(scored[run][place % len(scored[run])])
    return {
        record.run.seed: Script(record.rounds, frozenset(numbers))
        for record, numbers in zip(records, chosen, strict=True)
    }
