"""Copies complete sets of runs from a results folder into a leaderboard."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import Any

from alharness.errors import UsageError, check_name
from alharness.notices import counted, notice
from alharness.publishing import readme, submission
from alharness.publishing.addresses import is_web_address, source_of
from alharness.publishing.submission import Provenance, Submission
from alharness.registry.discovery import Origin, Registry
from alharness.results.store import ArmRecords, Store, slot_of, write_atomically


def submit(
    registry: Registry, results: Store, board: Store, *, replace: bool, sources: Mapping[str, str]
) -> Iterator[str]:
    """Yield a line for each arm. Every reason to refuse is found before anything is written."""
    _check_destination(board.folder)
    if results.folder.resolve() == board.folder.resolve():
        _write_readme(board)
        yield f"{board.folder / readme.FILE} is made again from the records."
        return
    if board.folder.resolve().is_relative_to(results.folder.resolve()):
        raise UsageError(f"--to must lie outside {results.folder}, or its runs would count twice.")
    for address in sources.values():
        if not is_web_address(address):
            raise UsageError(f"--source needs a plain http or https address, not {address!r}.")
    offered = _complete_arms(registry, results)
    entries = [(runs, _submission(registry, runs, sources)) for runs in offered]
    _check_sources(entries, sources)
    present = {slot_of(runs.arm): runs for runs in _submitted(board)}
    _check_tables_stay_whole(offered, present)
    if not replace:
        _check_nothing_is_replaced(offered, present)
    for runs, described in entries:
        old = present.get(slot_of(runs.arm))
        if old is None or replace:
            _copy(runs, described, old, board)
        outcome = "added" if old is None else "replaced" if replace else "there already"
        yield f"{runs.arm}: {outcome}"
    _write_readme(board)


def _check_destination(folder: Path) -> None:
    if folder.is_file():
        raise UsageError(f"--to must name a folder, and {folder} is a file.")
    text = readme.readme_in(folder)
    if text is not None and readme.MARK not in text:
        raise UsageError(
            f"{folder / readme.FILE} is no leaderboard's, and would be overwritten. "
            "Name a leaderboard or a new folder with --to."
        )
    if any(folder.rglob("asked")):
        raise UsageError(f"{folder} holds results of bench. Name a leaderboard or a new folder.")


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
    if not next(board.folder.rglob("seed-*.json"), None):
        return []
    return [r for r in board.latest() if (board.arm_folder(r.arm) / submission.FILE).is_file()]


def _check_tables_stay_whole(
    offered: Sequence[ArmRecords], present: Mapping[tuple[str, ...], ArmRecords]
) -> None:
    afterwards = {**present, **{slot_of(runs.arm): runs for runs in offered}}
    for fault in submission.split_tables(list(afterwards.values())):
        raise UsageError(
            f"With the leaderboard's, {fault}, and could not be compared. Nothing was copied: "
            "run with the leaderboard's version, or submit all that table's arms anew."
        )


def _check_nothing_is_replaced(
    offered: Sequence[ArmRecords], present: Mapping[tuple[str, ...], ArmRecords]
) -> None:
    pairs = [(runs, present[slot]) for runs in offered if (slot := slot_of(runs.arm)) in present]
    for runs, old in pairs:
        # Everyone runs the baseline, and other hardware rounds differently.
        is_shared = runs.arm.is_baseline and runs.arm.identity == old.arm.identity
        if not is_shared and _outcome(runs) != _outcome(old):
            raise UsageError(
                f"The leaderboard has other runs of {runs.arm}. "
                "Nothing was copied: --replace replaces them."
            )
    if len(pairs) == len(offered):
        raise UsageError("The leaderboard has all these arms already: --replace replaces them.")


def _outcome(runs: ArmRecords) -> object:
    rounds = (round_ for record in runs.records for round_ in record.rounds)
    return runs.arm.identity, [round_.model_dump(exclude={"seconds"}) for round_ in rounds]


def _submission(registry: Registry, runs: ArmRecords, sources: Mapping[str, str]) -> Submission:
    def provenance(kind: Any, name: str, package: str | None, version: str | None) -> Provenance:
        source = sources.get(name, package and source_of(package))
        return Provenance(
            kind=kind, name=name, distribution=package, version=version, source=source
        )

    name = runs.arm.dataset.name.partition(":")[0]
    offers = registry.offers("dataset").get(name)
    origin = offers[0].origin if offers else Origin(name)
    used = [("dataset", name, origin.distribution, origin.version), *submission.plugins_in(runs)]
    return Submission(seeds=len(runs.records), plugins=tuple(starmap(provenance, used)))


def _check_sources(
    entries: Sequence[tuple[ArmRecords, Submission]], sources: Mapping[str, str]
) -> None:
    plugins = dict.fromkeys(plugin for _, described in entries for plugin in described.plugins)
    for name in sources:
        check_name("submitted plugin or data set", name, {plugin.name for plugin in plugins})
    for plugin in plugins:
        if plugin.source is None and plugin.distribution != "alharness":
            notice(
                f"The {plugin.kind} {plugin.name} has no source address, so others cannot fetch it "
                f"to verify. Give one with --source {plugin.name}=URL."
            )


def _copy(runs: ArmRecords, described: Submission, old: ArmRecords | None, board: Store) -> None:
    """The old runs go only once the new ones are in place."""
    for record in runs.records:
        board.save_record(record)
    folder = board.arm_folder(runs.arm)
    write_atomically(folder / submission.FILE, f"{described.model_dump_json(indent=1)}\n".encode())
    if old is None:
        return
    kept = {board.path(record.run) for record in runs.records}
    for path in {board.path(record.run) for record in old.records} - kept:
        path.unlink(missing_ok=True)
    if (old_folder := board.arm_folder(old.arm)) != folder:
        (old_folder / submission.FILE).unlink(missing_ok=True)
        with suppress(OSError):  # Someone keeps another file there.
            old_folder.rmdir()


def _write_readme(board: Store) -> None:
    write_atomically(board.folder / readme.FILE, readme.readme_for(board.latest()).encode())
