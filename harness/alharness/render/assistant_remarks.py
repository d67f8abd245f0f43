"""Says in words what each assistant of a table saves, what that may cost, and how it does alone."""

import math
from collections.abc import Iterator
from statistics import fmean

from alharness.analysis.assistants import AssistantResult, assistant_results
from alharness.analysis.statistics import ALPHA
from alharness.analysis.table import ResultTable


def assistant_remarks(table: ResultTable) -> Iterator[str]:
    """Yield a paragraph for each assistant."""
    for result in assistant_results(table):
        sentences = [_saving(result), _cost(result), _left_out(result), _alone(result)]
        yield f"Assistant {result.name}: {' '.join(filter(None, sentences))}"


def _saving(result: AssistantResult) -> str:
    gain, protocol = result.gain, result.row.arm.protocol
    if gain.other is None or not gain.is_tested:
        return "What it saves cannot be told without two seeds of an arm that has no assistant."
    other = gain.other.arm.label
    if gain.verdict != "better" or not gain.saved.cost > 0:
        return f"Added to {other}, it is not shown to save any label."
    saved = protocol.spell(gain.saved.cost)
    if gain.saves_more_than_shown:
        first, last = (protocol.spell(protocol.budgets[end]) for end in (0, -1))
        amount = f"at least {saved}: {first} with it score more than {last} without"
    else:
        amount = f"{saved} (95% interval {gain.saved.low:z,.0f} to {gain.saved.high:z,.0f})"
    if protocol.unit == "labels":
        price = f"{result.break_even:.1%} of one by the labeller"
    else:
        price = f"${result.break_even:.2g}"
    return (
        f"Added to {other}, it saves {amount}. For a pool of {result.row.arm.dataset.pool:,} "
        f"texts, that pays if one of its labels costs less than {price}."
    )


def _cost(result: AssistantResult) -> str | None:
    costs = [each.cost for each in result.row.runs.summary.assistant if each.cost is not None]
    if not costs:
        return None
    cost = fmean(costs)
    each = cost / result.row.arm.dataset.pool
    return f"Its labels for one pool cost ${cost:,.2f}, which is ${each:.2g} each."


def _left_out(result: AssistantResult) -> str | None:
    share = 1 - result.row.runs.summary.assisted_share
    if not share:
        return None
    return f"It was left out of {share:.0%} of the fits, where it was not shown to help."


def _alone(result: AssistantResult) -> str | None:
    if math.isnan(result.score):
        return None
    protocol, lead = result.row.arm.protocol, result.lead
    if math.isnan(lead.p):
        conclusion = "There are too few seeds to test that."
    elif lead.p >= ALPHA:
        conclusion = "There is no evidence that either is better."
    elif lead.delta > 0:
        conclusion = "Simply asking the assistant beats the classifier."
    else:
        conclusion = "The classifier beats simply asking the assistant."
    return (
        f"By itself it scores {result.score:.3f}, and the best classifier that it helped "
        f"{result.best.final.mean:.3f} at {protocol.spell(protocol.budgets[-1])}. {conclusion}"
    )
