"""What each assistant of a table is worth: the labels that it saves, and its score by itself."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alharness.analysis.comparisons import Comparison, compare
from alharness.analysis.row import ResultRow
from alharness.analysis.statistics import Difference, paired, with_holm
from alharness.analysis.table import ResultTable, nearest_baseline_first
from alharness.api import Floats
from alharness.roles import ROLES


@dataclass(frozen=True)
class AssistantResult:
    """What a table shows of one assistant."""

    name: str
    gain: Comparison
    """Its plainest arm against the same arm without it or, if that has not run, the baseline."""
    best: ResultRow
    """Its arm with the largest AULC."""
    scores: Floats
    """The assistant's own score on each seed's test set. NaN for a metric that needs a model."""
    lead: Difference
    """By how much those scores are above the best arm's at the last budget."""

    @property
    def row(self) -> ResultRow:
        return self.gain.row

    @property
    def score(self) -> float:
        return float(self.scores.mean())

    @property
    def break_even(self) -> float:
        """The price of one of its labels at which it costs what it saves, in the budget's unit."""
        return self.gain.saved.cost / self.row.arm.dataset.pool


def assistant_results(table: ResultTable) -> list[AssistantResult]:
    """Judge each assistant of the table. Holm's method corrects for their number."""
    arms: defaultdict[str, list[ResultRow]] = defaultdict(list)
    for row in table.methods:
        if row.arm.assistant:
            arms[row.arm.assistant.label].append(row)
    plainest = [min(rows, key=lambda r: nearest_baseline_first(r.arm)) for rows in arms.values()]
    gains = compare(table, [(row, _without_assistant(table, row)) for row in plainest])
    # A pair that the table itself tests must not get a second verdict here.
    shown = {(each.row, each.other): each for each in table.comparisons}
    gains = [shown.get((gain.row, gain.other), gain) for gain in gains]
    best = [max(rows, key=lambda row: row.aulc) for rows in arms.values()]
    scores = [_own_scores(row, table.metric) for row in best]
    leads = with_holm([_lead(own, row) for own, row in zip(scores, best, strict=True)])
    return list(map(AssistantResult, arms, gains, best, scores, leads))


def level_lines(table: ResultTable) -> Sequence[tuple[str, float]]:
    """The name and mean score of each assistant by itself, for the curves."""
    found = (each for each in assistant_results(table) if not math.isnan(each.score))
    return [(f"{each.name} alone", each.score) for each in found]


def _without_assistant(table: ResultTable, row: ResultRow) -> ResultRow | None:
    wanted = row.arm.plugins | {"assistant": ROLES["assistant"].default}
    return next((each for each in table.methods if each.arm.plugins == wanted), table.baseline)


def _own_scores(row: ResultRow, metric: str) -> Floats:
    by_seed = row.runs.summary.assistant
    return np.array([each.scores.get(metric, math.nan) for each in by_seed])


def _lead(own_scores: Floats, row: ResultRow) -> Difference:
    if np.isnan(own_scores).any() or len(own_scores) != len(row.samples):
        return Difference()
    return paired(own_scores - row.curves[:, -1])
