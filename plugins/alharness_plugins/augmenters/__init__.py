"""The built-in augmenters."""

from collections.abc import Mapping

import alharness
from alharness_plugins.augmenters.aeda import Aeda
from alharness_plugins.augmenters.eda import Eda
from alharness_plugins.augmenters.function import Function
from alharness_plugins.augmenters.label_names import LabelNames
from alharness_plugins.augmenters.masked_lm import MaskedLm
from alharness_plugins.augmenters.placebos import NoAugmentation, Repeat
from alharness_plugins.augmenters.plsda import Plsda
from alharness_plugins.augmenters.self_training import SelfTraining


@alharness.hookimpl
def alharness_augmenters() -> Mapping[str, type[alharness.Augmenter | alharness.Expander]]:
    return {
        "none": NoAugmentation,
        "repeat": Repeat,
        "plsda": Plsda,
        "eda": Eda,
        "aeda": Aeda,
        "masked-lm": MaskedLm,
        "self-training": SelfTraining,
        "label-names": LabelNames,
        "function": Function,
    }


@alharness.hookimpl
def alharness_adapt(kind: str, foreign: object) -> Function | None:
    is_function = callable(foreign) and not isinstance(foreign, type)
    if kind == "augmenter" and is_function and not hasattr(foreign, "augment"):
        return Function(foreign)
    return None
