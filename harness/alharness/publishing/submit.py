"""Copies complete sets of runs from a results folder into a leaderboard."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import Any

from alharness.errors import UsageError, check_name
from alharness.notices import notice
from alharness.publishing import readme, submission
from alharness.publishing.addresses import is_web_address, source_of
from alharness.publishing.admission import Admission, admit
from alharness.publishing.submission import Provenance, Submission
from alharness.registry.discovery import Origin, Registry
from alharness.results.store import ArmRecords, Store, write_atomically


def submit(
    registry: Registry, results: Store, board: Store, *, replace: bool, sources: Mapping[str, str]
) -> list[str]:
    """Return a line for each arm. Every reason to refuse is found before anything is written."""
    _check_destination(board.folder)
    if results.folder.resolve() == board.folder.resolve():
        _write_readme(board)
        return [f"{board.folder / readme.FILE} is made again from the records."]
    if board.folder.resolve().is_relative_to(results.folder.resolve()):
        raise UsageError(f"--to must lie outside {results.folder}, or its runs would count twice.")
    admitted = admit(registry, results, board, replace=replace)
    _check_sources(admitted, sources)
    entries = [(each, _submission(registry, each.runs, sources)) for each in admitted]
    if not (replace or sources) and all(each.action == "there already" for each in admitted):
        raise UsageError("The leaderboard has all these runs already. Nothing was copied.")
    if readme.readme_in(board.folder) is None:
        notice(f"Starting a new leaderboard in {board.folder}.")
    _point_out_missing_sources(d for each, d in entries if each.action != "there already")
    lines = []
    for each, described in entries:
        if each.action != "there already":
            _copy(each.runs, described, each.old, board)
        is_amended = _add_sources(board.arm_folder(each.runs.arm), sources)
        lines.append(f"{each.runs.arm}: {each.action}{', and given its address' * is_amended}")
    _write_readme(board)
    return lines


def _check_destination(folder: Path) -> None:
    if folder.is_file():
        raise UsageError(f"--to must name a folder, and {folder} is a file.")
    text = readme.readme_in(folder)
    if text is not None and readme.MARK not in text:
        raise UsageError(
            f"{folder / readme.FILE} is no leaderboard's, and would be overwritten. "
            "Name a leaderboard or a new folder with --to."
        )
    for parent in folder.resolve().parents:
        if readme.MARK in (readme.readme_in(parent) or ""):
            raise UsageError(f"{folder} lies inside a leaderboard: name {parent} with --to.")
    if any(folder.rglob("asked")):
        raise UsageError(f"{folder} holds results of bench. Name a leaderboard or a new folder.")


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


def _check_sources(admitted: Sequence[Admission], sources: Mapping[str, str]) -> None:
    arms = [each.runs.arm for each in admitted]
    names = {plugin.name for arm in arms for plugin in arm.components.values()}
    names |= {arm.dataset.name.partition(":")[0] for arm in arms}
    for name, address in sources.items():
        check_name("submitted plugin or data set", name, names)
        if not is_web_address(address):
            raise UsageError(f"--source needs a plain http or https address, not {address!r}.")


def _point_out_missing_sources(submissions: Iterable[Submission]) -> None:
    for plugin in dict.fromkeys(plugin for each in submissions for plugin in each.plugins):
        if plugin.source is None and plugin.distribution != "alharness":
            notice(
                f"The {plugin.kind} {plugin.name} has no source address, so others cannot fetch it "
                f"to verify. Add one with --source {shlex.quote(f'{plugin.name}=URL')}"
            )


def _add_sources(folder: Path, sources: Mapping[str, str]) -> bool:
    """Fill in the addresses that an entry lacks, and say whether it lacked any."""
    described = submission.submission_in(folder) if sources else None
    if described is None:
        return False
    plugins = tuple(
        plugin.model_copy(update={"source": plugin.source or sources.get(plugin.name)})
        for plugin in described.plugins
    )
    _describe(folder, described.model_copy(update={"plugins": plugins}))
    return plugins != described.plugins


def _describe(folder: Path, described: Submission) -> None:
    write_atomically(folder / submission.FILE, f"{described.model_dump_json(indent=1)}\n".encode())


def _copy(runs: ArmRecords, described: Submission, old: ArmRecords | None, board: Store) -> None:
    """The old runs go only once the new ones are in place."""
    for record in runs.records:
        board.save_record(record)
    folder = board.arm_folder(runs.arm)
    _describe(folder, described)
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
