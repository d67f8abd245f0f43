"""What a folder holds besides records. docs/records.md describes the format."""

import gzip
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from alharness.records import FORMAT, Arm, Record
from alharness.roles import Role
from alharness.store.scoresheet import Scoresheet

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

    @property
    def by_seed(self) -> list[Record]:
        return sorted(self.records, key=lambda record: record.run.seed)

    def as_found_at(self, path: Path) -> "ArmRecords":
        records: Sequence[Record] = self.records
        if isinstance(records, PackedRecords):
            return ArmRecords(records.arm, records, self.seeds, NEVER, path, self.plugins)
        records = self.by_seed
        return ArmRecords(records[0].run.arm, records, self.seeds, NEVER, path, self.plugins)

    def packed(self) -> bytes:
        return gzip.compress(self.model_dump_json(exclude_defaults=True).encode(), mtime=0)


class PackedRecords(Sequence[Record]):
    """A submission's records, which are unpacked again only if more than their sheet is wanted."""

    def __init__(self, records: Sequence[Record], unpack: Callable[[], Sequence[Record]]) -> None:
        self.arm = records[0].run.arm
        self.sheet = Scoresheet.of(self.arm, records)
        self._unpack = cache(unpack)

    def __len__(self) -> int:
        return len(self.sheet.seeds)

    def __getitem__(self, index: Any) -> Any:
        return self._unpack()[index]


@dataclass(frozen=True)
class ArmRecords:
    arm: Arm
    records: Sequence[Record]
    """In the order of their seeds."""
    seeds_asked: int
    asked_at: datetime = NEVER
    file: Path | None = None
    """Its submission, where it lies in a leaderboard."""
    plugins: tuple[Provenance, ...] = ()
    """As that submission states them."""

    @cached_property
    def sheet(self) -> Scoresheet:
        if isinstance(self.records, PackedRecords):
            return self.records.sheet
        return Scoresheet.of(self.arm, self.records)

    @property
    def missing_seeds(self) -> list[int]:
        return sorted(set(range(self.seeds_asked)).difference(self.sheet.seeds))
