"""What a run leaves behind. docs/records.md describes the format."""

import hashlib
import json
from bisect import bisect_right
from typing import Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    ValidationInfo,
    model_validator,
)

from alharness.roles import ROLES, Role

FORMAT = 3
STANDARD_METRICS = ("f1", "accuracy", "mcc")
"""The metrics that every run stores."""
STAGES = ("select", "augment", "fit", "predict")
"""The parts of a round, whose seconds it stores apart."""
CEILING = "ceiling"
"""What tables call the arm that buys the whole pool."""
WITHOUT_PICKS = "without picks"
"""The validation context for a record that is read without its picks, which are not counted."""
SKETCH_SIZE = 16

AnswerKind = Literal["simulated", "recorded", "stored"]
"""Where a labeller's answers come from: the true labels, the data's columns, or a cache."""
Ending = Literal["budget", "pool", "generated"]
"""What ran out, and so ended a run."""


def digest(value: object) -> str:
    """A short, stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def sketch_of_texts(hashes: NDArray[np.uint64]) -> str:
    """A MinHash sketch of a corpus, from its sorted `hashes`, for `DataSummary.texts`.

    It stands for the texts with the smallest hashes, which a few more or fewer rows hardly change.
    Each gets four hexadecimal digits, which are too few to find a text by.
    """
    return " ".join(f"{number & 0xFFFF:04x}" for number in hashes[:SKETCH_SIZE, -1].tolist())


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Component(_Frozen):
    """A plugin, as one run used it."""

    name: str
    label: str
    """The name and the parameters that differ from the defaults."""
    parameters: dict[str, JsonValue] = {}
    fingerprint: str = ""
    """A digest of its version or else its code, its parameters, weights and inner plugins."""
    distribution: str | None = None
    version: str | None = None
    """The package that offers it, and that package's version."""
    declared_version: str | None = None
    """The `version` of its class, which stands for its behaviour."""
    weights_digest: str | None = None
    """A digest of its pretrained weights."""
    ignores_weights: bool = False
    """Whether this model counts every row in full, so that copies alone can help it."""
    is_placebo: bool = False
    """Whether this augmenter adds nothing new."""
    answers_are: AnswerKind | None = None
    """None for a plugin that is no labeller."""
    extras: tuple[str, ...] = ()
    """The optional parts of alharness that it needs installed."""


class DataOrigin(_Frozen):
    """How a user's own data was read. It is no part of an arm's identity."""

    file: str | None = None
    """The file's or folder's name without its path, or `hf:NAME`. None for data from Python."""
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    group_column: str | None = None
    """The columns that the user chose, where they were not left to the reader."""


class Grouping(_Frozen):
    """Says that near twins, which are texts that differ only in details, were kept
    on one side of each split."""

    column: str | None = None
    """The column whose texts of one value were kept together too, if there was one."""


class DataSummary(_Frozen):
    """A data set as one run used it: its fingerprint, and the sizes of its parts."""

    name: str
    fingerprint: str
    classes: int
    pool: int
    test: int
    origin: DataOrigin | None = None
    """None for a data set that a plugin offers by name."""
    grouping: Grouping | None = None
    """None for a named data set and for a record from before groups, which replay without them."""
    texts: str | None = None
    """A sketch of its texts without their labels. Records from before format 3 have none."""

    @property
    def content(self) -> tuple[str, int, int, int]:
        """What is the same for the same data, whatever it is called and wherever it lay."""
        return self.fingerprint, self.classes, self.pool, self.test

    def shares_texts_with(self, other: "DataSummary") -> bool:
        """Whether about a quarter or more of the two data sets' texts are the same."""
        if self.texts is None or other.texts is None:
            return self.fingerprint == other.fingerprint
        mine, theirs = set(self.texts.split()), set(other.texts.split())
        return 4 * len(mine & theirs) >= max(len(mine), len(theirs))


class ProtocolSummary(_Frozen):
    """A protocol as one run used it."""

    name: str
    fingerprint: str
    settings: dict[str, JsonValue]
    """The protocol's keys that can change a result."""
    budgets: tuple[float, ...] = Field(min_length=1)
    """The costs at which arms are compared."""
    unit: Literal["labels", "dollars"]
    # The rest only says how tables view the results, unless the user asks for another view.
    metrics: tuple[str, ...] = Field(min_length=1)
    baseline: dict[str, str]
    """The labels of the sampler, augmenter and policy that other arms are compared with."""
    negligible: float = Field(default=0.005, ge=0)

    @model_validator(mode="after")
    def _names_a_whole_baseline(self) -> Self:
        if self.baseline.keys() != {"sampler", "augmenter", "policy"}:
            raise ValueError("its baseline needs a sampler, an augmenter and a policy")
        return self

    @property
    def restarts(self) -> int:
        return cast(int, self.settings.get("restarts", 1))

    @property
    def has_fixed_split(self) -> bool:
        return self.settings.get("split") == "fixed"

    @property
    def baseline_plugins(self) -> dict[str, str]:
        """The label of the baseline's plugin in each role that a table compares."""
        return {
            role: self.baseline.get(role, rules.default)
            for role, rules in ROLES.items()
            if rules.is_compared
        }

    def spell(self, cost: float) -> str:
        """Write a cost in the protocol's unit, such as `512 labels` or `$100`."""
        return (
            f"${cost:,.2f}".removesuffix(".00") if self.unit == "dollars" else f"{cost:,.0f} labels"
        )

    def label_of(self, plugins: dict[str, str]) -> str:
        """Name an arm by the labels of its plugins, such as `kmeans then margin + none`.

        The name has the roles that the protocol is about, and any other that is not the baseline's.
        """
        subject = ("policy",) if self.unit == "dollars" else ("sampler", "augmenter")
        usual = self.baseline_plugins
        others = [role for role in usual if plugins.get(role, usual[role]) != usual[role]]
        shown = dict.fromkeys([*subject, *sorted(others, reverse=True)])
        label = " + ".join(plugins[role] for role in shown if role not in ("first", "assistant"))
        if "first" in others:
            label = f"{plugins['first']} then {label}"
        return f"{label} with {plugins['assistant']}" if "assistant" in others else label


class Arm(_Frozen):
    """Everything that decides a run's outcome, except its seed."""

    dataset: DataSummary
    protocol: ProtocolSummary
    model: Component
    first: Component | None = None
    """The sampler of the starting set, unless that is random."""
    sampler: Component
    augmenter: Component
    policy: Component
    labeller: Component | None = None
    """Who labels the picks, unless they get the data set's own labels."""
    assistant: Component | None = None
    """Who labels the whole pool besides, if anyone does."""
    columns: dict[str, str] = {}
    """By role, a digest of the answers in the data's columns that its labeller reads."""
    copies: bool = False
    """Whether it is the augmenter's placebo, with copies for variants and empty extra texts."""
    ceiling: bool = False
    """Whether it labels the whole pool at once, to show what all the labels would give."""
    metrics: dict[str, str] = {}
    """The fingerprints of the metrics that plugins offer."""
    loop: int
    """The `LOOP_VERSION` that made it."""
    edition: str = ""
    """Replaces the identity in its folder's name while a plugin is under development.

    An edit to that plugin's code or files gives a new edition, so that the runs are made anew.
    """
    code: dict[str, str] = {}
    """By role, the fingerprint of a plugin's code without its parameters.

    It is stored only where no declared version can be trusted to stand for that code.
    """

    def __str__(self) -> str:
        labelled_by = f", labelled by {self.labeller.label}" if self.labeller else ""
        return f"{self.label}, {self.model.label} on {self.dataset.name}{labelled_by}"

    @property
    def components(self) -> dict[Role, Component]:
        """Its plugins by role, in the order of the fields, from which its folder is named."""
        return {name: value for name, value in self if name in ROLES and value}

    @property
    def is_baseline(self) -> bool:
        return self.plugins == self.protocol.baseline_plugins

    def has_augmenter_of(self, other: "Arm") -> bool:
        """Whether both arms have one augmenter, or both have its placebo."""
        return (self.augmenter.label, self.copies) == (other.augmenter.label, other.copies)

    @property
    def is_reference(self) -> bool:
        """Whether it is the baseline or the ceiling, of which many users make the same runs."""
        return self.is_baseline or self.ceiling

    @property
    def plugins(self) -> dict[str, str]:
        """The label of its plugin in each role that a table compares, as an export has them."""
        labels = {
            str(role): plugin.label if (plugin := getattr(self, role)) else rules.default
            for role, rules in ROLES.items()
            if rules.is_compared
        }
        labels["augmenter"] = self._augmenter_label
        return labels | {"first": CEILING} if self.ceiling else labels

    @property
    def _augmenter_label(self) -> str:
        if not self.copies:
            return self.augmenter.label
        # A model that ignores weights takes no extra examples, so its placebo has only copies.
        stand_in = "copies" if self.model.ignores_weights else "placebo"
        return f"{stand_in} for {self.augmenter.label}"

    @property
    def label(self) -> str:
        return CEILING if self.ceiling else self.protocol.label_of(self.plugins)

    @property
    def identity(self) -> str:
        """A digest of all that decides its results. Runs with one identity share a table's row."""
        return digest(
            [
                *((part.name, part.fingerprint) for part in (self.dataset, self.protocol)),
                {role: (p.label, p.fingerprint) for role, p in self.components.items()},
                self.copies,
                self.metrics,
                self.loop,
                *([CEILING] if self.ceiling else []),
                *([self.columns] if self.columns else []),
            ]
        )

    @property
    def key(self) -> str:
        """The digest under which its records are stored."""
        return self.edition or self.identity


class Run(_Frozen):
    """One arm with one seed."""

    arm: Arm
    seed: int

    def __str__(self) -> str:
        return f"{self.arm}, seed {self.seed}"


class Evaluation(_Frozen):
    """How one trained model did."""

    scores: dict[str, FiniteFloat]
    collapsed: bool
    """Whether it predicted one class for the whole test set."""


class Receipt(_Frozen):
    """The ids of what one round bought."""

    picked: tuple[int, ...] = ()
    """The pool texts that were labelled, in the order of choice.

    A receipt that lists nothing at all stands for the whole pool.
    """
    generated: tuple[int, ...] = ()
    """The written examples."""
    assumed: tuple[int, ...] = ()
    """The pool texts that came with those, as unchecked negatives."""


class Round(Receipt):
    """What one round bought, and how the models did that were then trained."""

    labels: int
    """The number of texts that were picked, in all rounds so far."""
    cost: float
    """What all rounds so far have cost."""
    train_size: int
    """The number of bought examples and variants that the model was trained on."""
    augmented: int
    """How many of this round's texts got at least one variant."""
    extra: int = 0
    """How many examples the augmenter's `expand` gave to the model that was scored."""
    abstained: int = 0
    """How many of this round's picks the labeller gave no class. Each still used up a label."""
    assisted: int = 0
    """How many texts the scored model had from the assistant. 0 where that was left out."""
    evaluations: tuple[Evaluation, ...]
    """One per restart, or none in a round that the protocol does not score."""
    seconds: dict[str, float]


class AssistantScores(_Frozen):
    """How the assistant itself did, with no classifier."""

    scores: dict[str, FiniteFloat]
    """Its scores on the test set, where an abstention counts as a mistake."""
    cost: float | None = None
    """What its labels for the pool cost in dollars, if that is known."""


class Input(_Frozen):
    """A file that a plugin read during a run, or a plugin that it made with `alharness.make`."""

    type: Literal["file", "plugin"]
    owner: str
    """The role of the plugin that read the file, or `metric`; or the kind of what was made."""
    name: str
    digest: str


class Checkpoint(_Frozen):
    """The finished rounds of a run that is under way."""

    format: int = FORMAT
    rounds: tuple[Round, ...] = ()
    inputs: tuple[Input, ...] = ()
    keeps_state: bool = False
    """Whether a plugin other than the model has changed since it was made."""
    device: str | None = None
    """Where its model trained, if it has trained and the checkpoint's format stores that."""


class Record(_Frozen):
    """A finished run."""

    format: int = FORMAT
    run: Run
    device: str
    precision: str | None = None
    hardware: str | None = None
    packages: dict[str, str]
    inputs: tuple[Input, ...] = ()
    rounds: tuple[Round, ...] = Field(min_length=1)
    ending: Ending
    answers: dict[str, str] = {}
    """For the labeller and the assistant, a digest of their answers for this run's pool."""
    assistant: AssistantScores | None = None

    def at_budgets(self) -> list[Round | None]:
        """For each budget, the last scored round that cost no more, or None if there is none."""
        if self.run.arm.ceiling:  # It stands above every budget.
            return [self.rounds[-1]] * len(self.run.arm.protocol.budgets)
        scored = [round_ for round_ in self.rounds if round_.evaluations]
        costs = [round_.cost for round_ in scored]
        reached = (bisect_right(costs, budget) for budget in self.run.arm.protocol.budgets)
        return [scored[count - 1] if count else None for count in reached]

    @model_validator(mode="after")
    def _is_whole(self, reading: ValidationInfo) -> Self:
        arm, protocol = self.run.arm, self.run.arm.protocol
        last = self.rounds[-1]
        stops_early = self.ending == "budget" and last.cost < protocol.budgets[-1]
        if not last.evaluations or (stops_early and protocol.unit == "labels"):
            raise ValueError("it stops short of the budget")
        picked = sum(len(round_.picked) for round_ in self.rounds)
        bought = arm.dataset.pool if arm.ceiling else picked
        if bought != last.labels and reading.context != WITHOUT_PICKS:
            raise ValueError("it lacks a round")
        if any(len(round_.evaluations) not in (0, protocol.restarts) for round_ in self.rounds):
            raise ValueError("it lacks a restart")
        if (arm.assistant is None) != (self.assistant is None):
            raise ValueError("it lacks its assistant's scores, or has them without one")
        stored = last.evaluations[0].scores.keys()
        for scores in (e.scores for round_ in self.rounds for e in round_.evaluations):
            if scores.keys() != stored or not stored >= {"f1", "accuracy", *protocol.metrics}:
                raise ValueError("it lacks a score")
            if not 0 <= scores["f1"] <= 1 or not 0 <= scores["accuracy"] <= 1:
                raise ValueError("it has a score outside 0 to 1")
        return self
