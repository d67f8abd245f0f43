"""A protocol: the TOML file that fixes how arms are compared."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PlainValidator,
    ValidationError,
    model_validator,
)

from alharness.errors import UsageError, check_name, suggest
from alharness.loop.scoring import OPTIONAL_METRICS
from alharness.records import FORMAT, STAGES, STANDARD_METRICS, ProtocolSummary, digest
from alharness.registry.discovery import Registry
from alharness.registry.parameters import spell, spell_value
from alharness.roles import ROLES
from alharness.study.file import read_toml

DEFAULT = "quick"

_MAY_BE_UNSET = ("skew", "drop_longer_than", "prices.generate")
_OTHER_COLUMNS = (
    *("dataset", "protocol", *ROLES, "seed", "round"),
    *("restart", "labels", "cost", "train_size", "collapsed", "picked", "seconds", "device"),
    *(f"{stage}_seconds" for stage in STAGES),
)
"""What stands beside the scores in an export, and a metric of the same name would displace."""


def _check_amount(value: object) -> int | str:
    if type(value) is int and value > 0:
        return value
    share = re.fullmatch(r"(\d*\.?\d+)\s*%", value) if isinstance(value, str) else None
    if share and 0 < float(share[1]) <= 100:
        return f"{float(share[1]):g}%"
    raise ValueError('must be a count above 0 or a share such as "5%"')


Amount = Annotated[int | str, PlainValidator(_check_amount)]
Start = Annotated[
    int | str, PlainValidator(lambda value: 0 if value == 0 else _check_amount(value))
]
Count = Annotated[int, Field(strict=True, gt=0)]
Price = Annotated[float, Field(ge=1e-4, allow_inf_nan=False)]
ClassName = Annotated[str, BeforeValidator(spell_value)]


def count_of(amount: int | str, whole: int) -> int:
    """A count as it is, or a share of `whole`."""
    return amount if isinstance(amount, int) else max(1, round(float(amount[:-1]) * whole / 100))


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Baseline(_Section):
    sampler: str
    augmenter: str
    policy: str


class Defaults(Baseline):
    model: str
    dataset: str


class Prices(_Section):
    label: Price = 1
    generate: Price | None = None


class Protocol(_Section):
    """docs/protocols.md explains each key."""

    format: Count = FORMAT
    version: Count
    description: str
    ranked: bool = False
    pool: Amount
    test: Amount
    start: Start
    batch: Amount
    budget: Amount
    seeds: Count
    score_at: tuple[Amount, ...] = ()
    split: Literal["per-seed", "fixed"] = "per-seed"
    metric: str
    also_report: tuple[str, ...] = ()
    negligible: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.005
    restarts: Count = 1
    drop_longer_than: Count | None = None
    positive: ClassName | None = None
    skew: Count | None = None
    test_positives: Count = 100
    prices: Prices = Prices()
    baseline: Baseline
    defaults: Defaults
    parameters: dict[
        Literal["sampler", "augmenter", "model", "policy"], dict[str, dict[str, JsonValue]]
    ] = {}

    @model_validator(mode="after")
    def _has_a_positive_class_where_needed(self) -> Self:
        if not self.is_one_against_rest and "f1_positive" in self.metrics:
            raise ValueError("f1_positive needs the key positive or skew")
        return self

    def parameters_for(self, kind: str) -> dict[str, dict[str, JsonValue]]:
        return next((by_name for key, by_name in self.parameters.items() if key == kind), {})

    @property
    def is_one_against_rest(self) -> bool:
        return self.positive is not None or self.skew is not None

    @property
    def can_generate(self) -> bool:
        """Whether a policy may buy written examples of the positive class."""
        return self.is_one_against_rest and self.prices.generate is not None

    @property
    def unit(self) -> Literal["labels", "dollars"]:
        return "labels" if self.prices == Prices() else "dollars"

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.metric, *self.also_report)))

    @property
    def extra_metrics(self) -> list[str]:
        """Those that a run stores only because the protocol names them."""
        return sorted(set(self.metrics) - set(STANDARD_METRICS))

    @property
    def settings(self) -> dict[str, Any]:
        """The keys that decide results. More seeds only extend them."""
        inert = {"format", "description", "ranked", "seeds", "defaults"}
        view = {"metric", "also_report", "baseline", "negligible"}
        keys = self.model_dump(mode="json", exclude=inert | view, exclude_defaults=True)
        return _pathless(keys) | ({"also_report": self.extra_metrics} if self.extra_metrics else {})

    @property
    def fingerprint(self) -> str:
        return digest(self.settings)


def load_protocol(
    registry: Registry, choice: str | Path, overrides: Mapping[str, object] | None = None
) -> tuple[str, Protocol]:
    """The protocol of that name or file, and what tables call it.

    Keys that a file leaves out have the default protocol's values.
    """
    is_file = isinstance(choice, Path) or choice.endswith(".toml") or Path(choice).is_file()
    if is_file and str(choice) not in registry.offers("protocol"):
        name, path = Path(choice).stem, Path(choice).expanduser()
    else:
        name, path = str(choice), Path(registry.find("protocol", str(choice)).target)
    keys = _read(Path(registry.find("protocol", DEFAULT).target)) | {"description": ""}
    keys = _merged(keys, _read(path))
    written = protocol = _validated(name, keys)
    changes: dict[str, Any] = {
        key: None if key in _MAY_BE_UNSET and value == "none" else _as_value(value)
        for key, value in sorted((overrides or {}).items())
    }
    if changes:
        for key, value in changes.items():
            for section in reversed(key.split(".")):
                value = {section: value}
            keys = _merged(keys, value)
        protocol = _validated(name, keys)
    for metric in protocol.metrics:
        _check_metric(registry, metric)
    before, after = written.settings, protocol.settings
    differing = {
        key: ",".join(map(str, value)) if isinstance(value, list) else _pathless(value)
        for key, value in changes.items()
        if before.get(_setting_of(key)) != after.get(_setting_of(key))
    }
    return spell(name, differing), protocol


def recorded_protocol(summary: ProtocolSummary) -> Protocol:
    """The protocol that a record was made under, apart from the keys that no record holds."""
    unset = {"description": "", "seeds": 1, "defaults": dict.fromkeys(Defaults.model_fields, "")}
    first, *others = summary.metrics
    view = {"metric": first, "also_report": others, "negligible": summary.negligible}
    keys = summary.settings | unset | view | {"baseline": summary.baseline}
    return _validated(summary.name, keys)


def _check_metric(registry: Registry, name: str) -> None:
    built_in, offered = (*STANDARD_METRICS, *OPTIONAL_METRICS), registry.offers("metric")
    check_name("metric", name, [*built_in, *offered])
    if name in offered and name in (*built_in, *_OTHER_COLUMNS):
        raise UsageError(
            f"The metric {name!r} of {offered[name][0].origin} has a name that alharness uses "
            "itself. Rename it."
        )


def _setting_of(key: str) -> str:
    return "also_report" if key == "metric" else key.partition(".")[0]


def _pathless(value: Any) -> Any:
    """Records hold no absolute path. A plugin's own fingerprint covers the files that it names."""
    if isinstance(value, dict):
        return {key: _pathless(item) for key, item in value.items()}
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def _read(path: Path) -> dict[str, Any]:
    keys = read_toml(path, "protocol file")
    if isinstance(keys.get("format"), int) and keys["format"] > FORMAT:
        raise UsageError(f"{path} has format {keys['format']}, which needs a newer alharness.")
    return keys


def _as_value(value: object) -> Any:
    """What `--set` was given, read as TOML; a list needs no brackets and a word no quotes."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if not isinstance(value, str):
        return value
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        if value.startswith("[") or re.fullmatch(r"[\d.% ]+(,[\d.% ]+)+", value):
            return [_as_value(item.strip()) for item in value.strip("[]").split(",")]
        return value


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged


def _validated(name: str, keys: dict[str, Any]) -> Protocol:
    for key in ("score_at", "also_report"):
        if isinstance(keys.get(key), int | str):
            keys = keys | {key: [keys[key]]}
    try:
        return Protocol.model_validate(keys)
    except ValidationError as error:
        fault = error.errors()[0]
    *sections, last = [str(part) for part in fault["loc"] if isinstance(part, str)] or [""]
    key = ".".join([*sections, last])
    if fault["type"] == "extra_forbidden":
        section: Any = Protocol.model_fields[sections[0]].annotation if sections else Protocol
        raise UsageError(f"Protocols have no key {key!r}. {suggest(last, section.model_fields)}")
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    detail = f"{key} {reason}, not {fault['input']!r}" if key else reason
    raise UsageError(f"In protocol {name}, {detail}.")
