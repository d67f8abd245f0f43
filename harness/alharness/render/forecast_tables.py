"""Lays forecasts out as tables of text."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from alharness.analysis.ceiling import ceiling_score
from alharness.analysis.contests import Contest
from alharness.analysis.forecasts import HORIZON, OUT_OF_REACH, Answer, Outlook, Question, outlooks
from alharness.notices import listed
from alharness.render.tables import TextTable, number_cell


def forecast_tables(contest: Contest, question: Question) -> Iterator[TextTable]:
    """One for each number that is asked about."""
    last, arms = contest.protocol.spell(contest.budgets[-1]), outlooks(contest)
    for asked in question.asked if arms else ():
        answers = {outlook: outlook.answer(question, asked) for outlook in arms}
        if question.costs:
            subject = contest.metric_name
            title = f"{subject} at {contest.protocol.spell(asked)}"
        else:
            subject = contest.protocol.unit
            title = f"the {subject} that {contest.metric_name} {asked:g} takes"
        yield TextTable(
            title=f"{contest.title}: {title}",
            caption=(
                "Low and high bound the 95% interval for the mean over seeds. In a forecast it "
                "allows for the doubt in the curve's shape."
            ),
            header=["arm", "seeds", f"at {last}", subject, "low", "high", "status"],
            rows=[
                [
                    outlook.contender.arm.label,
                    str(len(outlook.contender.runs.records)),
                    number_cell(outlook.contender.curves[:, -1].mean()),
                    *(_score_cells(answer) if question.costs else _cost_cells(outlook, answer)),
                    answer.status,
                ]
                for outlook, answer in answers.items()
            ],
            remarks=[*_reasons(contest, answers), *_limits(contest, question, asked, answers)],
            text_columns=(0, 6),
        )


def _score_cells(answer: Answer) -> list[str]:
    return [number_cell(score) for score in (answer.mean, answer.low, answer.high)]


def _cost_cells(outlook: Outlook, answer: Answer) -> list[str]:
    budgets = outlook.contest.budgets

    def cell(cost: float) -> str:
        if math.isnan(cost):
            return f">{budgets[-1] if outlook.obstacle else outlook.horizon:,.0f}"
        return f"{'<=' * (cost <= budgets[0])}{cost:,.0f}"

    if answer.status in ("out of reach", "no forecast"):
        return ["", "", ""]
    ends = map(cell, (answer.low, answer.high)) if _has_seeds(outlook) else ("", "")
    return [cell(answer.mean), *ends]


def _has_seeds(outlook: Outlook) -> bool:
    return len(outlook.contender.runs.records) > 1


def _reasons(contest: Contest, answers: Mapping[Outlook, Answer]) -> Iterator[str]:
    first, last = contest.budgets[0], contest.budgets[-1]
    spell = contest.protocol.spell
    labels: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    reasons = {
        "too far to tell": f"forecasts end at {spell(HORIZON * last)}, {HORIZON} times the budget",
        "out of reach": (
            f"the curve levels off, and even the high end of its interval falls short with "
            f"{OUT_OF_REACH:,} times the budget"
        ),
        "no forecast": f"the curve starts at {spell(first)}",
    }
    for outlook, answer in answers.items():
        if reason := reasons.get(answer.status):
            labels[answer.status, outlook.obstacle or reason].append(outlook.contender.arm.label)
        elif not _has_seeds(outlook):
            labels["no interval", "it takes two seeds"].append(outlook.contender.arm.label)
    for (status, reason), names in labels.items():
        which = "" if len(names) == len(answers) else f" for {listed(names, 'and')}"
        yield f"{status.capitalize()}{which}: {reason}."


def _limits(
    contest: Contest, question: Question, asked: float, answers: Mapping[Outlook, Answer]
) -> Iterator[str]:
    """What the pool says of the question."""
    pool, ceiling = contest.contenders[0].arm.dataset.pool, ceiling_score(contest)
    given = [answer for answer in answers.values() if answer.status == "forecast"]
    costs = [asked if question.costs else answer.mean for answer in given]
    if contest.protocol.unit == "labels" and max(costs, default=0) > pool:
        yield f"The pool has {pool:,} texts: a forecast beyond that takes more texts like them."
    if question.targets and asked > ceiling:
        yield f"The target is above the ceiling: the pool's {pool:,} labels give {ceiling:.3f}."
    elif contest.ceiling:
        yield f"The ceiling, with all {pool:,} labels of the pool, is {ceiling:.3f}."
