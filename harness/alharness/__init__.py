"""A benchmark harness for active learning and text augmentation."""

from alharness import cache, text
from alharness.api import (
    Augmenter,
    Dataset,
    Examples,
    Floats,
    Importable,
    Integers,
    Model,
    Query,
    Sampler,
)
from alharness.errors import AlharnessError, ContractError, UsageError
from alharness.extras import require
from alharness.hookspecs import hookimpl

__all__ = [
    "AlharnessError",
    "Augmenter",
    "ContractError",
    "Dataset",
    "Examples",
    "Floats",
    "Importable",
    "Integers",
    "Model",
    "Query",
    "Sampler",
    "UsageError",
    "cache",
    "hookimpl",
    "require",
    "text",
]
