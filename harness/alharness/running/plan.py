"""Turns a user's choices into the list of runs, and finds every mistake before any of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path
from typing import Any

from alharness.data.split import Split
from alharness.errors import UsageError
from alharness.notices import notice
from alharness.records import Arm, DataSummary, ProtocolSummary, Run
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Kind, Registry
from alharness.running.datasets import load_corpus
from alharness.running.learner import LOOP_VERSION, Strategy
from alharness.running.protocol import DEFAULT, Protocol, load_protocol
from alharness.running.simulation import Job
from alharness.running.stage import Stage, stage_for

MOST_RUNS = 100_000


@dataclass(frozen=True)
class Request:
    """The choices of `bench`. Each of the first five is one choice, a list, or {name: choice}."""

    sampler: object = None
    augmenter: object = None
    model: object = None
    policy: object = None
    dataset: object = None
    protocol: str | Path = DEFAULT
    overrides: Mapping[str, object] = field(default_factory=dict)
    seeds: int | None = None
    baselines: bool = True
    generated: str | Path | None = None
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
    seeds = {} if request.seeds is None else {"seeds": request.seeds}
    name, protocol = load_protocol(registry, request.protocol, {**request.overrides, **seeds})
    baseline, choices = _choose_all(registry, request, protocol)
    _check_needs(choices["policy"], protocol, request)
    datasets = _named(request.dataset, protocol.defaults.dataset)
    runs = protocol.seeds * len(datasets) * math.prod(map(len, choices.values()))
    if runs > MOST_RUNS:
        raise UsageError(f"That makes {runs:,} runs, and the limit is {MOST_RUNS:,}.")

    jobs = []
    for stage in _stages(registry, request, protocol, datasets):
        rules = ProtocolSummary(
            name=name,
            fingerprint=protocol.fingerprint,
            settings=protocol.settings,
            metrics=protocol.metrics,
            baseline={kind: choice.component.label for kind, choice in baseline.items()},
            budgets=stage.schedule.budgets,
            unit=protocol.unit,
        )
        jobs += [
            (_job(stage, rules, combination, seed), stage.split)
            for seed in range(protocol.seeds)
            for combination in product(*choices.values())
        ]
    return Plan(jobs, list(chain.from_iterable(choices.values())), protocol.seeds)


def _choose_all(
    registry: Registry, request: Request, protocol: Protocol
) -> tuple[dict[Kind, Choice], dict[Kind, list[Choice]]]:
    """The baseline's plugins, and all the plugins to run, by kind."""
    baseline: dict[Kind, Choice] = {}
    choices: dict[Kind, list[Choice]] = {}
    for kind in ("model", "policy", "sampler", "augmenter"):
        defaults = protocol.parameters.get(kind, {})
        for name in defaults:
            registry.find(kind, name)
        chosen = [
            choose(registry, kind, choice, defaults=defaults, name=label)
            for label, choice in _named(getattr(request, kind), getattr(protocol.defaults, kind))
        ]
        if kind != "model":
            name = getattr(protocol.baseline, kind)
            baseline[kind] = choose(registry, kind, name, defaults=defaults)
            chosen = [baseline[kind], *chosen] if request.baselines else chosen
        choices[kind] = _distinct(chosen)
    return baseline, choices


def _check_needs(policies: Sequence[Choice], protocol: Protocol, request: Request) -> None:
    can_generate = protocol.is_one_against_rest and protocol.prices.generate is not None
    if request.generated is not None and not can_generate:
        raise UsageError("--generated needs a protocol with the keys positive and prices.generate.")
    for policy in policies:
        needs = getattr(policy.build(), "needs", ())
        if "positive" in needs and not protocol.is_one_against_rest:
            raise UsageError(
                f"The {policy} needs a protocol with a positive class, such as skewed."
            )
        if "generated" in needs and request.generated is None:
            raise UsageError(
                f"The {policy} buys written examples: name their file with --generated."
            )


def _stages(
    registry: Registry,
    request: Request,
    protocol: Protocol,
    datasets: Sequence[tuple[str | None, object]],
) -> list[Stage]:
    generated = None if request.generated is None else str(request.generated)
    stages: dict[DataSummary, Stage] = {}
    for name, source in datasets:
        corpus = load_corpus(registry, source, name, request.text_column, request.label_column)
        stage = stage_for(protocol, corpus, generated)
        stages[stage.data] = stage
    # Only now, so that a mistake is the one line that the user sees.
    for stage in stages.values():
        for line in stage.notices:
            notice(line)
    return list(stages.values())


def _job(stage: Stage, rules: ProtocolSummary, combination: Sequence[Choice], seed: int) -> Job:
    model, policy, sampler, augmenter = combination
    components: dict[str, Any] = {choice.kind: choice.component for choice in combination}
    arm = Arm(dataset=stage.data, protocol=rules, loop=LOOP_VERSION, **components)
    return Job(Run(arm=arm, seed=seed), Strategy(sampler, augmenter, model), policy, stage.schedule)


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
