"""Turns a user's choices into the list of runs, and finds every mistake before any of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from alharness.data.split import Split
from alharness.errors import UsageError
from alharness.notices import notice
from alharness.records import Arm, Component, DataSummary, ProtocolSummary, Run
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Kind, Registry
from alharness.running.datasets import load_corpus
from alharness.running.learner import LOOP_VERSION, Strategy
from alharness.running.protocol import DEFAULT, Protocol, load_protocol
from alharness.running.schedule import schedule_for, shortfalls, split_for
from alharness.running.simulation import Job

MOST_RUNS = 100_000

POLICY = Component(name="batch", label="batch")
"""How a run spends: it labels a batch that the sampler chose, and trains on everything."""


@dataclass(frozen=True)
class Request:
    """The choices of `bench`. Each of the first four is one choice, a list, or {name: choice}."""

    sampler: object = None
    augmenter: object = None
    model: object = None
    dataset: object = None
    protocol: str | Path = DEFAULT
    overrides: Mapping[str, object] = field(default_factory=dict)
    baselines: bool = True
    text_column: str | None = None
    label_column: str | None = None


@dataclass(frozen=True)
class Plan:
    jobs: list[tuple[Job, Split]]
    """By data set, then seed, so that an unfinished benchmark has the same seeds for all arms."""
    choices: list[Choice]
    seeds: int

    @property
    def arms(self) -> list[Arm]:
        return [job.run.arm for job, _ in self.jobs if job.run.seed == 0]


def make_plan(registry: Registry, request: Request) -> Plan:
    name, protocol = load_protocol(registry, request.protocol, request.overrides)
    baseline = _baseline(registry, protocol)

    def chosen(kind: Kind) -> list[Choice]:
        defaults = protocol.parameters.get(kind)  # type: ignore[arg-type]
        choices = [
            choose(registry, kind, choice, defaults=defaults, name=label)
            for label, choice in _named(getattr(request, kind), getattr(protocol.defaults, kind))
        ]
        added = [choice for choice in baseline if choice.kind == kind and request.baselines]
        return _distinct(added + choices)

    models, samplers, augmenters = chosen("model"), chosen("sampler"), chosen("augmenter")
    datasets = _named(request.dataset, protocol.defaults.dataset)
    runs = protocol.seeds * math.prod(map(len, (datasets, models, samplers, augmenters)))
    if runs > MOST_RUNS:
        raise UsageError(f"That makes {runs:,} runs, and the limit is {MOST_RUNS:,}.")
    strategies = [Strategy(s, a, m) for m, s, a in product(models, samplers, augmenters)]

    jobs = []
    corpora = (
        load_corpus(registry, source, label, request.text_column, request.label_column)
        for label, source in datasets
    )
    for corpus in {(corpus.name, corpus.fingerprint): corpus for corpus in corpora}.values():
        notice(corpus.notice)
        split = split_for(protocol, corpus)
        schedule = schedule_for(protocol, len(split.pool))
        if limits := shortfalls(protocol, split, schedule):
            notice(f"{corpus.name} is small for protocol {name}: {'; '.join(limits)}.")
        data = DataSummary(
            name=corpus.name,
            fingerprint=corpus.fingerprint,
            classes=split.n_classes,
            pool=len(split.pool),
            test=len(split.test),
        )
        rules = ProtocolSummary(
            name=name,
            fingerprint=protocol.fingerprint,
            settings=protocol.settings,
            metrics=protocol.metrics,
            baseline=(baseline[0].component.label, baseline[1].component.label),
            budgets=schedule.scored,
        )
        arms = [(_arm(data, rules, strategy), strategy) for strategy in strategies]
        jobs += [
            (Job(Run(arm=arm, seed=seed), strategy, schedule), split)
            for seed in range(protocol.seeds)
            for arm, strategy in arms
        ]
    return Plan(jobs, models + samplers + augmenters, protocol.seeds)


def _baseline(registry: Registry, protocol: Protocol) -> tuple[Choice, Choice]:
    for kind, by_name in protocol.parameters.items():
        for name in by_name:
            registry.find(kind, name)
    names, defaults = protocol.baseline, protocol.parameters
    return (
        choose(registry, "sampler", names.sampler, defaults=defaults.get("sampler")),
        choose(registry, "augmenter", names.augmenter, defaults=defaults.get("augmenter")),
    )


def _named(chosen: Any, default: str) -> list[tuple[str | None, object]]:
    if isinstance(chosen, Mapping):
        return [(str(name), choice) for name, choice in chosen.items()]
    if chosen is None or isinstance(chosen, list | tuple):
        return [(None, choice) for choice in chosen or [default]]
    return [(None, chosen)]


def _distinct(choices: Sequence[Choice]) -> list[Choice]:
    by_label: dict[str, Choice] = {}
    for choice in choices:
        first = by_label.setdefault(choice.component.label, choice)
        if first.component.fingerprint != choice.component.fingerprint:
            raise UsageError(
                f"Two different {choice.kind}s are both called {choice.component.label}. Rename "
                f"one or, in Python, name them: {choice.kind}={{'first': ..., 'second': ...}}."
            )
    return list(by_label.values())


def _arm(data: DataSummary, protocol: ProtocolSummary, strategy: Strategy) -> Arm:
    return Arm(
        dataset=data,
        protocol=protocol,
        model=strategy.model.component,
        sampler=strategy.sampler.component,
        augmenter=strategy.augmenter.component,
        policy=POLICY,
        loop=LOOP_VERSION,
    )
