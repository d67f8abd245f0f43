"""Picks a study's own arms out of a folder that may hold others too."""

from collections.abc import Sequence
from dataclasses import replace

from alharness.errors import UsageError
from alharness.notices import counted, notice
from alharness.store.files import ArmRecords
from alharness.study.plan import Plan, PlannedArm


def select(plan: Plan, stored: Sequence[ArmRecords]) -> list[ArmRecords]:
    """Keep the plan's arms, each with the plan's number of seeds, baseline and metrics."""
    planned = {each.arm.identity: each for each in plan.arms}
    kept = [
        as_asked(runs, planned[runs.arm.identity])
        for runs in stored
        if runs.arm.identity in planned
    ]
    if not kept:
        raise UsageError("The folder has no run of this study. Give the study to bench first.")
    if lacking := lacking_arms(plan, kept):
        notice(f"Left out: {lacking}. Give the study to bench to make them.")
    return kept


def as_asked(runs: ArmRecords, planned: PlannedArm) -> ArmRecords:
    records = runs.records
    if any(seed >= planned.seeds for seed in runs.summary.seeds):
        records = [record for record in records if record.run.seed < planned.seeds]
    arm = runs.arm.model_copy(update={"protocol": planned.arm.protocol})
    return replace(runs, arm=arm, records=records, seeds_asked=planned.seeds)


def lacking_arms(plan: Plan, stored: Sequence[ArmRecords]) -> str | None:
    """Say how many of the plan's arms are not among the stored ones, if any."""
    there = {runs.arm.identity for runs in stored}
    absent = [planned.arm for planned in plan.arms if planned.arm.identity not in there]
    if not absent:
        return None
    return f"{counted(len(absent), 'arm')} of the study without runs, such as {absent[0]}"
