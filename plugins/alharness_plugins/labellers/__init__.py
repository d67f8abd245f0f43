"""Sources of labels: a flawless person, a careless one, recorded answers and an LLM."""

import alharness
from alharness_plugins.labellers.column import Column
from alharness_plugins.labellers.llm import LLM
from alharness_plugins.labellers.simulated import Nobody, Noisy, Truth


@alharness.hookimpl
def alharness_labellers() -> dict[str, type[alharness.Labeller]]:
    return {"truth": Truth, "noisy": Noisy, "column": Column, "llm": LLM, "none": Nobody}
