"""Finds the sweeps in a table: arms that differ only in the number that one parameter has."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from alharness.analysis.comparisons import Comparison
from alharness.analysis.table import ResultTable
from alharness.records import Arm, Component
from alharness.registry.parameters import spell
from alharness.roles import ROLES, Role

FEWEST_VALUES = 3


class SweepPoint(NamedTuple):
    """One value of the parameter, and how its arm did against the baseline."""

    value: float
    comparison: Comparison
    is_default: bool


@dataclass(frozen=True)
class Sweep:
    """The values that one parameter of one plugin was tried with."""

    role: Role
    plugin: str
    parameter: str
    lines: list[tuple[str, list[SweepPoint]]]
    """For each set of arms that are otherwise the same, a label and its points by rising value."""


def sweeps(table: ResultTable) -> list[Sweep]:
    """Find each parameter that took `FEWEST_VALUES` numbers while all else stayed the same."""
    if table.baseline is None or not table.baseline.samples:
        return []
    points: defaultdict[_Line, list[SweepPoint]] = defaultdict(list)
    methods = set(table.methods)
    for comparison in table.comparisons:
        if comparison.row in methods:
            for line, point in _points(comparison):
                points[line].append(point)
    found: dict[tuple[Role, str, str], Sweep] = {}
    for line, on_line in sorted(points.items()):
        if len({point.value for point in on_line}) >= FEWEST_VALUES:
            on_line.sort(key=lambda point: point.value)
            swept = line.role, line.plugin, line.parameter
            label = _label(on_line[0].comparison.row.arm, line)
            found.setdefault(swept, Sweep(*swept, [])).lines.append((label, on_line))
    return list(found.values())


class _Line(NamedTuple):
    """What the arms of one line have in common."""

    role: Role
    plugin: str
    parameter: str
    all_else: str
    """The plugin's other parameters and the arm's other plugins, as JSON."""


def _points(comparison: Comparison) -> Iterator[tuple[_Line, SweepPoint]]:
    """Yield a point for each numeric parameter of the arm, with the line that it would lie on."""
    arm = comparison.row.arm
    for role, plugin in arm.components.items():
        if not ROLES[role].is_compared:
            continue
        other_plugins = {other: label for other, label in arm.plugins.items() if other != role}
        for name, value in plugin.parameters.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                others = {key: each for key, each in plugin.parameters.items() if key != name}
                all_else = json.dumps([other_plugins, others], sort_keys=True)
                # A plugin that was given a name of its own in Python does not show its defaults.
                is_named_plainly = plugin.label.partition(":")[0] == plugin.name
                point = SweepPoint(value, comparison, is_named_plainly and not _sets(plugin, name))
                yield _Line(role, plugin.name, name, all_else), point


def _label(arm: Arm, line: _Line) -> str:
    """Return the arm's label without the swept parameter."""
    plugin = arm.components[line.role]
    kept = {k: v for k, v in plugin.parameters.items() if k != line.parameter and _sets(plugin, k)}
    return arm.protocol.label_of(arm.plugins | {line.role: spell(plugin.name, kept)})


def _sets(plugin: Component, parameter: str) -> bool:
    """Tell whether the plugin's label gives this parameter, which it does for all but defaults."""
    return f":{parameter}=" in plugin.label or f",{parameter}=" in plugin.label
