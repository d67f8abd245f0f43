"""An arm's records as a whole, and the files that a folder holds besides records.

docs/records.md describes the format.
"""

import gzip
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from alharness.api import Floats
from alharness.errors import AlharnessError
from alharness.records import FORMAT, Arm, AssistantScores, Ending, Evaluation, Input, Record
from alharness.roles import Role

NEVER = datetime.min.replace(tzinfo=UTC)


class ArmRequest(BaseModel):
    """The file `asked`: when a version of an arm was last asked for, and for how many seeds."""

    format: int = FORMAT
    arm: Arm
    seeds: int
    at: AwareDatetime


class Timing(BaseModel):
    """The file `time.json`: how long one run of an arm took from a cold start."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    machine: str
    device: Literal["cpu", "gpu"]
    seed: int
    seconds: tuple[Annotated[float, Field(ge=0, allow_inf_nan=False)], ...] = Field(min_length=1)
    """From the start of the run to each of the protocol's budgets."""

    @property
    def place(self) -> str:
        """What two timings must share to be compared, as a page names it."""
        return f"the GPU of {self.machine}" if self.device == "gpu" else self.machine


def is_web_address(text: str) -> bool:
    """Tell whether it is safe to publish as a link. A user name or query might hold a secret."""
    return bool(re.fullmatch(r"https?://[\w.:-]+(/[\w.~%+@/-]*)?(#[\w=./-]+)?", text, re.ASCII))


def _check_address(text: str) -> str:
    if not is_web_address(text):
        raise ValueError("it is no plain http or https address")
    return text


class PluginSource(BaseModel):
    """The package that offers a plugin or data set, and the address of its source."""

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
    plugins: tuple[PluginSource, ...]
    records: tuple[Record, ...] = Field(min_length=1)

    @property
    def by_seed(self) -> list[Record]:
        return sorted(self.records, key=lambda record: record.run.seed)

    def as_found_at(self, path: Path) -> "ArmRecords":
        """Return its runs, noting the path of the file that they were read from."""
        records: Sequence[Record] = self.records
        if isinstance(records, PackedRecords):
            return ArmRecords(records.arm, records, self.seeds, NEVER, path, self.plugins)
        records = self.by_seed
        return ArmRecords(records[0].run.arm, records, self.seeds, NEVER, path, self.plugins)

    def packed(self) -> bytes:
        return gzip.compress(self.model_dump_json(exclude_defaults=True).encode(), mtime=0)


@dataclass(frozen=True, eq=False)
class RunSummary:
    """What tables need of an arm's records, in a hundredth of their memory."""

    seeds: tuple[int, ...]
    scores: dict[str, Floats]
    """For each metric that every run stored, an array by seed, budget and restart."""
    labels: Floats
    """The mean number of labelled texts at each budget."""
    start: int
    """The size of the starting set."""
    collapsed_runs: Floats
    """At each budget, how many runs had a model that predicted a single class."""
    endings: frozenset[Ending]
    varied_share: float
    """The share of the bought texts that got a variant."""
    has_extra: bool
    """Whether the augmenter's `expand` added any example."""
    has_generated: bool
    """Whether any run bought written examples."""
    assistant: tuple[AssistantScores, ...]
    """How the assistant did by itself in each run. It is empty for an arm without one."""
    assisted_share: float
    """The share of the scored models that were trained with the assistant's labels."""
    abstained_share: float
    """The share of the picks to which the labeller gave no class."""
    environment: frozenset[tuple[str, str]]
    """Pairs of a name and a value: the devices, and each library's versions."""

    @classmethod
    def of(cls, arm: Arm, records: Sequence[Record]) -> Self:
        for record in records:
            check_same_rules(record.run.arm, arm)
        stored = [set(record.rounds[-1].evaluations[0].scores) for record in records]
        metrics = sorted(set.intersection(*stored or [set()]))
        shape = len(records), len(arm.protocol.budgets), arm.protocol.restarts
        at_budgets = [round_ for record in records for round_ in record.at_budgets()]
        no_model_yet = [Evaluation(scores=dict.fromkeys(metrics, 0), collapsed=False)] * shape[-1]
        evaluations = [e for r in at_budgets for e in (r.evaluations if r else no_model_yet)]
        scores = [evaluation.scores for evaluation in evaluations]
        labels = np.reshape([r.labels if r else 0 for r in at_budgets], shape[:2])
        collapsed = np.reshape([evaluation.collapsed for evaluation in evaluations], shape)
        rounds = [round_ for record in records for round_ in record.rounds]
        scored = [round_ for round_ in rounds if round_.evaluations]
        bought = sum(record.rounds[-1].labels for record in records)
        bought += sum(len(round_.generated) + len(round_.assumed) for round_ in rounds)
        return cls(
            seeds=tuple(record.run.seed for record in records),
            scores={name: np.reshape([each[name] for each in scores], shape) for name in metrics},
            labels=labels.sum(axis=0) / max(len(records), 1),
            start=records[0].rounds[0].labels if records else 0,
            collapsed_runs=collapsed.any(axis=2).sum(axis=0),
            endings=frozenset(record.ending for record in records),
            varied_share=sum(round_.augmented for round_ in rounds) / max(bought, 1),
            has_extra=any(round_.extra for round_ in rounds),
            has_generated=any(round_.generated for round_ in rounds),
            assistant=tuple(record.assistant for record in records if record.assistant),
            assisted_share=sum(r.assisted > 0 for r in scored) / max(len(scored), 1),
            abstained_share=sum(round_.abstained for round_ in rounds) / max(bought, 1),
            environment=frozenset(
                pair for r in records for pair in [("device", r.device), *r.packages.items()]
            ),
        )


class PackedRecords(Sequence[Record]):
    """A submission's records, which are only unpacked if their summary is not enough."""

    def __init__(self, records: Sequence[Record], unpack: Callable[[], Sequence[Record]]) -> None:
        self.arm = records[0].run.arm
        self.summary = RunSummary.of(self.arm, records)
        self._unpack = cache(unpack)

    def __len__(self) -> int:
        return len(self.summary.seeds)

    def __getitem__(self, index: Any) -> Any:
        return self._unpack()[index]


@dataclass(frozen=True)
class ArmRecords:
    """The finished runs of one version of an arm."""

    arm: Arm
    records: Sequence[Record]
    """Its records, in the order of their seeds."""
    seeds_asked: int
    asked_at: datetime = NEVER
    file: Path | None = None
    """The file of its submission, if it lies in a leaderboard."""
    plugins: tuple[PluginSource, ...] = ()
    """The sources of its plugins, as that submission states them."""
    timing: Timing | None = None

    @cached_property
    def summary(self) -> RunSummary:
        if isinstance(self.records, PackedRecords):
            return self.records.summary
        return RunSummary.of(self.arm, self.records)

    @property
    def files_read(self) -> set[Input]:
        """The files that its plugins read. A submission lists none, and so is not unpacked."""
        records = () if self.file else self.records
        return {used for record in records for used in record.inputs if used.type == "file"}

    @property
    def missing_seeds(self) -> list[int]:
        return sorted(set(range(self.seeds_asked)).difference(self.summary.seeds))


def check_same_rules(arm: Arm, other: Arm) -> None:
    """Raise an error if two arms of one protocol state different rules, as after an edit."""
    mine, theirs = arm.protocol, other.protocol
    if (mine.budgets, mine.settings) != (theirs.budgets, theirs.settings):
        raise AlharnessError(f"The records of {arm} and of {other} state different rules.")
