"""The checks that need neither data nor plugins: format, fingerprints, seeds and tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from alharness.errors import AlharnessError, UsageError
from alharness.leaderboard import readme, rules
from alharness.leaderboard.verifying.findings import Finding, Findings
from alharness.notices import counted, notice
from alharness.records import Arm, Record, digest
from alharness.registry.discovery import Registry
from alharness.roles import ROLES
from alharness.store.files import ArmRecords, Submission
from alharness.store.folder import Store, versions_in
from alharness.store.reading import Found, read_all
from alharness.store.versions import shown, slot_of
from alharness.study.arms import CEILING_PLUGINS
from alharness.study.plan import Plan
from alharness.study.protocol import Protocol, recorded_protocol
from alharness.study.selection import as_asked, lacking_arms


def inspect_files(
    registry: Registry, paths: Sequence[str | Path], plan: Plan | None = None
) -> Findings:
    """Check the files of these folders. With a study's plan, report on its arms alone."""
    findings, ranked = Findings(), rules.ranked_protocols(registry)
    # The shell's leaderboard/* also names the README.
    folders = [p for p in map(Path, paths) if not p.is_file() or p.suffix in (".json", ".gz")]
    for store in map(Store, folders or paths):
        versions = _versions(store, findings.faults)
        has_readme = readme.MARK in (readme.readme_in(store.folder) or "")
        is_leaderboard = has_readme or any(runs.file for runs in versions)
        arms = versions if is_leaderboard else shown(versions)
        if hidden := len(versions) - len(arms):
            notice(f"Passed over: {counted(hidden, 'older version')}, which no table shows.")
        found = [
            Finding(runs, _whole_folder(store, runs.arm), is_leaderboard, list(_arm_faults(runs)))
            for runs in arms
        ]
        for finding in found:
            if is_leaderboard and not finding.faults:
                finding.faults += _entry_faults(finding.runs, ranked)
        findings.arms += found
        if is_leaderboard and not any(finding.faults for finding in found):
            findings.faults += _leaderboard_faults(store, versions)
    if plan:
        _narrow_to(plan, findings)
    return findings


def _narrow_to(plan: Plan, findings: Findings) -> None:
    planned = {each.arm.identity: each for each in plan.arms}
    findings.arms = [each for each in findings.arms if each.runs.arm.identity in planned]
    findings.is_of_a_study = True
    for finding in findings.arms:
        finding.runs = as_asked(finding.runs, planned[finding.runs.arm.identity])
        finding.faults = finding.faults or list(rules.seed_faults(finding.runs, 1))
    if lacking := lacking_arms(plan, [finding.runs for finding in findings.arms]):
        findings.faults.append(f"Missing: {lacking}")


def _whole_folder(part: Store, arm: Arm) -> Path:
    """Return the results folder or leaderboard, where the user has named only a part of it."""
    named = part.folder.resolve()
    for folder in named.parents:
        place = Store(folder).arm_folder(arm)
        if place.is_relative_to(named) and place.is_dir():
            return folder
    return named


def _versions(store: Store, faults: list[str]) -> list[ArmRecords]:
    """Read the folder's arms, and add a fault for each damaged or misplaced file."""
    store.require()
    before = len(faults)
    files = read_all(
        store.folder, lambda path, error: faults.append(f"{path} is damaged ({error})")
    )
    folders: dict[str, Path] = {}

    def is_in_place(path: Path, stored: Found) -> bool:
        if isinstance(stored, Submission):
            fault = path.resolve().parent.name != store.arm_folder(stored.records[0].run.arm).name
        elif isinstance(stored, Record):
            fault = path.resolve().parts[-2:] != store.path(stored.run).parts[-2:]
        else:
            return True
        if fault:
            faults.append(f"{path} does not have the fingerprints or seed of its name")
        elif (first := folders.setdefault(path.resolve().parent.name, path.parent)) != path.parent:
            fault = True
            if (repeat := f"{path.parent} repeats {first}") not in faults:
                faults.append(repeat)
        return not fault

    versions = versions_in(pair for pair in files if is_in_place(*pair))
    if not versions and len(faults) == before:
        raise UsageError(f"{store.folder} holds no records.")
    return versions


def _arm_faults(runs: ArmRecords) -> Iterator[str]:
    """Yield the faults that an arm's records show by themselves."""
    arm = runs.arm
    yield from rules.seed_faults(runs, 1)
    if any(_what_ran(record.run.arm) != _what_ran(arm) for record in runs.records):
        yield "its records disagree about what was run"
    compared = {role: p.label for role, p in arm.components.items() if ROLES[role].is_compared}
    if arm.ceiling and compared != CEILING_PLUGINS:
        yield "it is called the ceiling, but has plugins of its own"
    if digest(arm.protocol.settings) != arm.protocol.fingerprint:
        yield "its protocol's settings are not those of its fingerprint"
    try:
        if recorded_protocol(arm.protocol).unit != arm.protocol.unit:
            yield "its unit is not its protocol's"
    except UsageError as error:
        yield str(error).removesuffix(".")


def _entry_faults(runs: ArmRecords, ranked: dict[str, Protocol]) -> Iterator[str]:
    """Yield the rules of a leaderboard that this arm breaks."""
    if runs.file is None:
        yield "it is no submission: add it with alharness submit"
    elif reason := rules.why_unranked(runs.arm, ranked):
        yield reason
    else:
        yield from rules.seed_faults(runs, ranked[runs.arm.protocol.name].seeds)
        yield from rules.misnamed_plugins(runs.arm)
        view = rules.ranked_view(runs.arm, ranked)
        if any(getattr(runs.arm.protocol, key) != value for key, value in view.items()):
            yield "its metrics or baseline are not its protocol's"
        stated = {(p.kind, p.name, p.distribution, p.version) for p in runs.plugins}
        if not stated.issuperset(rules.plugins_in(runs)):
            yield "its submission names other plugins than its records"


def _leaderboard_faults(store: Store, versions: Sequence[ArmRecords]) -> Iterator[str]:
    """Yield the faults of the leaderboard as a whole. Only a baseline or ceiling may repeat."""
    arms = shown(versions)
    identities = {slot_of(runs.arm): runs.arm.identity for runs in arms}
    uses = Counter(slot_of(runs.arm) for runs in versions)
    for runs in versions:
        slot = slot_of(runs.arm)
        is_shared = runs.arm.is_reference and runs.arm.identity == identities[slot]
        if uses[slot] > 1 and not is_shared:
            yield f"{runs.file} is one of {uses[slot]} versions of an arm"
    yield from rules.split_tables(arms)
    if (written := readme.readme_in(store.folder)) is None:  # A part of a leaderboard.
        return
    for runs in versions:
        if runs.file and runs.file.parent != (place := store.arm_folder(runs.arm)):
            yield f"{runs.file.parent} belongs in {place.parent}"
    yield from _readme_faults(store.folder, written, versions)


def _readme_faults(folder: Path, written: str, versions: Sequence[ArmRecords]) -> Iterator[str]:
    remedy = f"alharness submit {folder} --to {folder} makes it again"
    if (covered := readme.covered_by(written)) is None:
        notice(f"{folder / readme.FILE} does not say what it covers, and is not checked: {remedy}.")
        return
    try:
        arms = [runs for tag, runs in readme.tags_of(versions).items() if tag in covered]
        fresh = readme.readme_for(arms)
    except AlharnessError as error:
        yield str(error).removesuffix(".")
        return
    if row := readme.first_false_row(written, fresh):
        yield f"{folder / readme.FILE} does not match the records, for {row}: {remedy}"
    elif written != fresh:
        notice(
            f"{folder / readme.FILE} is not as this release would write it, so only the scores and "
            f"verdicts in its tables are checked: {remedy}."
        )


def _what_ran(arm: Arm) -> object:
    """Return what all records of an arm must agree on. A later release may have added seeds."""
    plugins = [(p.name, p.parameters, p.ignores_weights) for p in arm.components.values()]
    data = arm.dataset.name, arm.dataset.content
    return arm.key, arm.ceiling, data, arm.protocol.settings, arm.protocol.budgets, plugins
