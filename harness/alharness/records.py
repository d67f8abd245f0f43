"""What a run leaves behind. docs/records.md describes the format."""

import hashlib
import json
from bisect import bisect_right
from typing import Annotated, Literal, Self, cast, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

FORMAT = 1

Share = Annotated[float, Field(ge=0, le=1)]
Role = Literal["model", "sampler", "augmenter", "policy"]
Ending = Literal["budget", "pool", "generated"]
"""What ran out."""


def digest(value: object) -> str:
    """A short, stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Component(_Frozen):
    """A plugin, as one run used it."""

    name: str
    label: str
    """The name and the parameters that differ from the defaults."""
    parameters: dict[str, JsonValue] = {}
    fingerprint: str = ""
    """Of the code and the resolved parameters."""
    distribution: str | None = None
    version: str | None = None


class DataSummary(_Frozen):
    name: str
    fingerprint: str
    classes: int
    pool: int
    test: int


class ProtocolSummary(_Frozen):
    name: str
    fingerprint: str
    settings: dict[str, JsonValue]
    metrics: tuple[str, ...] = Field(min_length=1)
    """The scores that tables show, the protocol's own metric first."""
    baseline: dict[str, str]
    """The labels of the sampler, augmenter and policy that other arms are compared with."""
    budgets: tuple[float, ...] = Field(min_length=1)
    """The costs at which arms are compared."""
    unit: Literal["labels", "dollars"]

    @model_validator(mode="after")
    def _names_a_whole_baseline(self) -> Self:
        if self.baseline.keys() != {"sampler", "augmenter", "policy"}:
            raise ValueError("its baseline needs a sampler, an augmenter and a policy")
        return self

    @property
    def restarts(self) -> int:
        return cast(int, self.settings.get("restarts", 1))

    def spell(self, cost: float) -> str:
        return (
            f"${cost:,.2f}".removesuffix(".00") if self.unit == "dollars" else f"{cost:,.0f} labels"
        )

    def label_of(self, plugins: dict[str, str]) -> str:
        """What the protocol is about, and whatever else differs from the baseline."""
        subject = ("policy",) if self.unit == "dollars" else ("sampler", "augmenter")
        others = [kind for kind in plugins if plugins[kind] != self.baseline[kind]]
        return " + ".join(plugins[kind] for kind in dict.fromkeys([*subject, *others]))


class Arm(_Frozen):
    """Everything that decides a run's outcome, except its seed."""

    dataset: DataSummary
    protocol: ProtocolSummary
    model: Component
    sampler: Component
    augmenter: Component
    policy: Component
    loop: int

    def __str__(self) -> str:
        return f"{self.label}, {self.model.label} on {self.dataset.name}"

    @property
    def components(self) -> dict[Role, Component]:
        return {role: getattr(self, role) for role in get_args(Role)}

    @property
    def is_baseline(self) -> bool:
        return self.plugins == self.protocol.baseline

    @property
    def plugins(self) -> dict[str, str]:
        """The labels of what sets it apart from the other arms of a table."""
        return {kind: getattr(self, kind).label for kind in ("sampler", "augmenter", "policy")}

    @property
    def label(self) -> str:
        return self.protocol.label_of(self.plugins)

    @property
    def identity(self) -> str:
        return digest(
            [
                *((part.name, part.fingerprint) for part in (self.dataset, self.protocol)),
                *((plugin.label, plugin.fingerprint) for plugin in self.components.values()),
                self.protocol.baseline,
                self.loop,
            ]
        )


class Run(_Frozen):
    arm: Arm
    seed: int

    def __str__(self) -> str:
        return f"{self.arm}, seed {self.seed}"


class Evaluation(_Frozen):
    """How one trained model did."""

    scores: dict[str, Share]
    collapsed: bool
    """Whether it predicted one class for the whole test set."""


class Round(_Frozen):
    picked: tuple[int, ...]
    """The ids of the examples labelled in this round, in the order of choice."""
    generated: tuple[int, ...]
    """The ids of the written examples bought in this round."""
    assumed: tuple[int, ...]
    """The ids of the pool texts that came with those, as unchecked negatives."""
    labels: int
    cost: float
    train_size: int
    augmented: int
    """How many of this round's texts got at least one variant."""
    evaluations: tuple[Evaluation, ...]
    """One per restart, or none in a round that the protocol does not score."""
    seconds: dict[str, float]


class Checkpoint(_Frozen):
    """The finished rounds of a run that is under way."""

    format: int = FORMAT
    rounds: tuple[Round, ...] = ()
    keeps_state: bool = False
    """Whether the sampler or the policy has changed since it was made."""


class Record(_Frozen):
    format: int = FORMAT
    run: Run
    device: str
    packages: dict[str, str]
    rounds: tuple[Round, ...] = Field(min_length=1)
    ending: Ending

    def at_budgets(self) -> list[Round | None]:
        """For each budget, the last scored round that cost no more. None before the first."""
        scored = [round_ for round_ in self.rounds if round_.evaluations]
        costs = [round_.cost for round_ in scored]
        reached = (bisect_right(costs, budget) for budget in self.run.arm.protocol.budgets)
        return [scored[count - 1] if count else None for count in reached]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        protocol = self.run.arm.protocol
        last = self.rounds[-1]
        stops_early = self.ending == "budget" and last.cost < protocol.budgets[-1]
        if not last.evaluations or (stops_early and protocol.unit == "labels"):
            raise ValueError("it stops short of the budget")
        if sum(len(round_.picked) for round_ in self.rounds) != last.labels:
            raise ValueError("it lacks a round")
        if any(len(round_.evaluations) not in (0, protocol.restarts) for round_ in self.rounds):
            raise ValueError("it lacks a restart")
        evaluations = (e for round_ in self.rounds for e in round_.evaluations)
        if any(set(protocol.metrics) - set(evaluation.scores) for evaluation in evaluations):
            raise ValueError("it lacks a score")
        return self
