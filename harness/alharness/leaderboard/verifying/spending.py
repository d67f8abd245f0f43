"""Checks what a run bought against its pool and its prices."""

from collections.abc import Iterator

from alharness.data.split import remembered_split
from alharness.loop.spending import money
from alharness.records import Record
from alharness.store.files import ArmRecords
from alharness.study.prepared import PreparedData


def spending_faults(runs: ArmRecords, prepared: PreparedData) -> Iterator[str]:
    """Check that, in every round of every run, each label was paid for and came from the pool."""
    stated = runs.arm.dataset.content, runs.arm.protocol.budgets
    if stated != (prepared.data.content, prepared.spending.budgets):
        yield "its sizes or budgets are not those that its protocol gives on this data"
        return
    data = runs.arm.dataset  # Older records have neither a sketch nor groups.
    if (data.texts or data.grouping) and data.texts != prepared.data.texts:
        yield "its sketch of the texts, by which alike data sets count once, is not this data's"
    find_fault = _ceiling_fault if runs.arm.ceiling else _first_fault
    for record in runs.records:
        if fault := find_fault(record, prepared):
            yield f"seed {record.run.seed} {fault}"


def _ceiling_fault(record: Record, prepared: PreparedData) -> str | None:
    [cost] = prepared.spending.for_whole_pool(prepared.data.pool).budgets
    rounds = [(r.cost, r.picked + r.generated + r.assumed) for r in record.rounds]
    is_whole = rounds == [(cost, ())] and record.ending == "budget"
    return None if is_whole else "does not buy the whole pool in one round"


def _first_fault(record: Record, prepared: PreparedData) -> str | None:
    spending, split = prepared.spending, remembered_split(prepared.splitter, record.run.seed)
    pool = set(split.pool.ids.tolist())
    unlabelled, unwritten = set(pool), set(range(len(split.generated or ())))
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
        price = spending.price(generated=not round_.picked)
        before, spent = spent, money(spent + len(bought) * price)
        if (round_.cost, round_.labels) != (spent, len(pool) - len(unlabelled)):
            return f"misstates its cost or labels in round {number}"
        is_scored = spending.is_scored(before, spent, price) or round_ is record.rounds[-1]
        if len(round_.evaluations) != (record.run.arm.protocol.restarts if is_scored else 0):
            return f"lacks a score, or has one too many, in round {number}"
    dearest = max(spending.label_price, spending.generate_price or 0)
    has_ended = {
        "budget": 0 <= money(spending.budgets[-1] - spent) < dearest,
        "pool": not unlabelled,
        "generated": split.generated is not None and not unwritten,
    }
    return None if has_ended[record.ending] else "does not end at the budget"
