"""Checks what a run bought against its pool and its prices."""

from collections.abc import Iterator

from alharness.records import Record
from alharness.results.store import ArmRecords
from alharness.running.schedule import money
from alharness.running.stage import Stage


def book_faults(runs: ArmRecords, stage: Stage) -> Iterator[str]:
    """In every round of every run: was each label paid for, and from the pool?"""
    data = stage.data.model_copy(update={"name": runs.arm.dataset.name})
    if (runs.arm.dataset, runs.arm.protocol.budgets) != (data, stage.schedule.budgets):
        yield "its sizes or budgets are not those that its protocol gives on this data"
        return
    pool = set(stage.split.pool.ids.tolist())
    for record in runs.records:
        if fault := _first_book_fault(record, stage, pool):
            yield f"seed {record.run.seed} {fault}"


def _first_book_fault(record: Record, stage: Stage, pool: set[int]) -> str | None:
    schedule = stage.schedule
    unlabelled, unwritten = set(pool), set(range(len(stage.split.generated or ())))
    spent = 0.0
    for number, round_ in enumerate(record.rounds):
        bought, stock = (
            (round_.picked, unlabelled) if round_.picked else (round_.generated, unwritten)
        )
        is_mixed = round_.picked and (round_.generated or round_.assumed)
        is_new = len(stock.intersection(bought)) == len(bought) > 0
        if is_mixed or not is_new or not pool.issuperset(round_.assumed):
            return f"takes a text twice, or one from outside the pool, in round {number}"
        stock.difference_update(bought)
        price = schedule.price(generated=not round_.picked)
        before, spent = spent, money(spent + len(bought) * price)
        if (round_.cost, round_.labels) != (spent, len(pool) - len(unlabelled)):
            return f"misstates its cost or labels in round {number}"
        is_scored = schedule.is_scored(before, spent, price) or round_ is record.rounds[-1]
        if len(round_.evaluations) != schedule.restarts * is_scored:
            return f"lacks a score, or has one too many, in round {number}"
    dearest = max(schedule.label_price, schedule.generate_price or 0)
    has_ended = {
        "budget": 0 <= money(schedule.budgets[-1] - spent) < dearest,
        "pool": not unlabelled,
        "generated": stage.split.generated is not None and not unwritten,
    }
    return None if has_ended[record.ending] else "does not end at the budget"
