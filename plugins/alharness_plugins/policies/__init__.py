"""The built-in policies. A policy decides in each round what the budget is spent on."""

import alharness
from alharness_plugins.policies.batch import Batch
from alharness_plugins.policies.guided import Guided, GuidedHybrid
from alharness_plugins.policies.rare import LabelOnly, MakeBalancedCostBound, RoundRobin
from alharness_plugins.policies.switch import Switch


@alharness.hookimpl
def alharness_policies() -> dict[str, type[alharness.Policy]]:
    return {
        "batch": Batch,
        "switch": Switch,
        "label-only": LabelOnly,
        "round-robin": RoundRobin,
        "guided": Guided,
        "guided-hybrid": GuidedHybrid,
        "mb-cb": MakeBalancedCostBound,
    }
