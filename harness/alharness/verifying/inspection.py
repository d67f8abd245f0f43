"""The checks that need neither data nor plugins: format, fingerprints, seeds and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from alharness.errors import AlharnessError, UsageError
from alharness.notices import counted, notice
from alharness.publishing import readme, submission
from alharness.records import Arm, Record, digest
from alharness.registry.discovery import Registry
from alharness.results.store import ArmRecords, DamagedError, Store, read_stored
from alharness.running.protocol import Protocol, recorded_protocol
from alharness.verifying.findings import Finding, Findings


@dataclass
class _Contents:
    """What lies under a path."""

    arms: list[ArmRecords] = field(default_factory=list)
    """In the versions that tables show."""
    folders: dict[str, Path] = field(default_factory=dict)
    """By identity, for every version."""
    faults: list[str] = field(default_factory=list)
    """Of single files."""
    is_leaderboard: bool = False


def inspect_files(registry: Registry, paths: Sequence[str | Path]) -> Findings:
    findings, ranked = Findings(), submission.ranked_protocols(registry)
    # The shell's leaderboard/* also names the README.
    folders = [path for path in map(Path, paths) if not path.is_file() or path.suffix == ".json"]
    for store in map(Store, folders or paths):
        contents = _read_contents(store)
        found = [
            Finding(runs, contents.is_leaderboard, list(_arm_faults(runs)))
            for runs in contents.arms
        ]
        for finding in found:
            if finding.is_entry and not finding.faults:
                folder = contents.folders[finding.runs.arm.identity]
                finding.faults += _entry_faults(finding.runs, folder, ranked)
        findings.arms += found
        findings.faults += dict.fromkeys(contents.faults)
        if not any(finding.faults for finding in found):  # Or its tables may make no sense.
            findings.faults += _folder_faults(store, contents)
    return findings


def _read_contents(store: Store) -> _Contents:
    """Where tables leave a bad file out, this makes it a fault."""
    store.require()
    has_readme = readme.MARK in (readme.readme_in(store.folder) or "")
    contents = _Contents(is_leaderboard=has_readme or any(store.folder.rglob(submission.FILE)))
    records = []
    for path in sorted(store.folder.rglob("seed-*.json")):
        try:
            record = read_stored(path, Record)
        except DamagedError as error:
            contents.faults.append(f"{path} is damaged ({error})")
            continue
        if record is None:
            continue
        identity = record.run.arm.identity
        if path.resolve().parts[-2:] != store.path(record.run).parts[-2:]:
            contents.faults.append(f"{path} does not have the fingerprints or seed of its name")
        elif contents.folders.setdefault(identity, path.parent) != path.parent:
            contents.faults.append(f"{path.parent} repeats {contents.folders[identity]}")
        else:
            records.append(record)
    for path in sorted(store.folder.rglob(submission.FILE)):
        if not any(path.parent.glob("seed-*.json")):
            contents.faults.append(f"{path} has no records beside it")
    contents.arms = store.latest_of(records)
    if not contents.arms and not contents.faults:
        raise UsageError(f"{store.folder} holds no records.")
    return contents


def _arm_faults(runs: ArmRecords) -> Iterator[str]:
    """Those that the records show by themselves."""
    arm = runs.arm
    yield from submission.lacking_seeds(runs, 1)
    if any(_rules(record.run.arm) != _rules(arm) for record in runs.records):
        yield "its records disagree about what was run"
    if digest(arm.protocol.settings) != arm.protocol.fingerprint:
        yield "its protocol's settings are not those of its fingerprint"
    try:
        protocol = recorded_protocol(arm.protocol)
    except UsageError as error:
        yield str(error).removesuffix(".")
        return
    baseline = {role: label.partition(":")[0] for role, label in arm.protocol.baseline.items()}
    named = {role: choice.partition(":")[0] for role, choice in protocol.baseline}
    if (arm.protocol.metrics, arm.protocol.unit, baseline) != (
        protocol.metrics,
        protocol.unit,
        named,
    ):
        yield "its metrics, unit or baseline are not its protocol's"


def _entry_faults(runs: ArmRecords, folder: Path, ranked: dict[str, Protocol]) -> Iterator[str]:
    """The further rules of a leaderboard."""
    try:
        described = submission.submission_in(folder)
    except DamagedError as error:
        yield f"its {submission.FILE} is damaged ({error})"
        return
    if described is None:
        yield f"it has no {submission.FILE}: add it with alharness submit"
    elif reason := submission.why_unranked(runs.arm, ranked):
        yield reason
    else:
        seeds = max(described.seeds, ranked[runs.arm.protocol.name].seeds)
        yield from submission.lacking_seeds(runs, seeds)
        yield from submission.misnamed_plugins(runs.arm)
        stated = {(p.kind, p.name, p.distribution, p.version) for p in described.plugins}
        if not stated.issuperset(submission.plugins_in(runs)):
            yield f"its {submission.FILE} names other plugins than its records"


def _folder_faults(store: Store, contents: _Contents) -> Iterator[str]:
    shown = {runs.arm.identity for runs in contents.arms}
    hidden = [folder for identity, folder in contents.folders.items() if identity not in shown]
    if not contents.is_leaderboard:
        if hidden:
            notice(f"Passed over: {counted(len(hidden), 'older version')}, which no table shows.")
        return
    yield from (f"{folder} is a second version of an arm" for folder in hidden)
    yield from submission.split_tables(contents.arms)
    if (written := readme.readme_in(store.folder)) is None:  # A part of a leaderboard.
        return
    for runs in contents.arms:
        if (folder := contents.folders[runs.arm.identity]) != store.arm_folder(runs.arm):
            yield f"{folder} belongs in {store.arm_folder(runs.arm).parent}"
    try:
        if written != readme.readme_for(contents.arms):
            yield (
                f"{store.folder / readme.FILE} does not match the records: "
                f"alharness submit {store.folder} --to {store.folder} makes it again"
            )
    except AlharnessError as error:
        yield str(error).removesuffix(".")


def _rules(arm: Arm) -> object:
    """Without plugins' versions: a later release may add seeds, if the code is the same."""
    return arm.dataset, arm.protocol, [(p.name, p.parameters) for p in arm.components.values()]
