"""Turns a request into the list of runs, and finds every mistake before any of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from alharness.data.corpus import Corpus
from alharness.data.split import Splitter
from alharness.errors import UsageError
from alharness.loop.examiner import OPTIONAL_METRICS, Scoring
from alharness.loop.learner import LOOP_VERSION
from alharness.loop.ledger import Pool
from alharness.loop.simulation import Setup
from alharness.loop.start import check_can_start
from alharness.readers.read import Hints
from alharness.readers.table import naming
from alharness.records import Arm, ProtocolSummary, Run
from alharness.registry.discovery import Registry
from alharness.registry.fingerprint import code_of, fingerprint
from alharness.study.datasets import load_corpus, origin_of
from alharness.study.lineup import Lineup, check_classes
from alharness.study.prepared import PreparedData, prepare_data
from alharness.study.protocol import Protocol, load_protocol
from alharness.study.request import Request, named

MOST_RUNS = 100_000


@dataclass(frozen=True, eq=False)
class PlannedArm:
    arm: Arm
    setup: Setup
    splitter: Splitter
    seeds: int

    @property
    def runs(self) -> list[Run]:
        return [Run(arm=self.arm, seed=seed) for seed in range(self.seeds)]


@dataclass
class Plan:
    arms: list[PlannedArm] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """To be shown once nothing can be refused, so that a mistake is the one line that is seen."""


def make_plan(registry: Registry, request: Request) -> Plan:
    seeds = {} if request.seeds is None else {"seeds": request.seeds}
    protocols = [
        load_protocol(registry, request.protocol, {**c, **seeds}) for c in request.overrides
    ]
    _check_distinct(protocols)
    lineups = [Lineup.of(registry, request, protocol) for _, protocol in protocols]
    datasets = named(request.dataset, protocols[0][1].defaults.dataset)
    runs = len(datasets) * sum(
        protocol.seeds * len(lineup)
        for (_, protocol), lineup in zip(protocols, lineups, strict=True)
    )
    if runs > MOST_RUNS:
        raise UsageError(f"That makes {runs:,} runs, and the limit is {MOST_RUNS:,}.")

    plan = Plan()
    arms: dict[str, PlannedArm] = {}
    columns = Hints(
        text_column=request.text_column,
        label_column=request.label_column,
        group_column=request.group_column,
    )
    for name, source in datasets:
        load = cache(partial(load_corpus, registry, source, name, **columns))
        origin = {"origin": origin_of(registry, source, columns)}
        for (title, protocol), lineup in zip(protocols, lineups, strict=True):
            corpus = load(positive=protocol.positive)
            prepared = _testbed(protocol, corpus, lineup, request)
            prepared = replace(prepared, data=prepared.data.model_copy(update=origin))
            plan.notices += [line for line in prepared.notices if line not in plan.notices]
            for planned in _arms(registry, title, protocol, lineup, prepared):
                arms[planned.arm.identity] = planned
    plan.arms += arms.values()
    return plan


def check_plugins(arms: Iterable[PlannedArm]) -> None:
    """Have each plugin download what it needs, and refuse a data set that it cannot read."""
    uses = {
        (str(choice), planned.arm.dataset): (choice, planned.splitter)
        for planned in arms
        for choice in planned.setup.choices.values()
    }
    for (_, dataset), (choice, splitter) in uses.items():
        with naming(dataset.name):
            choice.check_texts(splitter.first_split.pool.texts)


def scoring_for(registry: Registry, protocol: Protocol) -> Scoring:
    optional = tuple(name for name in protocol.extra_metrics if name in OPTIONAL_METRICS)
    offered = (name for name in protocol.extra_metrics if name not in optional)
    functions = {name: registry.find("metric", name).target for name in offered}
    return Scoring(protocol.restarts, optional, functions, code_of(*functions.values()).own_files)


def metric_fingerprints(scoring: Scoring) -> dict[str, str]:
    return {name: fingerprint(metric) for name, metric in scoring.offered.items()}


def _check_distinct(protocols: Sequence[tuple[str, Protocol]]) -> None:
    """Protocols of one name share their runs, so only one of them could have its way."""
    first: dict[str, Protocol] = {}
    for title, protocol in protocols:
        other = first.setdefault(title, protocol)
        for key in (key for key, value in protocol if value != getattr(other, key)):
            raise UsageError(
                f"--set gives {key} two values, but both would make the same runs: give one. "
                "To view runs in another way, use leaderboard with --metric or --baseline."
            )


def _testbed(protocol: Protocol, corpus: Corpus, lineup: Lineup, request: Request) -> PreparedData:
    prepared = prepare_data(
        protocol, corpus, None if request.generated is None else str(request.generated)
    )
    for augmenter in lineup.choices["augmenter"]:
        check_classes(augmenter, prepared.splitter.corpus.classes)
    if request.first:
        split = prepared.splitter.first_split
        pool, spending = Pool(split.pool.ids, split.pool.texts, split.classes), prepared.spending
        for first in lineup.choices["first"]:
            check_can_start(first, pool, spending.start or spending.batch)
    return prepared


def _arms(
    registry: Registry, title: str, protocol: Protocol, lineup: Lineup, prepared: PreparedData
) -> Iterator[PlannedArm]:
    scoring = scoring_for(registry, protocol)
    splitter = prepared.splitter.for_seeds(range(protocol.seeds))
    shared = {
        "dataset": prepared.data,
        "metrics": metric_fingerprints(scoring),
        "loop": LOOP_VERSION,
        "protocol": ProtocolSummary(
            name=title,
            fingerprint=protocol.fingerprint,
            settings=protocol.settings,
            budgets=prepared.spending.budgets,
            unit=protocol.unit,
            metrics=protocol.metrics,
            baseline=lineup.baseline,
            negligible=protocol.negligible,
        ),
    }
    setups = [Setup(*plugins, prepared.spending, scoring) for plugins in lineup.crossed()]
    setups += [
        Setup(*plugins, prepared.spending, scoring).as_ceiling(prepared.data.pool)
        for plugins in lineup.ceilings
    ]
    for setup in setups:
        components = {str(role): choice.component for role, choice in setup.choices.items()}
        kind = {"copies": setup.strategy.copies, "ceiling": setup.is_ceiling}
        arm = Arm.model_validate(shared | components | kind)
        yield PlannedArm(arm, setup, splitter, protocol.seeds)
