"""Decides which arms a leaderboard takes, and what becomes of those that it has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from alharness.errors import UsageError
from alharness.leaderboard import rules
from alharness.notices import counted, notice
from alharness.registry.discovery import Registry
from alharness.store.files import ArmRecords
from alharness.store.folder import Store
from alharness.store.versions import slot_of


@dataclass(frozen=True)
class Admission:
    """An arm that is submitted, and what the leaderboard does with it."""

    runs: ArmRecords
    old: list[ArmRecords]
    """The leaderboard's submissions of this arm. The last has the most seeds."""
    action: Literal["added", "replaced", "there already"]


def admit(registry: Registry, results: Store, board: Store, *, replace: bool) -> list[Admission]:
    """Decide what to do with each submitted arm, or raise `UsageError` if any is refused."""
    present: defaultdict[tuple[str, ...], list[ArmRecords]] = defaultdict(list)
    for runs in sorted(board.versions(), key=lambda runs: len(runs.records)):
        if runs.file:
            present[slot_of(runs.arm)].append(runs)
    offered = {slot_of(runs.arm): runs for runs in _complete_arms(registry, results)}
    for fault in rules.split_tables(
        list(({s: old[-1] for s, old in present.items()} | offered).values())
    ):
        raise UsageError(
            f"With the leaderboard's, {fault}, and could not be compared. Nothing was copied: "
            "run with the leaderboard's version, or submit all that table's arms anew."
        )
    return [_admission(runs, present[slot], replace) for slot, runs in offered.items()]


def _admission(runs: ArmRecords, present: list[ArmRecords], replace: bool) -> Admission:
    if not present:
        return Admission(runs, present, "added")
    old = present[-1]
    same_version = runs.arm.identity == old.arm.identity
    ours, theirs = _outcomes(runs), _outcomes(old)
    is_contained = same_version and ours == theirs[: len(ours)]
    # Everyone brings the baseline or ceiling along, and other hardware rounds them differently.
    is_shared = same_version and old.arm.is_reference
    has_fewer_seeds = len(ours) < len(theirs)
    if replace:
        stays = (is_shared and is_contained) or ((is_shared or is_contained) and has_fewer_seeds)
    elif not (stays := is_shared or is_contained):
        raise UsageError(
            f"The leaderboard's entry for {runs.arm} differs from yours. "
            "Nothing was copied: --replace replaces it."
        )
    return Admission(runs, present, "there already" if stays else "replaced")


def _outcomes(runs: ArmRecords) -> Sequence[object]:
    return [[r.model_dump(exclude={"seconds"}) for r in record.rounds] for record in runs.records]


def _complete_arms(registry: Registry, results: Store) -> list[ArmRecords]:
    """Return the arms under a ranked protocol, which must be complete. Others are passed over."""
    ranked, arms = rules.ranked_protocols(registry), results.latest()
    reasons = [rules.why_unranked(runs.arm, ranked) for runs in arms]
    eligible = [runs for runs, reason in zip(arms, reasons, strict=True) if not reason]
    distinct = list(dict.fromkeys(filter(None, reasons)))
    if not eligible:
        raise UsageError(f"No arm in {results.folder} can be submitted: {'; '.join(distinct)}.")
    for runs in eligible:
        for fault in rules.seed_faults(runs, ranked[runs.arm.protocol.name].seeds):
            raise UsageError(
                f"{runs.arm} cannot be submitted: {fault}. Finish it with bench. "
                "Nothing was copied."
            )
        for fault in rules.misnamed_plugins(runs.arm):
            raise UsageError(f"{runs.arm} cannot be submitted: {fault}. Nothing was copied.")
    for reason in distinct:
        notice(f"Refused, {counted(reasons.count(reason), 'arm')}: {reason}.")
    return eligible
