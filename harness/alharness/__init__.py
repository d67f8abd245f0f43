"""A benchmark harness for active learning and text augmentation."""

from importlib import import_module
from typing import TYPE_CHECKING

from alharness import cache, text
from alharness.api import (
    NO_ANSWER,
    Answer,
    Augmenter,
    Dataset,
    Examples,
    Expander,
    Extra,
    Floats,
    Generate,
    History,
    Importable,
    Integers,
    Label,
    Labeller,
    LabelRequest,
    Metric,
    Model,
    Policy,
    Purchase,
    Query,
    Sampler,
)
from alharness.errors import AlharnessError, ContractError, UsageError, suggest
from alharness.extras import require
from alharness.hookspecs import hookimpl

if TYPE_CHECKING:
    from alharness.benchmark import RunsFailedError, bench
    from alharness.explaining.entry import explain, picks
    from alharness.explaining.explanation import Explanation
    from alharness.labelling.classifier import classifier
    from alharness.records import Record, Run
    from alharness.registry.choice import make
    from alharness.results import Forecast, Results, load

# Imported on first use, so that plugins, workers and `--help` do not wait for pandas.
_LAZY = {
    "bench": "benchmark",
    "RunsFailedError": "benchmark",
    "explain": "explaining.entry",
    "picks": "explaining.entry",
    "Explanation": "explaining.explanation",
    "classifier": "labelling.classifier",
    "Record": "records",
    "Run": "records",
    "make": "registry.choice",
    "Forecast": "results",
    "Results": "results",
    "load": "results",
}

__all__ = [
    "NO_ANSWER",
    "AlharnessError",
    "Answer",
    "Augmenter",
    "ContractError",
    "Dataset",
    "Examples",
    "Expander",
    "Explanation",
    "Extra",
    "Floats",
    "Forecast",
    "Generate",
    "History",
    "Importable",
    "Integers",
    "Label",
    "LabelRequest",
    "Labeller",
    "Metric",
    "Model",
    "Policy",
    "Purchase",
    "Query",
    "Record",
    "Results",
    "Run",
    "RunsFailedError",
    "Sampler",
    "UsageError",
    "bench",
    "cache",
    "classifier",
    "explain",
    "hookimpl",
    "load",
    "make",
    "picks",
    "require",
    "suggest",
    "text",
]


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'alharness' has no attribute {name!r}")
    return getattr(import_module(f"alharness.{_LAZY[name]}"), name)
