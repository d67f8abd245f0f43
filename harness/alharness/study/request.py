"""What a user asks `bench` for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alharness.study.protocol import DEFAULT


@dataclass(frozen=True)
class Request:
    """Each of the first six is one choice, a list, or {name: choice}."""

    first: object = None
    sampler: object = None
    augmenter: object = None
    model: object = None
    policy: object = None
    dataset: object = None
    protocol: str | Path = DEFAULT
    overrides: Sequence[Mapping[str, object]] = ({},)
    """Each is a set of changes, which gives a protocol of its own."""
    seeds: int | None = None
    baselines: bool = True
    ceiling: bool = False
    generated: str | Path | None = None
    text_column: str | Sequence[str] | None = None
    label_column: str | None = None
    group_column: str | None = None


def named(chosen: Any, default: str) -> list[tuple[str | None, object]]:
    """Each choice, with the name that the user gave it."""
    if isinstance(chosen, Mapping):
        return [(str(name), choice) for name, choice in chosen.items()]
    if chosen is None or isinstance(chosen, list | tuple):
        return [(None, choice) for choice in chosen or [default]]
    return [(None, chosen)]


def listed_choices(chosen: Any) -> list[object]:
    """Each choice, or none where the user gave none."""
    return [choice for _, choice in named(chosen, "") if not isinstance(choice, str) or choice]
