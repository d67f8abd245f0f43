"""What a folder holds besides records. docs/records.md describes the format."""

import gzip
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from alharness.records import FORMAT, Arm, Record, Role

NEVER = datetime.min.replace(tzinfo=UTC)


class Asked(BaseModel):
    """When a version of an arm was last asked for, and for how many seeds."""

    format: int = FORMAT
    arm: Arm
    seeds: int
    at: AwareDatetime


def is_web_address(text: str) -> bool:
    """Whether it is safe to publish as a link. A user name or a query might hold a password."""
    return bool(re.fullmatch(r"https?://[\w.:-]+(/[\w.~%+@/-]*)?(#[\w=./-]+)?", text, re.ASCII))


def _check_address(text: str) -> str:
    if not is_web_address(text):
        raise ValueError("it is no plain http or https address")
    return text


class Provenance(BaseModel):
    """Where a reader gets a plugin."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["dataset"] | Role
    name: str
    distribution: str | None
    version: str | None
    source: Annotated[str, AfterValidator(_check_address)] | None


class Submission(BaseModel):
    """All the runs of one arm, as a leaderboard holds them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int
    seeds: Annotated[int, Field(gt=0, le=100_000)]
    plugins: tuple[Provenance, ...]
    records: tuple[Record, ...] = Field(min_length=1)

    def packed(self) -> bytes:
        return gzip.compress(self.model_dump_json(exclude_defaults=True).encode(), mtime=0)


@dataclass(frozen=True)
class ArmRecords:
    arm: Arm
    records: list[Record]
    """In the order of their seeds."""
    seeds_asked: int
    asked_at: datetime = NEVER
    file: Path | None = None
    """Its submission, where it lies in a leaderboard."""
    plugins: tuple[Provenance, ...] = ()
    """As that submission states them."""

    @property
    def missing_seeds(self) -> list[int]:
        return sorted(set(range(self.seeds_asked)) - {record.run.seed for record in self.records})
