"""What tables need of an arm's records. It takes a hundredth of their memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from alharness.api import Floats
from alharness.errors import AlharnessError
from alharness.records import Arm, Ending, Evaluation, Record


@dataclass(frozen=True, eq=False)
class Scoresheet:
    seeds: tuple[int, ...]
    scores: dict[str, Floats]
    """For each metric that every run stored: by seed, budget and restart."""
    labels: Floats
    """The mean number of labelled texts at each budget."""
    start: int
    """The size of the starting set."""
    collapsed_runs: Floats
    """At each budget, how many runs had a model that predicted a single class."""
    seconds: float
    """What a run took, on average."""
    endings: frozenset[Ending]
    varied_share: float
    """Of the texts that were bought, those that got a variant."""
    has_extra: bool
    has_generated: bool
    environment: frozenset[tuple[str, str]]
    """The devices, and each library's versions."""

    @classmethod
    def of(cls, arm: Arm, records: Sequence[Record]) -> Self:
        for record in records:
            check_same_rules(record.run.arm, arm)
        stored = [set(record.rounds[-1].evaluations[0].scores) for record in records]
        metrics = sorted(set.intersection(*stored or [set()]))
        shape = len(records), len(arm.protocol.budgets), arm.protocol.restarts
        at_budgets = [round_ for record in records for round_ in record.at_budgets()]
        no_model_yet = [Evaluation(scores=dict.fromkeys(metrics, 0), collapsed=False)] * shape[-1]
        evaluations = [e for r in at_budgets for e in (r.evaluations if r else no_model_yet)]
        scores = [evaluation.scores for evaluation in evaluations]
        labels = np.reshape([r.labels if r else 0 for r in at_budgets], shape[:2])
        collapsed = np.reshape([evaluation.collapsed for evaluation in evaluations], shape)
        rounds = [round_ for record in records for round_ in record.rounds]
        bought = sum(record.rounds[-1].labels for record in records)
        bought += sum(len(round_.generated) + len(round_.assumed) for round_ in rounds)
        seconds = sum(sum(round_.seconds.values()) for round_ in rounds)
        return cls(
            seeds=tuple(record.run.seed for record in records),
            scores={name: np.reshape([each[name] for each in scores], shape) for name in metrics},
            labels=labels.sum(axis=0) / max(len(records), 1),
            start=records[0].rounds[0].labels if records else 0,
            collapsed_runs=collapsed.any(axis=2).sum(axis=0),
            seconds=seconds / len(records) if records else math.nan,
            endings=frozenset(record.ending for record in records),
            varied_share=sum(round_.augmented for round_ in rounds) / max(bought, 1),
            has_extra=any(round_.extra for round_ in rounds),
            has_generated=any(round_.generated for round_ in rounds),
            environment=frozenset(
                pair for r in records for pair in [("device", r.device), *r.packages.items()]
            ),
        )


def check_same_rules(arm: Arm, other: Arm) -> None:
    """Arms whose protocols have one fingerprint differ here only if a record was edited."""
    mine, theirs = arm.protocol, other.protocol
    if (mine.budgets, mine.settings) != (theirs.budgets, theirs.settings):
        raise AlharnessError(f"The records of {arm} and of {other} state different rules.")
