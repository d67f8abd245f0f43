"""The built-in models."""

import alharness
from alharness_plugins.models.logreg import LogReg


@alharness.hookimpl
def alharness_models() -> dict[str, type[alharness.Model]]:
    return {"logreg": LogReg}
