"""Scores and statistics as tidy DataFrames."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from alharness.records import Record
from alharness.results.contests import Contest, Entry, by_setting
from alharness.results.standings import Match, Test, against_baseline, all_pairs, summarise
from alharness.results.store import ArmRecords

Row = dict[str, Any]


def scores_frame(arms: Sequence[ArmRecords]) -> pd.DataFrame:
    return pd.DataFrame(
        asdict(setting) | runs.arm.plugins | row
        for setting, group in by_setting(arms).items()
        for runs in group
        for record in runs.records
        for row in _score_rows(record)
    )


def leaderboard_frame(contests: Sequence[Contest], test: Test, pairs: bool) -> pd.DataFrame:
    return pd.DataFrame(
        row
        for contest in contests
        for match in (all_pairs if pairs else against_baseline)(contest, test)
        for row in _match_rows(contest, match, test, pairs)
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


def _match_rows(contest: Contest, match: Match, test: Test, pairs: bool) -> Iterator[Row]:
    entry, area = match.entry, match.area
    for column, (cost, comparison) in enumerate(zip(contest.budgets, match.at_budget, strict=True)):
        other: Row = {}
        if pairs and match.other:
            described = match.other.arm.plugins | _summary(match.other, column)
            other = {f"other_{key}": value for key, value in described.items()}
        yield {
            **asdict(contest.setting),
            **entry.arm.plugins,
            "metric": contest.metric,
            "cost": _whole(cost),
            "labels": _whole(float(entry.labels[column])),
            "share": entry.labels[column] / entry.arm.dataset.pool,
            **_summary(entry, column),
            **other,
            "delta": comparison.chosen.delta,
            "p_welch": comparison.welch.p,
            "p_paired": comparison.paired.p,
            "p_holm": comparison.p_holm,
            "aulc": summarise(entry.areas).mean,
            "aulc_delta": area.chosen.delta,
            "aulc_low": area.chosen.low,
            "aulc_high": area.chosen.high,
            "aulc_p_holm": area.p_holm,
            "verdict": match.verdict,
            "saved": match.saved,
            "test": test,
            "over": contest.samples_are,
            "missing_seeds": " ".join(map(str, entry.runs.missing_seeds)),
            "collapsed": int(entry.collapsed_runs[column]),
            "detectable": match.detectable,
            "seeds_needed": match.seeds_needed if match.seeds_needed < math.inf else math.nan,
        }


def _summary(entry: Entry, column: int) -> Row:
    return {"seeds": len(entry.runs.records), **asdict(summarise(entry.curves[:, column]))}


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number
