"""Packs complete sets of runs from a results folder into a leaderboard."""

import json
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import PackageNotFoundError, distribution
from itertools import starmap
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from alharness.errors import UsageError, check_name
from alharness.leaderboard import readme, rules
from alharness.leaderboard.admission import Admission, admit
from alharness.notices import notice
from alharness.records import FORMAT, Record
from alharness.registry.discovery import Origin, Registry
from alharness.store.files import ArmRecords, PluginSource, Submission, is_web_address
from alharness.store.folder import Store, write_atomically
from alharness.store.migration import files_of
from alharness.store.reading import TIMING

_SOURCE_LABELS = ("source", "sourcecode", "repository", "github", "homepage")
"""The keys of `[project.urls]` that may lead to the code, the likeliest first."""


def submit(
    registry: Registry, results: Store, board: Store, *, replace: bool, sources: Mapping[str, str]
) -> list[str]:
    """Copy the arms in, and return a line for each. Nothing is written if any is refused."""
    _check_destination(board.folder)
    if results.folder.resolve() == board.folder.resolve():
        _write_readme(board)
        return [f"{board.folder / readme.FILE} is made again from the records."]
    if board.folder.resolve().is_relative_to(results.folder.resolve()):
        raise UsageError(f"--to must lie outside {results.folder}, or its runs would count twice.")
    admitted = admit(registry, results, board, replace=replace)
    _check_sources(admitted, sources)
    submissions = [_submission(registry, each, sources) for each in admitted]
    if not (replace or sources or any(submissions)):
        raise UsageError("The leaderboard has all these runs already. Nothing was copied.")
    if (written := readme.readme_in(board.folder)) is None:
        notice(f"Starting a new leaderboard in {board.folder}.")
    _point_out_missing_sources(filter(None, submissions))
    lines, gone = [], []
    for each, submission in zip(admitted, submissions, strict=True):
        if submission:  # The old runs go only once the new ones are in place.
            path = board.save_submission(submission)
            gone += [_removed(old) for old in each.old if old.file != path]
        is_amended = bool(submission) and each.action == "there already"
        amendment = ", and given its address" if is_amended else ""
        lines.append(f"{each.runs.arm}: {each.action}{amendment}")
    if written is None or readme.shows_any(written, gone):
        _write_readme(board)
    elif any(submissions):
        folder = shlex.quote(str(board.folder))
        notice(
            "Commit the new files. The leaderboard's maintainer adds them to its README with: "
            f"alharness submit {folder} --to {folder}"
        )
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


def _submission(
    registry: Registry, admission: Admission, sources: Mapping[str, str]
) -> Submission | None:
    """Make the file to write, or return None if the leaderboard has the runs and addresses."""
    if admission.action != "there already":
        runs, plugins = admission.runs, _plugin_sources(registry, admission.runs, sources)
    else:
        runs = admission.old[-1]
        plugins = tuple(
            plugin.model_copy(update={"source": plugin.source or sources.get(plugin.name)})
            for plugin in runs.plugins
        )
        if plugins == runs.plugins:
            return None
    view = rules.ranked_view(runs.arm, rules.ranked_protocols(registry))
    records = tuple(_for_the_public(record, view) for record in runs.records)
    return Submission(format=FORMAT, seeds=len(records), plugins=plugins, records=records)


def _for_the_public(record: Record, view: Mapping[str, object]) -> Record:
    """Strip a record of what concerns one machine's files, or one user's view."""
    arm = record.run.arm
    arm = arm.model_copy(update={"edition": "", "protocol": arm.protocol.model_copy(update=view)})
    return record.model_copy(
        update={"run": record.run.model_copy(update={"arm": arm}), "inputs": ()}
    )


def _plugin_sources(
    registry: Registry, runs: ArmRecords, sources: Mapping[str, str]
) -> tuple[PluginSource, ...]:
    def plugin_source(
        kind: Any, name: str, package: str | None, version: str | None
    ) -> PluginSource:
        source = sources.get(name, package and source_of(package))
        return PluginSource(
            kind=kind, name=name, distribution=package, version=version, source=source
        )

    name = runs.arm.dataset.name.partition(":")[0]
    offers = registry.offers("dataset").get(name)
    origin = offers[0].origin if offers else Origin(name)
    used = [("dataset", name, origin.distribution, origin.version), *rules.plugins_in(runs)]
    return tuple(starmap(plugin_source, used))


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


def _removed(runs: ArmRecords) -> ArmRecords:
    assert runs.file is not None
    for path in files_of(runs.file):
        path.unlink(missing_ok=True)
    if {path.name for path in runs.file.parent.iterdir()} <= {TIMING}:
        shutil.rmtree(runs.file.parent)
    return runs


def _write_readme(board: Store) -> None:
    board.require()
    if not (submitted := [runs for runs in board.versions() if runs.file]):
        raise UsageError(f"{board.folder} holds no submissions.")
    write_atomically(board.folder / readme.FILE, readme.readme_for(submitted).encode())


def source_of(name: str) -> str | None:
    """Return the address of an installed distribution's source, if its metadata has one."""
    try:
        installed = distribution(name)
    except (PackageNotFoundError, ValueError):
        return None
    entries = (entry.partition(",") for entry in installed.metadata.get_all("Project-URL") or ())
    urls = {re.sub(r"[\W_]", "", label).lower(): url for label, _, url in entries}
    candidates = [urls.get(label, "") for label in _SOURCE_LABELS]
    candidates += installed.metadata.get_all("Home-page") or ()
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        candidates.append(origin["url"])
    return next(filter(is_web_address, map(_without_secrets, candidates)), None)


def _without_secrets(url: str) -> str:
    parts = urlsplit(url.strip())
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
