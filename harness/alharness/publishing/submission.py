"""The file that lies beside an arm's records in a leaderboard, and the rules for being there."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from alharness.publishing.addresses import is_web_address
from alharness.records import FORMAT, Arm
from alharness.registry.discovery import Registry
from alharness.registry.parameters import spell
from alharness.results.contests import by_setting
from alharness.results.store import ArmRecords, read_stored
from alharness.running.protocol import Protocol, load_protocol

FILE = "submission.json"


def _check_address(text: str) -> str:
    if not is_web_address(text):
        raise ValueError("it is no plain http or https address")
    return text


class Provenance(BaseModel):
    """Where a reader gets a plugin."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["dataset", "model", "sampler", "augmenter", "policy"]
    name: str
    distribution: str | None
    version: str | None
    source: Annotated[str, AfterValidator(_check_address)] | None


class Submission(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    seeds: Annotated[int, Field(gt=0, le=100_000)]
    plugins: tuple[Provenance, ...]


def submission_in(folder: Path) -> Submission | None:
    """Raises `DamagedError`."""
    return read_stored(folder / FILE, Submission)


def ranked_protocols(registry: Registry) -> dict[str, Protocol]:
    offered = {name: load_protocol(registry, name)[1] for name in registry.offers("protocol")}
    return {name: protocol for name, protocol in offered.items() if protocol.ranked}


def why_unranked(arm: Arm, ranked: dict[str, Protocol]) -> str | None:
    name = arm.protocol.name.partition(":")[0]
    if name not in ranked:
        return f"the protocol {name} is not ranked (run with --protocol {' or '.join(ranked)})"
    if (arm.protocol.name, arm.protocol.fingerprint) != (name, ranked[name].fingerprint):
        return f"its protocol is a changed {name}"
    return None


def misnamed_plugins(arm: Arm) -> Iterator[str]:
    """In Python any plugin can be given any name, even the baseline's."""
    for role, plugin in arm.components.items():
        shown = {
            k: v
            for k, v in plugin.parameters.items()
            if re.search(f"[:,]{re.escape(k)}=", plugin.label)
        }
        if plugin.label != spell(plugin.name, shown):
            yield f"its {role} {plugin.name} goes by another name, {plugin.label}"


def plugins_in(runs: ArmRecords) -> list[tuple[str, str, str | None, str | None]]:
    """Kind, name, distribution and version. Seeds may have been added under a later release."""
    used = (pair for record in runs.records for pair in record.run.arm.components.items())
    return list(dict.fromkeys((role, p.name, p.distribution, p.version) for role, p in used))


def split_tables(arms: Sequence[ArmRecords]) -> Iterator[str]:
    """A leaderboard has one table for a data set and model, so that all face one baseline."""
    names = Counter(
        f"{group[0].arm.model.label} on {group[0].arm.dataset.name}, {group[0].arm.protocol.name}"
        for group in by_setting(arms).values()
    )
    for name in (name for name, tables in names.items() if tables > 1):
        yield f"the runs of {name} differ in their data, their model's code or their loop"


def lacking_seeds(runs: ArmRecords, at_least: int = 0) -> Iterator[str]:
    """Seeds count from 0 without a gap, so that no one leaves out those that went badly."""
    seeds = {record.run.seed for record in runs.records}
    wanted = max(at_least, runs.seeds_asked, len(seeds))
    missing = [seed for seed in range(wanted) if seed not in seeds]
    if missing:
        shown = ", ".join(map(str, missing[:10])) + (", ..." if missing[10:] else "")
        yield f"it lacks seed{'s' * (len(missing) > 1)} {shown}"
