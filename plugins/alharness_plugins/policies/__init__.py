"""Ways to spend a budget."""

import alharness
from alharness_plugins.policies.batch import Batch
from alharness_plugins.policies.guided import Guided, GuidedHybrid
from alharness_plugins.policies.mb_cb import MakeBalancedCostBound
from alharness_plugins.policies.rare import LabelOnly, RoundRobin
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
