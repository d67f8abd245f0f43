"""The hooks that a plugin module may implement, each marked with `@alharness.hookimpl`."""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from alharness.api import Augmenter, Dataset, Expander, Labeller, Metric, Model, Policy, Sampler
    from alharness.records import Record, Run

hookspec = pluggy.HookspecMarker("alharness")
hookimpl = pluggy.HookimplMarker("alharness")


@hookspec
def alharness_samplers() -> Mapping[str, type[Sampler]]:
    """Offer samplers by name."""


@hookspec
def alharness_augmenters() -> Mapping[str, type[Augmenter | Expander]]:
    """Offer augmenters by name."""


@hookspec
def alharness_models() -> Mapping[str, type[Model]]:
    """Offer models by name."""


@hookspec
def alharness_labellers() -> Mapping[str, type[Labeller]]:
    """Offer labellers by name."""


@hookspec
def alharness_datasets() -> Mapping[str, type[Dataset]]:
    """Offer data sets by name."""


@hookspec
def alharness_policies() -> Mapping[str, type[Policy]]:
    """Offer policies by name."""


@hookspec
def alharness_protocols() -> Mapping[str, Path]:
    """Offer protocols by name, each a TOML file."""


@hookspec
def alharness_metrics() -> Mapping[str, Metric]:
    """Offer metrics by name. A run stores those that its protocol names."""


@hookspec(firstresult=True)
def alharness_adapt(kind: str, foreign: object) -> object | None:
    """Wrap another library's object as a sampler, augmenter or model, or return None."""


@hookspec
def alharness_round_finished(run: Run, scores: Mapping[str, float]) -> None:
    """Observe a scored round, in the main process."""


@hookspec
def alharness_run_finished(record: Record) -> None:
    """Observe a finished run, in the main process, once its record is stored."""
