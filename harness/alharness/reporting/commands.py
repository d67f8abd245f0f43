"""The commands that make a contest's runs again."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from alharness.errors import UsageError
from alharness.planning.protocol import DEFAULT, load_protocol, recorded_protocol
from alharness.records import RANDOM_START, Arm, Component, ProtocolSummary
from alharness.registry.discovery import Registry
from alharness.registry.parameters import spell
from alharness.results.contests import Contest

_WIDTH = 88


def commands(registry: Registry, contest: Contest) -> list[str]:
    """`bench` runs a cross product, so it takes one command per block of the grid."""
    first = contest.contenders[0].arm
    protocol, seeds = _protocol_options(registry, contest.protocol)
    common = [*protocol, ("--dataset", first.dataset.name), ("--model", _choice(first.model))]
    grid: defaultdict[tuple[str, str, int], defaultdict[str, set[str]]]
    grid = defaultdict(lambda: defaultdict(set))
    for contender in contest.contenders:
        arm, count = contender.arm, len(contender.runs.records) + len(contender.runs.missing_seeds)
        start = _choice(arm.first) if arm.first else RANDOM_START
        grid[start, _choice(arm.policy), count][_choice(arm.augmenter)].add(_choice(arm.sampler))
    found = []
    for (start, policy, count), samplers_of in sorted(grid.items()):
        blocks = defaultdict(list)
        for augmenter, samplers in sorted(samplers_of.items()):
            blocks[tuple(sorted(samplers))].append(augmenter)
        for block, augmenters in sorted(blocks.items(), key=lambda item: -len(item[0])):
            options = [
                *common,
                *([("--seeds", str(count))] if count != seeds else []),
                ("--no-baselines",),
                *([("--first", start)] if start != RANDOM_START else []),
                *(("--sampler", sampler) for sampler in block),
                *(("--augmenter", augmenter) for augmenter in augmenters),
                ("--policy", policy),
            ]
            found.append(_typed(options))
    return found


def needs(registry: Registry, contest: Contest) -> Iterator[str]:
    """What the commands cannot hold, because records name no path."""
    arms = [contender.arm for contender in contest.contenders]
    dataset = arms[0].dataset.name
    if dataset.partition(":")[0] not in registry.offers("dataset") and dataset[:3] != "hf:":
        yield f"Put the data set's file in the place of {dataset}."
    for role, name in dict.fromkeys(loose for arm in arms for loose in _loose_plugins(arm)):
        yield f"Add --plugin with the file that offers the {role} {name}."
    records = (record for contender in contest.contenders for record in contender.runs.records)
    if any(round_.generated for record in records for round_ in record.rounds):
        yield "Add --generated with the file of written examples."


def _loose_plugins(arm: Arm) -> list[tuple[str, str]]:
    return [(role, p.name) for role, p in arm.components.items() if p.distribution is None]


def _choice(plugin: Component) -> str:
    if plugin.label.partition(":")[0] == plugin.name:
        return plugin.label
    return spell(plugin.name, plugin.parameters)  # It was given a name of its own in Python.


def _protocol_options(
    registry: Registry, summary: ProtocolSummary
) -> tuple[Sequence[tuple[str, str]], int]:
    """An offered protocol with the changes that make it this one, and its number of seeds.

    So a protocol from someone's file can be run without the file.
    """
    recorded = recorded_protocol(summary)
    wanted = dict(_flattened(recorded.model_dump(mode="json")))
    for name in (summary.name.partition(":")[0], DEFAULT):
        if name not in registry.offers("protocol"):
            continue
        base = load_protocol(registry, name)[1]
        given = dict(_flattened(base.model_dump(mode="json")))
        deciding = {
            *summary.settings,
            *base.settings,
            "metric",
            "also_report",
            "baseline",
            "negligible",
        }
        changes = {
            key: _as_setting(value)
            for key, value in wanted.items()
            if key.partition(".")[0] in deciding and given.get(key) != value
        }
        with suppress(UsageError):
            if load_protocol(registry, name, changes)[1].settings == recorded.settings:
                sets = (("--set", f"{key}={value}") for key, value in changes.items())
                return [("--protocol", name), *sets], base.seeds
    return [("--protocol", f"{summary.name.partition(':')[0]}.toml")], 0


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_setting(value: object) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def _typed(options: Sequence[tuple[str, ...]]) -> str:
    lines = ["alharness bench"]
    for option in map(shlex.join, options):
        if len(lines[-1]) + len(option) >= _WIDTH:
            lines.append("   ")
        lines[-1] += f" {option}"
    return " \\\n".join(lines)
