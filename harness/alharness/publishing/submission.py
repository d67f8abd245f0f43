"""The file that lies beside an arm's records in a leaderboard, and the rules for being there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from alharness.publishing.addresses import is_web_address
from alharness.records import FORMAT, Arm
from alharness.registry.discovery import Registry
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


def lacking_seeds(runs: ArmRecords, at_least: int = 0) -> Iterator[str]:
    """Seeds count from 0 without a gap, so that no one leaves out those that went badly."""
    seeds = {record.run.seed for record in runs.records}
    wanted = max(at_least, runs.seeds_asked, len(seeds))
    missing = [seed for seed in range(wanted) if seed not in seeds]
    if missing:
        shown = ", ".join(map(str, missing[:10])) + (", ..." if missing[10:] else "")
        yield f"it lacks seed{'s' * (len(missing) > 1)} {shown}"
