"""A results folder: one file per run, each written whole or not at all."""

import json
import os
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pydantic import AwareDatetime, BaseModel, ValidationError

from alharness.errors import AlharnessError, UsageError
from alharness.notices import notice
from alharness.records import FORMAT, Arm, Checkpoint, Record, Run

Stored = TypeVar("Stored", bound=BaseModel)


class Asked(BaseModel):
    """When a version of an arm was last asked for, and for how many seeds."""

    format: int = FORMAT
    arm: Arm
    seeds: int
    at: AwareDatetime


@dataclass(frozen=True)
class ArmRecords:
    arm: Arm
    records: list[Record]
    """In the order of their seeds."""
    seeds_asked: int

    @property
    def missing_seeds(self) -> list[int]:
        return sorted(set(range(self.seeds_asked)) - {record.run.seed for record in self.records})


class DamagedError(AlharnessError):
    """A stored file is not what its format says. The message gives the reason alone."""


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()

    def path(self, run: Run, suffix: str = ".json") -> Path:
        return self.arm_folder(run.arm) / f"seed-{run.seed}{suffix}"

    def record(self, run: Run) -> Record | None:
        """The run's record. A damaged one is named, and counts as absent."""
        path = self.path(run)
        try:
            record = read_stored(path, Record)
            if record and (record.run.arm.identity, record.run.seed) != (
                run.arm.identity,
                run.seed,
            ):
                raise DamagedError("it is another run's")
        except DamagedError as error:
            notice(f"The record {path} is damaged ({error}), so its run is to be made again.")
            return None
        return record

    def checkpoint(self, run: Run) -> Checkpoint:
        path = self.path(run, ".partial")
        try:
            return read_stored(path, Checkpoint) or Checkpoint()
        except DamagedError as error:
            notice(f"The checkpoint {path} is damaged ({error}), so its run starts over.")
            return Checkpoint()

    def save_checkpoint(self, run: Run, checkpoint: Checkpoint) -> None:
        write_atomically(self.path(run, ".partial"), checkpoint.model_dump_json().encode())

    def save_record(self, record: Record) -> None:
        write_atomically(self.path(record.run), record.model_dump_json().encode() + b"\n")
        for leftover in (".partial", ".log"):
            self.path(record.run, leftover).unlink(missing_ok=True)

    def save_log(self, run: Run, text: str) -> None:
        write_atomically(self.path(run, ".log"), text.encode(errors="backslashreplace"))

    def mark_asked(self, arms: Iterable[Arm], seeds: int) -> None:
        """Make these the versions that tables show."""
        now = datetime.now(UTC)
        for arm in arms:
            asked = Asked(arm=arm, seeds=seeds, at=now)
            write_atomically(self.arm_folder(arm) / "asked", asked.model_dump_json().encode())

    def latest(self) -> list[ArmRecords]:
        """Every arm in the folder, in the version that was last asked for."""
        self.require()
        shown = self.latest_of(self._read_all("seed-*.json", Record))
        if not shown:
            raise UsageError(f"{self.folder} holds no records. Run alharness bench first.")
        return shown

    def require(self) -> None:
        if self.folder.is_file():
            raise UsageError(f"{self.folder} is a file: name a folder of records.")
        if not self.folder.is_dir():
            raise UsageError(
                f"There is no results folder {self.folder}. Run alharness bench first."
            )

    def latest_of(self, stored: Iterable[Record]) -> list[ArmRecords]:
        records: dict[str, dict[int, Record]] = {}
        versions: dict[str, Asked] = {}
        for record in stored:
            arm = record.run.arm
            records.setdefault(arm.identity, {})[record.run.seed] = record
            versions[arm.identity] = Asked(arm=arm, seeds=0, at=datetime.min.replace(tzinfo=UTC))
        versions |= {asked.arm.identity: asked for asked in self._read_all("asked", Asked)}
        shown = {slot_of(a.arm): a for a in sorted(versions.values(), key=lambda asked: asked.at)}
        return [
            ArmRecords(
                asked.arm,
                [record for _, record in sorted(records.get(asked.arm.identity, {}).items())],
                asked.seeds,
            )
            for _, asked in sorted(shown.items())
        ]

    def _read_all(self, pattern: str, kind: type[Stored]) -> Iterable[Stored]:
        for path in sorted(self.folder.rglob(pattern)):
            try:
                if stored := read_stored(path, kind):
                    yield stored
            except DamagedError as error:
                notice(f"{path} is damaged ({error}) and left out. Run bench again to remake it.")

    def arm_folder(self, arm: Arm) -> Path:
        plugins = "_".join(_slug(part.name) for part in arm.components.values())
        protocol = _slug(arm.protocol.name.partition(":")[0])
        return self.folder / _slug(arm.dataset.name) / protocol / f"{plugins}_{arm.identity}"


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, whenever the writer dies and whoever else writes."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise AlharnessError(
            f"{path} cannot be written: {error.strerror}. What was stored before is safe: "
            "mend the cause and run the same command again."
        ) from error


def slot_of(arm: Arm) -> tuple[str, ...]:
    """What all versions of an arm have in common."""
    return (
        *(arm.dataset.name, arm.dataset.fingerprint, arm.protocol.name, arm.protocol.fingerprint),
        *(arm.model.label, *arm.plugins.values()),
    )


def _slug(name: str) -> str:
    return re.sub(r"[^\w]+", "-", name)[:20].strip("-") or "unnamed"


def read_stored(path: Path, kind: type[Stored]) -> Stored | None:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError):
        raise DamagedError("it is not whole JSON") from None
    found = content.get("format") if isinstance(content, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise UsageError(
            f"{path} has format {found}, but this alharness reads up to {FORMAT}: upgrade it."
        )
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        where = ".".join(map(str, fault["loc"]))
        raise DamagedError(f"{where}: {reason}" if where else reason) from None
