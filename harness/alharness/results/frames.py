"""Scores and statistics as tidy DataFrames."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from alharness.records import Record
from alharness.results.contests import Contender, Contest, by_setting
from alharness.results.standings import Comparison, against_baseline, all_pairs, summarise
from alharness.results.stored import ArmRecords

Row = dict[str, Any]


def scores_frame(arms: Sequence[ArmRecords]) -> pd.DataFrame:
    return pd.DataFrame(
        asdict(setting) | runs.arm.plugins | row
        for setting, group in by_setting(arms).items()
        for runs in group
        for record in runs.records
        for row in _score_rows(record)
    )


def leaderboard_frame(contests: Sequence[Contest], pairs: bool) -> pd.DataFrame:
    return pd.DataFrame(
        row
        for contest in contests
        for comparison in (all_pairs if pairs else against_baseline)(contest)
        for row in _comparison_rows(contest, comparison, pairs)
    )


def _score_rows(record: Record) -> Iterator[Row]:
    """An unscored round's picks and seconds go to the next row, so that they all add up."""
    picked: list[int] = []
    seconds = 0.0
    for number, round_ in enumerate(record.rounds):
        picked += round_.picked
        seconds += sum(round_.seconds.values())
        for restart, evaluation in enumerate(round_.evaluations):
            yield {
                "seed": record.run.seed,
                "round": number,
                "restart": restart,
                "labels": round_.labels,
                "cost": _whole(round_.cost),
                "train_size": round_.train_size,
                **evaluation.scores,
                "collapsed": evaluation.collapsed,
                "picked": " ".join(map(str, picked)),
                "seconds": round(seconds / len(round_.evaluations), 5),
                "device": record.device,
            }
        if round_.evaluations:
            picked, seconds = [], 0.0


def _comparison_rows(contest: Contest, comparison: Comparison, pairs: bool) -> Iterator[Row]:
    contender, area = comparison.contender, comparison.area
    for column, (cost, tests) in enumerate(zip(contest.budgets, comparison.at_budget, strict=True)):
        other: Row = {}
        if pairs and comparison.other:
            described = comparison.other.arm.plugins | _summary(comparison.other, column)
            other = {f"other_{key}": value for key, value in described.items()}
        yield {
            **asdict(contest.setting),
            **contender.arm.plugins,
            "metric": contest.metric,
            "cost": _whole(cost),
            "labels": _whole(float(contender.labels[column])),
            "share": contender.labels[column] / contender.arm.dataset.pool,
            **_summary(contender, column),
            **other,
            "delta": tests.chosen.delta,
            "p_welch": tests.welch.p,
            "p_paired": tests.paired.p,
            "p_holm": tests.p_holm,
            "aulc": summarise(contender.areas).mean,
            "aulc_delta": area.chosen.delta,
            "aulc_low": area.chosen.low,
            "aulc_high": area.chosen.high,
            "aulc_p_holm": area.p_holm,
            "verdict": comparison.verdict,
            "saved": comparison.saved.cost,
            "test": contest.test,
            "over": contest.samples_are,
            "missing_seeds": " ".join(map(str, contender.runs.missing_seeds)),
            "collapsed": int(contender.collapsed_runs[column]),
            "detectable": comparison.detectable,
            "seeds_needed": comparison.seeds_needed
            if comparison.seeds_needed < math.inf
            else math.nan,
            "saved_low": comparison.saved.low,
            "saved_high": comparison.saved.high,
        }


def _summary(contender: Contender, column: int) -> Row:
    return {"seeds": len(contender.runs.records), **asdict(summarise(contender.curves[:, column]))}


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number
