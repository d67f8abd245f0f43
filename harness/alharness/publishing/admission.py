"""Decides which arms a leaderboard takes, and what becomes of those that it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from alharness.errors import UsageError
from alharness.notices import counted, notice
from alharness.publishing import submission
from alharness.registry.discovery import Registry
from alharness.results.store import ArmRecords, Store, slot_of


@dataclass(frozen=True)
class Admission:
    runs: ArmRecords
    old: ArmRecords | None
    action: Literal["added", "replaced", "there already"]


def admit(registry: Registry, results: Store, board: Store, *, replace: bool) -> list[Admission]:
    """Raises `UsageError` unless all can be carried out."""
    present = {slot_of(runs.arm): runs for runs in _submitted(board)}
    offered = {slot_of(runs.arm): runs for runs in _complete_arms(registry, results)}
    for fault in submission.split_tables(list((present | offered).values())):
        raise UsageError(
            f"With the leaderboard's, {fault}, and could not be compared. Nothing was copied: "
            "run with the leaderboard's version, or submit all that table's arms anew."
        )
    return [_admission(runs, present.get(slot), replace) for slot, runs in offered.items()]


def _admission(runs: ArmRecords, old: ArmRecords | None, replace: bool) -> Admission:
    if old is None:
        return Admission(runs, old, "added")
    same_version = runs.arm.identity == old.arm.identity
    ours, theirs = _outcomes(runs), _outcomes(old)
    is_contained = same_version and ours == theirs[: len(ours)]
    # Everyone brings the baseline along, and other hardware rounds it differently.
    is_shared = same_version and runs.arm.is_baseline
    has_fewer_seeds = len(ours) < len(theirs)
    if replace:
        stays = (is_shared and is_contained) or ((is_shared or is_contained) and has_fewer_seeds)
    elif not (stays := is_shared or is_contained):
        raise UsageError(
            f"The leaderboard's entry for {runs.arm} differs from yours. "
            "Nothing was copied: --replace replaces it."
        )
    return Admission(runs, old, "there already" if stays else "replaced")


def _outcomes(runs: ArmRecords) -> Sequence[object]:
    return [[r.model_dump(exclude={"seconds"}) for r in record.rounds] for record in runs.records]


def _complete_arms(registry: Registry, results: Store) -> list[ArmRecords]:
    """Trial runs under other protocols share most results folders, so they are only passed over."""
    ranked, arms = submission.ranked_protocols(registry), results.latest()
    reasons = [submission.why_unranked(runs.arm, ranked) for runs in arms]
    eligible = [runs for runs, reason in zip(arms, reasons, strict=True) if not reason]
    distinct = list(dict.fromkeys(filter(None, reasons)))
    if not eligible:
        raise UsageError(f"No arm in {results.folder} can be submitted: {'; '.join(distinct)}.")
    for runs in eligible:
        for fault in submission.lacking_seeds(runs, ranked[runs.arm.protocol.name].seeds):
            raise UsageError(
                f"{runs.arm} cannot be submitted: {fault}. Finish it with bench. "
                "Nothing was copied."
            )
        for fault in submission.misnamed_plugins(runs.arm):
            raise UsageError(f"{runs.arm} cannot be submitted: {fault}. Nothing was copied.")
    for reason in distinct:
        notice(f"Refused, {counted(reasons.count(reason), 'arm')}: {reason}.")
    return eligible


def _submitted(board: Store) -> list[ArmRecords]:
    """An arm whose copying was cut short has no submission file yet, and does not count."""
    if not any(board.folder.rglob("seed-*.json")):
        return []
    return [r for r in board.latest() if (board.arm_folder(r.arm) / submission.FILE).is_file()]
