"""The built-in samplers."""

import alharness
from alharness_plugins.samplers.entropy import Entropy
from alharness_plugins.samplers.least_confidence import LeastConfidence
from alharness_plugins.samplers.margin import Margin
from alharness_plugins.samplers.random import Random


@alharness.hookimpl
def alharness_samplers() -> dict[str, type[alharness.Sampler]]:
    return {
        "random": Random,
        "least-confidence": LeastConfidence,
        "margin": Margin,
        "entropy": Entropy,
    }
