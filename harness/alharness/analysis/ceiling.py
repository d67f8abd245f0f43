"""How near an arm comes to the ceiling, which is the model trained on the whole pool."""

import math

import numpy as np

from alharness.analysis.contests import Contender, Contest
from alharness.analysis.savings import cost_to_reach

SHARE = 0.95
HEADER = f"to {SHARE:.0%}"


def ceiling_score(contest: Contest) -> float:
    """The mean over its seeds, or NaN where it has not run."""
    return float(contest.ceiling.curves[:, 0].mean()) if contest.ceiling else math.nan


def cost_to_ceiling(contest: Contest, contender: Contender) -> float:
    """Where the mean curve first reaches `SHARE` of the ceiling. NaN if it never does."""
    if contest.ceiling is None or not contender.samples:
        return math.nan
    curve = contender.curves.mean(axis=0, keepdims=True)
    target = np.array([SHARE * ceiling_score(contest)])
    return float(cost_to_reach(np.array(contest.budgets), curve, target)[0])


def ceiling_cell(contest: Contest, contender: Contender) -> str:
    """That cost as a table gives it: a curve says nothing of what lies outside it."""
    cost, first, last = cost_to_ceiling(contest, contender), contest.budgets[0], contest.budgets[-1]
    if math.isnan(cost):
        return f">{last:,.0f}" if contender.samples else ""
    return f"{'<=' * (cost <= first)}{cost:,.0f}"


def ceiling_remark(contest: Contest) -> str:
    assert contest.ceiling is not None
    score, runs = ceiling_score(contest), contest.ceiling.runs
    lacking = f" (without {len(runs.missing_seeds)} of its seeds)" * bool(runs.missing_seeds)
    return (
        f"The ceiling, {contest.setting.model} trained on all {runs.arm.dataset.pool:,} texts of "
        f'the pool, scores {score:.3f}{lacking}. "{HEADER}" gives the {contest.protocol.unit} with '
        f"which an arm's mean reaches {SHARE:.0%} of that, {SHARE * score:.3f}."
    )
