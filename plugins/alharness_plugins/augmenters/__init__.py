"""The built-in augmenters."""

from collections.abc import Mapping

import alharness
from alharness_plugins.augmenters.none import NoAugmentation
from alharness_plugins.augmenters.repeat import Repeat


@alharness.hookimpl
def alharness_augmenters() -> Mapping[str, type[alharness.Augmenter]]:
    return {"none": NoAugmentation, "repeat": Repeat}
