"""What a run leaves behind. docs/records.md describes the format."""

import hashlib
import json
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

FORMAT = 1

Share = Annotated[float, Field(ge=0, le=1)]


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
    metrics: tuple[str, ...]
    """The scores that tables show, the protocol's own metric first."""
    baseline: tuple[str, str]
    """The labels of the sampler and the augmenter that other arms are compared with."""
    budgets: tuple[int, ...]
    """The costs at which a run is scored."""


class Arm(_Frozen):
    """Everything that decides a run's outcome, except its seed."""

    dataset: DataSummary
    protocol: ProtocolSummary
    model: Component
    sampler: Component
    augmenter: Component
    policy: Component
    loop: int

    @property
    def label(self) -> str:
        return f"{self.sampler.label} + {self.augmenter.label}"

    @property
    def identity(self) -> str:
        plugins = (self.model, self.sampler, self.augmenter, self.policy)
        return digest(
            [
                *((part.name, part.fingerprint) for part in (self.dataset, self.protocol)),
                *((plugin.label, plugin.fingerprint) for plugin in plugins),
                self.protocol.baseline,
                self.loop,
            ]
        )


class Run(_Frozen):
    arm: Arm
    seed: int

    def __str__(self) -> str:
        arm = self.arm
        return f"{arm.label}, {arm.model.label} on {arm.dataset.name}, seed {self.seed}"


class Evaluation(_Frozen):
    """How one trained model did."""

    scores: dict[str, Share]
    collapsed: bool
    """Whether it predicted one class for the whole test set."""


class Round(_Frozen):
    picked: tuple[int, ...]
    """The ids of the examples labelled in this round, in the order of choice."""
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
    sampler_keeps_state: bool = False


class Record(_Frozen):
    format: int = FORMAT
    run: Run
    device: str
    packages: dict[str, str]
    rounds: tuple[Round, ...]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        protocol = self.run.arm.protocol
        scored = [round_ for round_ in self.rounds if round_.evaluations]
        if tuple(round_.cost for round_ in scored) != protocol.budgets:
            raise ValueError("its rounds are not the protocol's")
        if any(set(protocol.metrics) - set(e.scores) for r in scored for e in r.evaluations):
            raise ValueError("it lacks a score")
        return self
