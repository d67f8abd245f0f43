"""The built-in samplers, with a module for each method.

They share `uncertainty`, `ranking`, `geometry`, `clustering`, `greedy` and `coverage`.
"""

import alharness
from alharness_plugins.samplers.anchoral import AnchorAL
from alharness_plugins.samplers.badge import Badge
from alharness_plugins.samplers.bald import Bald
from alharness_plugins.samplers.cal import Contrastive
from alharness_plugins.samplers.committee import Committee
from alharness_plugins.samplers.coreset import Coreset
from alharness_plugins.samplers.density import InformationDensity
from alharness_plugins.samplers.disputed import Disputed
from alharness_plugins.samplers.dropquery import DropQuery
from alharness_plugins.samplers.ee import ExplorationExploitation
from alharness_plugins.samplers.entropy import Entropy
from alharness_plugins.samplers.kmeans import KMeans
from alharness_plugins.samplers.least_confidence import LeastConfidence
from alharness_plugins.samplers.margin import Margin
from alharness_plugins.samplers.maxherding import MaxHerding
from alharness_plugins.samplers.power_margin import PowerMargin
from alharness_plugins.samplers.probcover import ProbCover
from alharness_plugins.samplers.random import Random
from alharness_plugins.samplers.skactiveml import Skactiveml, StrategyObject, is_strategy
from alharness_plugins.samplers.typiclust import TypiClust
from alharness_plugins.samplers.uherding import UHerding


@alharness.hookimpl
def alharness_samplers() -> dict[str, type[alharness.Sampler]]:
    return {
        "random": Random,
        "least-confidence": LeastConfidence,
        "margin": Margin,
        "entropy": Entropy,
        "ee": ExplorationExploitation,
        "coreset": Coreset,
        "badge": Badge,
        "cal": Contrastive,
        "typiclust": TypiClust,
        "bald": Bald,
        "committee": Committee,
        "density": InformationDensity,
        "power-margin": PowerMargin,
        "kmeans": KMeans,
        "maxherding": MaxHerding,
        "uherding": UHerding,
        "probcover": ProbCover,
        "dropquery": DropQuery,
        "disputed": Disputed,
        "anchoral": AnchorAL,
        "skactiveml": Skactiveml,
    }


@alharness.hookimpl
def alharness_adapt(kind: str, foreign: object) -> alharness.Sampler | None:
    if kind != "sampler" or not is_strategy(foreign):
        return None
    try:
        return StrategyObject(foreign)
    except ValueError as error:
        raise alharness.UsageError(str(error)) from None
