"""Lays forecasts out as tables of text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from alharness.analysis.forecasts import (
    HORIZON,
    OUT_OF_REACH,
    ArmForecast,
    ForecastQuestion,
    Prediction,
    arm_forecasts,
)
from alharness.analysis.table import ResultTable
from alharness.notices import listed
from alharness.render.tables import TextTable, cost_cell, number_cell


def forecast_tables(table: ResultTable, question: ForecastQuestion) -> Iterator[TextTable]:
    """Lay out a table for each cost or target that was asked about."""
    last, arms = table.protocol.spell(table.budgets[-1]), arm_forecasts(table)
    for asked in question.asked if arms else ():
        answers = {forecast: forecast.answer(question, asked) for forecast in arms}
        if question.costs:
            subject = table.metric_name
            title = f"{subject} at {table.protocol.spell(asked)}"
        else:
            subject = table.protocol.unit
            title = f"the {subject} that {table.metric_name} {asked:g} takes"
        yield TextTable(
            title=f"{table.title}: {title}",
            caption=(
                "Low and high bound the 95% interval for the mean over seeds. In a forecast it "
                "allows for the doubt in the curve's shape."
            ),
            header=["arm", "seeds", f"at {last}", subject, "low", "high", "status"],
            rows=[
                [
                    forecast.row.arm.label,
                    str(len(forecast.row.runs.records)),
                    number_cell(forecast.row.final.mean),
                    *(_score_cells(answer) if question.costs else _cost_cells(forecast, answer)),
                    answer.status,
                ]
                for forecast, answer in answers.items()
            ],
            remarks=[*_reasons(table, answers), *_limits(table, question, asked, answers)],
            text_columns=(0, 6),
        )


def _score_cells(answer: Prediction) -> list[str]:
    return [number_cell(score) for score in (answer.mean, answer.low, answer.high)]


def _cost_cells(forecast: ArmForecast, answer: Prediction) -> list[str]:
    if answer.status in ("out of reach", "no forecast"):
        return ["", "", ""]
    budgets = forecast.table.budgets
    last = budgets[-1] if forecast.obstacle else forecast.horizon
    mean, low, high = (
        cost_cell(c, budgets[0], last) for c in (answer.mean, answer.low, answer.high)
    )
    return [mean, low, high] if _has_seeds(forecast) else [mean, "", ""]


def _has_seeds(forecast: ArmForecast) -> bool:
    return len(forecast.row.runs.records) > 1


def _reasons(table: ResultTable, answers: Mapping[ArmForecast, Prediction]) -> Iterator[str]:
    """Explain why an arm has no forecast, or no interval."""
    first, last = table.budgets[0], table.budgets[-1]
    spell = table.protocol.spell
    labels: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    reasons = {
        "too far to tell": f"forecasts end at {spell(HORIZON * last)}, {HORIZON} times the budget",
        "out of reach": (
            f"the curve levels off, and even the high end of its interval falls short with "
            f"{OUT_OF_REACH:,} times the budget"
        ),
        "no forecast": f"the curve starts at {spell(first)}",
    }
    for forecast, answer in answers.items():
        if reason := reasons.get(answer.status):
            labels[answer.status, forecast.obstacle or reason].append(forecast.row.arm.label)
        elif not _has_seeds(forecast):
            labels["no interval", "it takes two seeds"].append(forecast.row.arm.label)
    for (status, reason), names in labels.items():
        which = "" if len(names) == len(answers) else f" for {listed(names, 'and')}"
        yield f"{status.capitalize()}{which}: {reason}."


def _limits(
    table: ResultTable,
    question: ForecastQuestion,
    asked: float,
    answers: Mapping[ArmForecast, Prediction],
) -> Iterator[str]:
    """Remark on a question that goes beyond the pool or the ceiling."""
    pool, ceiling = table.rows[0].arm.dataset.pool, table.ceiling_score
    given = [answer for answer in answers.values() if answer.status == "forecast"]
    costs = [asked if question.costs else answer.mean for answer in given]
    if table.protocol.unit == "labels" and max(costs, default=0) > pool:
        yield f"The pool has {pool:,} texts: a forecast beyond that takes more texts like them."
    if question.targets and asked > ceiling:
        yield f"The target is above the ceiling: the pool's {pool:,} labels give {ceiling:.3f}."
    elif table.ceiling:
        yield f"The ceiling, with all {pool:,} labels of the pool, is {ceiling:.3f}."
