"""A results folder or a leaderboard. Each file is written whole or not at all."""

import gc
import hashlib
import os
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from alharness.errors import AlharnessError, UsageError
from alharness.notices import notice
from alharness.records import Arm, Checkpoint, Input, Record, Run
from alharness.store.files import NEVER, ArmRecords, ArmRequest, Submission, Timing
from alharness.store.reading import TIMING, DamagedError, Found, read_all, read_stored
from alharness.store.versions import last_asked, split_by_age

Select = Callable[[Sequence[ArmRecords]], list[ArmRecords]]


class Store:
    """Reads and writes the files of one results folder or leaderboard."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self._read_ahead: dict[Path, Record] = {}
        """The records that `inputs` has read, until `record` is asked for them."""

    def arm_folder(self, arm: Arm) -> Path:
        plugins = "_".join(_slug(part.name) for part in arm.components.values())
        protocol = _slug(arm.protocol.name.partition(":")[0])
        return self.folder / _slug(arm.dataset.name) / protocol / f"{plugins}_{arm.key}"

    def path(self, run: Run, suffix: str = ".json") -> Path:
        return self.arm_folder(run.arm) / f"seed-{run.seed}{suffix}"

    def record(self, run: Run) -> Record | None:
        """Return the run's record, or None. A damaged one is reported, and counts as absent."""
        path = self.path(run)
        try:
            record = self._read_ahead.pop(path, None) or read_stored(path, Record)
            if record and (record.run.arm.key, record.run.seed) != (run.arm.key, run.seed):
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

    def inputs(self, arm: Arm) -> Iterator[Input]:
        """Yield the files and plugins that the arm's runs have used, finished or not."""
        folder = self.arm_folder(arm)
        for path in folder.glob("seed-*.json"):
            with suppress(DamagedError):
                if record := read_stored(path, Record):
                    self._read_ahead[path] = record
                    yield from record.inputs
        for path in folder.glob("seed-*.partial"):
            with suppress(DamagedError):
                yield from (read_stored(path, Checkpoint) or Checkpoint()).inputs

    def save_checkpoint(self, run: Run, checkpoint: Checkpoint) -> None:
        write_atomically(self.path(run, ".partial"), checkpoint.model_dump_json().encode())

    def save_record(self, record: Record) -> None:
        write_atomically(self.path(record.run), record.model_dump_json().encode() + b"\n")
        for leftover in (".partial", ".log"):
            self.path(record.run, leftover).unlink(missing_ok=True)

    def save_log(self, run: Run, text: str) -> None:
        write_atomically(self.path(run, ".log"), text.encode(errors="backslashreplace"))

    def save_submission(self, submission: Submission) -> Path:
        """Save it under a name that comes from its content, so that no two share a file."""
        packed = submission.packed()
        name = f"runs-{hashlib.sha256(packed).hexdigest()[:12]}.json.gz"
        write_atomically(path := self.arm_folder(submission.records[0].run.arm) / name, packed)
        return path

    def save_timing(self, runs: ArmRecords, timing: Timing) -> None:
        """Save it beside the arm's records, also where this folder is only a part of theirs."""
        folder = next(self.folder.rglob(self.arm_folder(runs.arm).name), self.folder)
        write_atomically(folder / TIMING, timing.model_dump_json().encode() + b"\n")

    def mark_asked(self, arms_and_seeds: Iterable[tuple[Arm, int]]) -> None:
        """Note that these arms were asked for now, which makes tables show these versions."""
        now = datetime.now(UTC)
        for arm, seeds in arms_and_seeds:
            asked = ArmRequest(arm=arm, seeds=seeds, at=now)
            write_atomically(self.arm_folder(arm) / "asked", asked.model_dump_json().encode())

    def require(self) -> None:
        """Raise a `UsageError` unless the folder exists."""
        if self.folder.is_file():
            raise UsageError(f"{self.folder} is a file: name a folder of records.")
        if not self.folder.is_dir():
            raise UsageError(
                f"There is no results folder {self.folder}. Run alharness bench first."
            )

    def latest(self, select: Select | None = None) -> list[ArmRecords]:
        """Return the last version asked for of every arm, or of those that `select` keeps."""
        self.require()
        versions = self.versions(keep_packed=True)
        if not versions:
            raise UsageError(f"{self.folder} holds no records. Run alharness bench first.")
        arms, outdated = split_by_age(last_asked(select(versions) if select else versions))
        for runs, plugin in outdated:
            notice(f"Left out: {runs.arm}, which ran with older code of {plugin}. Run it again.")
        return arms

    def versions(self, *, keep_packed: bool = False) -> list[ArmRecords]:
        """Return every version of every arm. A damaged file is reported and left out."""

        def leave_out(path: Path, error: DamagedError) -> None:
            notice(f"{path} is damaged ({error}) and left out. Run bench again to remake it.")

        with _collector_paused():
            return versions_in(read_all(self.folder, leave_out, keep_packed=keep_packed))


def versions_in(files: Iterable[tuple[Path, Found]]) -> list[ArmRecords]:
    """Group what was read into versions of arms. Each submission is one version."""
    found: list[ArmRecords] = []
    records: defaultdict[str, dict[int, Record]] = defaultdict(dict)
    asked: dict[str, ArmRequest] = {}
    timings: dict[str, Timing] = {}
    for path, stored in files:
        if isinstance(stored, Submission):
            found.append(stored.as_found_at(path))
        elif isinstance(stored, Record):
            arm = stored.run.arm
            records[arm.key][stored.run.seed] = stored
            if arm.key not in asked:
                asked[arm.key] = ArmRequest(arm=arm, seeds=0, at=NEVER)
        elif isinstance(stored, Timing):  # Its folder's name ends in the arm's key.
            timings[path.resolve().parent.name.rpartition("_")[2]] = stored
        else:
            asked[stored.arm.key] = stored
    for key, each in asked.items():
        runs = [record for _, record in sorted(records[key].items())]
        found.append(ArmRecords(each.arm, runs, each.seeds, each.at))
    return [_with_timing(runs, timings.get(runs.arm.key)) for runs in found]


def _with_timing(runs: ArmRecords, timing: Timing | None) -> ArmRecords:
    fits = timing and len(timing.seconds) == len(runs.arm.protocol.budgets)
    return replace(runs, timing=timing) if fits else runs


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write a file so that readers see the old content or the new, and never a part."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.touch(mode)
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


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would take a third of the time of reading."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _slug(name: str) -> str:
    return re.sub(r"[^\w]+", "-", name)[:20].strip("-") or "unnamed"
