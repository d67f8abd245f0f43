"""Scores and statistics as tidy DataFrames."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

import pandas as pd

from alharness.analysis.across import across_datasets
from alharness.analysis.across_models import ModelContest
from alharness.analysis.ceiling import ceiling_score, cost_to_ceiling
from alharness.analysis.contests import Contender, Contest
from alharness.analysis.forecasts import Question, outlooks
from alharness.analysis.ranking import Ranking
from alharness.analysis.settings import by_setting
from alharness.analysis.standings import Comparison, against_baseline, all_pairs, summarise
from alharness.analysis.statistics import Difference
from alharness.records import Record
from alharness.store.files import ArmRecords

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


def datasets_frame(rankings: Sequence[Ranking]) -> pd.DataFrame:
    """A row per arm: its test across data sets."""
    return pd.DataFrame(
        {
            "protocol": contest.setting.protocol,
            "model": contest.setting.model,
            **overall.place.arm.plugins,
            "metric": contest.metric,
            "datasets": len(overall.datasets),
            "mean_rank": overall.place.mean_rank,
            **dict(zip(("wins", "ties", "losses"), overall.place.tally, strict=True)),
            **_area_test(overall.difference, overall.p_holm),
            "verdict": overall.verdict,
            "test": overall.test,
        }
        for ranking in rankings
        for contest in islice(ranking.contests.values(), 1)
        for overall in across_datasets(ranking)
    )


def models_frame(model_contests: Sequence[ModelContest]) -> pd.DataFrame:
    """A row per arm and pair of models."""
    return pd.DataFrame(
        {
            **asdict(models.contest.setting),
            "model": models.names[pair.contender],
            "other_model": models.names[pair.other],
            **pair.contender.arm.plugins,
            "metric": models.contest.metric,
            **_summary(pair.contender, -1),
            **{f"other_{key}": value for key, value in _summary(pair.other, -1).items()},
            "aulc": pair.contender.areas.mean(),
            **_area_test(pair.area.chosen, pair.area.p_holm),
            "verdict": pair.verdict,
            "test": models.contest.test,
        }
        for models in model_contests
        for pair in models.pairs
        if pair.other
    )


def forecast_frame(contests: Sequence[Contest], question: Question) -> pd.DataFrame:
    """A row per arm and number asked about. Its `mean` is a score at a cost, or a target's cost."""
    return pd.DataFrame(
        {
            **asdict(contest.setting),
            **outlook.contender.arm.plugins,
            "metric": contest.metric,
            "seeds": len(outlook.contender.runs.records),
            "at" if question.costs else "target": _whole(float(asked)),
            "mean": answer.mean,
            "low": answer.low,
            "high": answer.high,
            "status": answer.status,
        }
        for contest in contests
        for outlook in outlooks(contest)
        for asked in question.asked
        for answer in [outlook.answer(question, asked)]
    )


def _area_test(difference: Difference, p_holm: float) -> Row:
    return {
        "aulc_delta": difference.delta,
        "aulc_low": difference.low,
        "aulc_high": difference.high,
        "aulc_p_holm": p_holm,
    }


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
            **_area_test(area.chosen, area.p_holm),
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
            "ceiling": ceiling_score(contest),
            "cost_to_ceiling": cost_to_ceiling(contest, contender),
        }


def _summary(contender: Contender, column: int) -> Row:
    return {"seeds": len(contender.runs.records), **asdict(summarise(contender.curves[:, column]))}


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number
