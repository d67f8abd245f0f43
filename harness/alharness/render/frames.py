"""Scores and statistics as tidy DataFrames."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from alharness.analysis.across_datasets import across_datasets
from alharness.analysis.across_models import ModelTable
from alharness.analysis.comparisons import Comparison
from alharness.analysis.forecasts import ForecastQuestion, arm_forecasts
from alharness.analysis.ranking import Ranking
from alharness.analysis.row import ResultRow
from alharness.analysis.settings import by_setting
from alharness.analysis.statistics import Difference
from alharness.analysis.table import ResultTable
from alharness.records import STAGES, Record
from alharness.store.files import ArmRecords

Cells = dict[str, Any]


def scores_frame(arms: Sequence[ArmRecords]) -> pd.DataFrame:
    """Make a row for each score of each run, as `alharness export` writes them."""
    return pd.DataFrame(
        setting.columns | runs.arm.plugins | cells
        for setting, group in by_setting(arms).items()
        for runs in group
        for record in runs.records
        for cells in _score_rows(record)
    )


def leaderboard_frame(tables: Sequence[ResultTable], pairs: bool) -> pd.DataFrame:
    """Make a row for each budget and each arm or, with `pairs`, each pair of arms."""
    return pd.DataFrame(
        cells
        for table in tables
        for comparison in (table.pairs if pairs else table.comparisons)
        for cells in _comparison_rows(table, comparison, pairs)
    )


def datasets_frame(rankings: Sequence[Ranking]) -> pd.DataFrame:
    """Make a row for each arm, with its test across data sets."""
    return pd.DataFrame(
        {
            "protocol": ranking.first.setting.protocol,
            **dict(ranking.first.setting.plugins),
            **overall.ranked.arm.plugins,
            "metric": ranking.first.metric,
            "datasets": len(overall.datasets),
            "mean_rank": overall.ranked.mean_rank,
            **dict(zip(("wins", "ties", "losses"), overall.ranked.tally, strict=True)),
            **_area_test(overall.difference, overall.p_holm),
            "verdict": overall.verdict,
            "test": overall.test,
        }
        for ranking in rankings
        for overall in across_datasets(ranking)
    )


def models_frame(model_tables: Sequence[ModelTable]) -> pd.DataFrame:
    """Make a row for each arm and pair of models."""
    return pd.DataFrame(
        {
            **models.table.setting.columns,
            "model": models.names[pair.row],
            "other_model": models.names[pair.other],
            **pair.row.arm.plugins,
            "metric": models.table.metric,
            **_summary(pair.row, -1),
            **{f"other_{key}": value for key, value in _summary(pair.other, -1).items()},
            "aulc": pair.row.aulc,
            **_area_test(pair.area.chosen, pair.area.p_holm),
            "verdict": pair.verdict,
            "test": models.table.test,
        }
        for models in model_tables
        for pair in models.table.pairs
        if pair.other
    )


def forecast_frame(tables: Sequence[ResultTable], question: ForecastQuestion) -> pd.DataFrame:
    """Make a row for each arm and number asked about. Its `mean` is a score or a cost."""
    return pd.DataFrame(
        {
            **table.setting.columns,
            **forecast.row.arm.plugins,
            "metric": table.metric,
            "seeds": len(forecast.row.runs.records),
            "at" if question.costs else "target": _whole(float(asked)),
            "mean": answer.mean,
            "low": answer.low,
            "high": answer.high,
            "status": answer.status,
        }
        for table in tables
        for forecast in arm_forecasts(table)
        for asked in question.asked
        for answer in [forecast.answer(question, asked)]
    )


def _area_test(difference: Difference, p_holm: float) -> Cells:
    return {
        "aulc_delta": difference.delta,
        "aulc_low": difference.low,
        "aulc_high": difference.high,
        "aulc_p_holm": p_holm,
    }


def _score_rows(record: Record) -> Iterator[Cells]:
    """Yield a run's scores. An unscored round's picks and seconds go to the next row."""
    picked: list[int] = []
    seconds: Counter[str] = Counter()
    for number, round_ in enumerate(record.rounds):
        picked += round_.picked
        seconds.update(round_.seconds)
        restarts = len(round_.evaluations)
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
                "seconds": round(seconds.total() / restarts, 5),
                "device": record.device,
                **{f"{stage}_seconds": round(seconds[stage] / restarts, 5) for stage in STAGES},
            }
        if round_.evaluations:
            picked, seconds = [], Counter()


def _comparison_rows(table: ResultTable, comparison: Comparison, pairs: bool) -> Iterator[Cells]:
    row, area = comparison.row, comparison.area
    for column, (cost, tests) in enumerate(zip(table.budgets, comparison.at_budget, strict=True)):
        other: Cells = {}
        if pairs and comparison.other:
            described = comparison.other.arm.plugins | _summary(comparison.other, column)
            other = {f"other_{key}": value for key, value in described.items()}
        yield {
            **table.setting.columns,
            **row.arm.plugins,
            "metric": table.metric,
            "cost": _whole(cost),
            "labels": _whole(float(row.labels[column])),
            "share": row.labels[column] / row.arm.dataset.pool,
            **_summary(row, column),
            **other,
            "delta": tests.chosen.delta,
            "p_welch": tests.welch.p,
            "p_paired": tests.paired.p,
            "p_holm": tests.p_holm,
            "aulc": row.aulc,
            **_area_test(area.chosen, area.p_holm),
            "verdict": comparison.verdict,
            "saved": comparison.saved.cost,
            "test": table.test,
            "over": table.samples_are,
            "missing_seeds": " ".join(map(str, row.runs.missing_seeds)),
            "collapsed": int(row.collapsed_runs[column]),
            "detectable": comparison.detectable,
            "seeds_needed": comparison.seeds_needed
            if comparison.seeds_needed < math.inf
            else math.nan,
            "saved_low": comparison.saved.low,
            "saved_high": comparison.saved.high,
            "ceiling": table.ceiling_score,
            "cost_to_ceiling": table.cost_to_ceiling(row),
        }


def _summary(row: ResultRow, column: int) -> Cells:
    return {"seeds": len(row.runs.records), **asdict(row.at(column))}


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number
