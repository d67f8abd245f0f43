"""The commands that make a table's runs again."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from alharness.analysis.row import ResultRow
from alharness.analysis.table import ResultTable
from alharness.errors import UsageError
from alharness.notices import listed
from alharness.records import Arm, Component, DataOrigin, ProtocolSummary
from alharness.registry.discovery import Registry
from alharness.registry.parameters import spell
from alharness.roles import ROLES, Role, is_absent
from alharness.study.protocol import DEFAULT, Protocol, load_protocol, recorded_protocol

Option = tuple[str, ...]

_WIDTH, _NARROW = 88, 60
_FILE = re.compile(r"([^/:]+\.[a-z][a-z0-9]{0,6})(?:(?<=\.py):[\w.]+)?")
"""Matches a parameter that names a file, such as `words.txt` or `aug.py:vary`."""
_METRIC_KEYS = ("metric", "also_report")


@dataclass(frozen=True)
class Commands:
    """Writes the shell commands that a page shows for one table."""

    registry: Registry
    table: ResultTable

    @property
    def install(self) -> str:
        """The command that installs the extras which the table's plugins and data need."""
        if self._location.startswith("hf:"):
            return _install(self._arms, "hf")
        return _install(self._arms)

    def for_your_file(self, row: ResultRow) -> str:
        """Write the commands that test the arm against the baseline on a reader's own file."""
        arm, usual = row.arm, self.table.protocol.baseline_plugins
        own = {role: p for role, p in arm.components.items() if p.label != usual.get(role)}
        choices = ((f"--{role}", _choice(plugin)) for role, plugin in own.items())
        bench = _typed([*self._protocol[0], ("--dataset", "./yours.csv"), *choices], _NARROW)
        return f"{_install([arm])}\n{bench}"

    def for_arm(self, row: ResultRow) -> str:
        """Write the command for one arm. `bench` adds the baseline, and any placebo, by itself."""
        arm = row.arm
        return _typed(
            self._bench(_Shared.of(row), [_choice(arm.sampler)], [_choice(arm.augmenter)])
        )

    @property
    def for_all(self) -> list[str]:
        """The commands for all arms. Each crosses some samplers with some augmenters."""
        grids: defaultdict[_Shared, defaultdict[str, set[str]]]
        grids = defaultdict(lambda: defaultdict(set))
        for each in self.table.rows:
            grids[_Shared.of(each)][_choice(each.arm.augmenter)].add(_choice(each.arm.sampler))
        found: list[str] = []
        for shared, samplers_of in sorted(grids.items()):
            blocks = defaultdict(list)
            for augmenter, samplers in sorted(samplers_of.items()):
                blocks[tuple(sorted(samplers))].append(augmenter)
            largest_first = sorted(blocks.items(), key=lambda item: -len(item[0]))
            exactly = ([*self._bench(shared, *each), ("--no-baselines",)] for each in largest_first)
            found += map(_typed, exactly)
        if ceiling := self.table.ceiling:
            found.append(f"{self.for_arm(ceiling)} --ceiling")
        return found

    @property
    def needs(self) -> Iterator[str]:
        """Sentences that say what else the commands need, since records hold no paths."""
        data, location = self._arms[0].dataset, self._location
        if data.origin is None:
            is_offered = data.name.partition(":")[0] in self.registry.offers("dataset")
            if not is_offered and not location.startswith("hf:"):
                yield f"Install the plugin that offers {data.name}, or give --dataset its file."
        elif data.origin.file is None:
            yield f"The data came from Python. Save its text and label columns as {location}."
        elif not location.startswith("hf:"):
            yield f"The data is a user's own. Put {data.origin.file} in the folder where you run."
        for role, name in dict.fromkeys(each for arm in self._arms for each in _loose_plugins(arm)):
            yield f"Add --plugin with the file that offers the {role} {name}."
        if files := sorted({file for row in self.table.rows for file in _files_of(row)}):
            yield f"The plugins also need {listed(files, 'and')}, in the folder where you run."
        for name in dict.fromkeys(name for arm in self._arms for name in arm.metrics):
            yield f"Install the plugin that offers the metric {name}, or name it with --plugin."
        if any(row.runs.summary.has_generated for row in self.table.rows):
            yield "Add --generated with the file of written examples."

    @property
    def _arms(self) -> list[Arm]:
        return [row.arm for row in self.table.rows]

    @cached_property
    def _location(self) -> str:
        """The value for `--dataset`. A file gets a path, so that it is not taken for a name."""
        data = self._arms[0].dataset
        if data.origin is None:
            return data.name
        file = data.origin.file or f"{data.name}.csv"
        return file if file.startswith("hf:") else f"./{file}"

    @cached_property
    def _protocol(self) -> tuple[Sequence[Option], int]:
        return _protocol_options(self.registry, self.table.protocol)

    def _common(self, seeds: int) -> list[Option]:
        arm, (protocol, usual_seeds) = self.table.rows[0].arm, self._protocol
        origin = arm.dataset.origin or DataOrigin()
        return [
            *protocol,
            ("--dataset", self._location),
            *(("--text-column", column) for column in origin.text_columns),
            *([("--label-column", origin.label_column)] if origin.label_column else []),
            *([("--group-column", origin.group_column)] if origin.group_column else []),
            *(
                (f"--{role}", _choice(plugin))
                for role, plugin in arm.components.items()
                if not ROLES[role].is_compared
            ),
            *([("--seeds", str(seeds))] if seeds != usual_seeds else []),
        ]

    def _bench(
        self, shared: "_Shared", samplers: Sequence[str], augmenters: Sequence[str]
    ) -> list[Option]:
        choices: dict[Role, Sequence[str]] = {"sampler": samplers, "augmenter": augmenters}
        choices |= {role: [each] for role, each in shared.choices if not is_absent(role, each)}
        plugins = [(f"--{role}", each) for role in ROLES for each in choices.get(role, ())]
        return [*self._common(shared.seeds), *plugins]


class _Shared(NamedTuple):
    """What the arms of one command have in common: all but their sampler and augmenter."""

    choices: tuple[tuple[Role, str], ...]
    seeds: int

    @classmethod
    def of(cls, row: ResultRow) -> "_Shared":
        plugins, runs = row.arm.components, row.runs
        choices = tuple(
            (role, _choice(plugins[role]) if role in plugins else rules.default)
            for role, rules in ROLES.items()
            if rules.is_compared and role not in ("sampler", "augmenter")
        )
        return cls(choices, max(runs.seeds_asked, *(seed + 1 for seed in runs.summary.seeds), 1))


def _install(arms: Sequence[Arm], *more: str) -> str:
    extras = {extra for arm in arms for p in arm.components.values() for extra in p.extras}
    named = ",".join(sorted(extras.union(more)))
    return shlex.join(["pip", "install", f".[{named}]" if named else "."])


def _loose_plugins(arm: Arm) -> list[tuple[str, str]]:
    return [(role, p.name) for role, p in arm.components.items() if p.distribution is None]


def _files_of(row: ResultRow) -> Iterator[str]:
    """Yield the files that the arm's parameters name, and those that its plugins have read."""
    for plugin in row.arm.components.values():
        for value in plugin.parameters.values():
            if (
                isinstance(value, str)
                and value in plugin.label
                and (file := _FILE.fullmatch(value))
            ):
                yield file[1]
    for used in row.runs.files_read:
        yield used.name.removeprefix("./")


def _choice(plugin: Component) -> str:
    """Write a plugin as an option of `bench` takes it."""
    if plugin.label.partition(":")[0] == plugin.name:
        return plugin.label
    return spell(plugin.name, plugin.parameters)  # It was given a name of its own in Python.


def _protocol_options(registry: Registry, summary: ProtocolSummary) -> tuple[Sequence[Option], int]:
    """Return the options that turn an installed protocol into this one, and its seeds.

    With them, a protocol from someone's file can be run without the file.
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
            *_METRIC_KEYS,
            "baseline",
            "negligible",
        }
        changes = {
            key: _as_setting(value)
            for key, value in wanted.items()
            if key.partition(".")[0] in deciding and given.get(key) != value
        }
        # A plugin's metric need not be installed where the page is made.
        rules = {key: value for key, value in changes.items() if key not in _METRIC_KEYS}
        with suppress(UsageError):
            if _rules_of(load_protocol(registry, name, rules)[1]) == _rules_of(recorded):
                sets = (("--set", f"{key}={value}") for key, value in changes.items())
                return [("--protocol", name), *sets], base.seeds
    return [("--protocol", f"{summary.name.partition(':')[0]}.toml")], 0


def _rules_of(protocol: Protocol) -> dict[str, Any]:
    return {key: value for key, value in protocol.settings.items() if key not in _METRIC_KEYS}


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_setting(value: object) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def _typed(options: Sequence[Option], width: int = _WIDTH) -> str:
    lines = ["alharness bench"]
    for option in map(shlex.join, options):
        if len(lines[-1]) + len(option) >= width:
            lines.append("   ")
        lines[-1] += f" {option}"
    return " \\\n".join(lines)
