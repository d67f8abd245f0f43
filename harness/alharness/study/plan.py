"""Turns a study into the list of its arms, and finds its mistakes before any run."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from alharness.data.corpus import Corpus
from alharness.data.split import Splitter
from alharness.errors import UsageError, naming
from alharness.loop.learner import LOOP_VERSION
from alharness.loop.ledger import Pool
from alharness.loop.scoring import OPTIONAL_METRICS, Scoring
from alharness.loop.simulation import Setup
from alharness.readers.read import Hints
from alharness.records import Arm, ProtocolSummary, Run
from alharness.registry.discovery import Registry
from alharness.registry.fingerprint import code_of, fingerprint
from alharness.roles import LABELLERS
from alharness.study.answers import column_digests, known_answers
from alharness.study.arms import GridPlugins
from alharness.study.checks import check_can_start, check_classes
from alharness.study.datasets import load_corpus, origin_of
from alharness.study.options import Grid, listed_changes
from alharness.study.prepared import PreparedData, prepare_data
from alharness.study.protocol import DEFAULT, Protocol, load_protocol

MOST_RUNS = 100_000


@dataclass(frozen=True, eq=False)
class PlannedArm:
    """An arm as its records will describe it, with what it takes to make its runs."""

    arm: Arm
    setup: Setup
    prepared: PreparedData
    seeds: int

    @property
    def splitter(self) -> Splitter:
        return self.prepared.splitter

    @property
    def runs(self) -> list[Run]:
        return [Run(arm=self.arm, seed=seed) for seed in range(self.seeds)]


@dataclass(frozen=True)
class Plan:
    arms: list[PlannedArm]
    notices: list[str]
    """What to tell the user once nothing can be refused, so that a mistake is all that is seen."""


class _Block(NamedTuple):
    """A grid under one of its protocols. The option `set` can give it several."""

    grid: Grid
    title: str
    """What tables call the protocol."""
    protocol: Protocol
    plugins: GridPlugins

    @property
    def datasets(self) -> list[tuple[str | None, object]]:
        return self.grid.chosen("dataset", self.protocol.defaults.dataset)


def make_plan(registry: Registry, grids: Sequence[Grid]) -> Plan:
    """Plan every arm of the grids. One that several grids have gets the most seeds of any."""
    blocks = [block for grid in grids for block in _blocks(registry, grid)]
    _check_views_agree(blocks)
    runs = sum(len(b.datasets) * len(b.plugins) * b.protocol.seeds for b in blocks)
    if runs > MOST_RUNS:
        raise UsageError(f"That makes {runs:,} runs, and the limit is {MOST_RUNS:,}.")

    loader = _DataLoader(registry)
    arms: dict[str, PlannedArm] = {}
    for block in blocks:
        for name, source in block.datasets:
            with block.grid.naming("dataset"):
                prepared = loader.prepared(block, source, name)
            _check_on_data(block, prepared)
            for planned in _arms(registry, block, prepared):
                if planned.seeds > arms.setdefault(planned.arm.identity, planned).seeds:
                    arms[planned.arm.identity] = planned
    return Plan(list(arms.values()), list(dict.fromkeys(loader.notices)))


def check_plugins(arms: Iterable[PlannedArm]) -> None:
    """Have each plugin download what it needs, and refuse a data set that it cannot read."""
    uses = {
        (str(choice), planned.arm.dataset): (choice, planned.splitter)
        for planned in arms
        for choice in planned.setup.plugins.values()
    }
    for (_, dataset), (choice, splitter) in uses.items():
        with naming(dataset.name):
            choice.check_texts(splitter.first_split.pool.texts)


def scoring_for(registry: Registry, protocol: Protocol) -> Scoring:
    """Find the functions of the metrics that the protocol names."""
    optional = tuple(name for name in protocol.extra_metrics if name in OPTIONAL_METRICS)
    offered = (name for name in protocol.extra_metrics if name not in optional)
    functions = {name: registry.find("metric", name).target for name in offered}
    return Scoring(protocol.restarts, optional, functions, code_of(*functions.values()).own_files)


def metric_fingerprints(scoring: Scoring) -> dict[str, str]:
    return {name: fingerprint(metric) for name, metric in scoring.offered.items()}


def _blocks(registry: Registry, grid: Grid) -> Iterator[_Block]:
    options = grid.options
    name = options.get("protocol", DEFAULT)
    seeds = {"seeds": options["seeds"]} if "seeds" in options else {}
    # Step by step, so that a mistake is put down to the option that has it.
    with grid.naming("protocol"):
        load_protocol(registry, name)
    with grid.naming("seeds"):
        load_protocol(registry, name, seeds)
    for changes in listed_changes(options.get("set")):
        with grid.naming("set"):
            title, protocol = load_protocol(registry, name, {**changes, **seeds})
        if "generated" in options and not protocol.can_generate:
            with grid.naming("generated"):
                raise UsageError(
                    "--generated needs a protocol with the keys positive and prices.generate."
                )
        yield _Block(grid, title, protocol, GridPlugins.of(registry, grid, protocol))


def _check_views_agree(blocks: Sequence[_Block]) -> None:
    """Protocols with one title share their runs, so they must not differ in how those are shown."""
    first: dict[str, _Block] = {}
    for block in blocks:
        other = first.setdefault(block.title, block)
        for key, value in block.protocol:
            may_differ = key == "seeds" and block.grid is not other.grid
            if value != getattr(other.protocol, key) and not may_differ:
                with block.grid.naming("set"):
                    raise UsageError(
                        f"--set gives {key} two values, but both would make the same runs: give "
                        "one. To view runs in another way, use leaderboard with --metric or "
                        "--baseline."
                    )


@dataclass
class _DataLoader:
    """Reads and splits each data set once, however many grids use it."""

    registry: Registry
    notices: list[str] = field(default_factory=list)
    _corpora: dict[Hashable, Corpus] = field(default_factory=dict)
    _prepared: dict[Hashable, PreparedData] = field(default_factory=dict)

    def prepared(self, block: _Block, source: object, name: str | None) -> PreparedData:
        options, protocol = block.grid.options, block.protocol
        hints = Hints(
            text_column=options.get("text_column"),
            label_column=options.get("label_column"),
            group_column=options.get("group_column"),
            positive=protocol.positive,
        )
        reading = source if isinstance(source, str) else id(source), name, repr(hints)
        if reading not in self._corpora:
            self._corpora[reading] = load_corpus(self.registry, source, name, **hints)
        generated = str(options["generated"]) if "generated" in options else None
        splitting = reading, protocol.fingerprint, protocol.seeds, generated
        if splitting not in self._prepared:
            prepared = prepare_data(protocol, self._corpora[reading], generated)
            origin = origin_of(self.registry, source, hints)
            self.notices += prepared.notices
            self._prepared[splitting] = replace(
                prepared,
                data=prepared.data.model_copy(update={"origin": origin}),
                splitter=prepared.splitter.for_seeds(range(protocol.seeds)),
            )
        return self._prepared[splitting]


def _check_on_data(block: _Block, prepared: PreparedData) -> None:
    grid, splitter, spending = block.grid, prepared.splitter, prepared.spending
    with grid.naming("augmenter"):
        for augmenter in block.plugins.by_role["augmenter"]:
            check_classes(augmenter, splitter.corpus.classes)
    if "first" in grid.options:
        split = splitter.first_split
        pool = Pool(split.pool.ids, split.pool.texts, split.classes)
        with grid.naming("first"):
            for first in block.plugins.by_role["first"]:
                check_can_start(first, pool, spending.start or spending.batch)


def _arms(registry: Registry, block: _Block, prepared: PreparedData) -> Iterator[PlannedArm]:
    protocol = block.protocol
    scoring = scoring_for(registry, protocol)
    shared = {
        "dataset": prepared.data,
        "metrics": metric_fingerprints(scoring),
        "loop": LOOP_VERSION,
        "protocol": ProtocolSummary(
            name=block.title,
            fingerprint=protocol.fingerprint,
            settings=protocol.settings,
            budgets=prepared.spending.budgets,
            unit=protocol.unit,
            metrics=protocol.metrics,
            baseline=block.plugins.baseline,
            negligible=protocol.negligible,
        ),
    }
    for plugins, is_placebo, is_ceiling in block.plugins.combinations():
        known = {}
        for role in (role for role in LABELLERS if role in plugins):
            with block.grid.naming(role):
                known[role] = known_answers(plugins[role], role, prepared.corpus)
        setup = Setup(plugins, prepared.spending, scoring, is_placebo, known)
        if is_ceiling:
            setup = setup.as_ceiling(prepared.data.pool)
        components = {str(role): choice.component for role, choice in plugins.items()}
        kind = {"copies": is_placebo, "ceiling": is_ceiling, "columns": column_digests(known)}
        arm = Arm.model_validate(shared | components | kind)
        yield PlannedArm(arm, setup, prepared, protocol.seeds)
