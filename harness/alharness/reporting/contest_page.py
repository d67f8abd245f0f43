"""What the page of one data set and model shows."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from alharness.notices import notice
from alharness.publishing.submission import FILE, Provenance, submission_in
from alharness.registry.discovery import Registry
from alharness.reporting import commands, selection
from alharness.results.contests import Contest, Entry
from alharness.results.standings import Match, Test, against_baseline, all_pairs
from alharness.results.store import DamagedError, Store
from alharness.results.styles import Style

_MIRRORED = {"better": "worse", "worse": "better"}


@dataclass(frozen=True)
class Grid:
    """The arms of one policy."""

    cells: dict[tuple[str, str], Match]

    @property
    def samplers(self) -> list[str]:
        return list(dict.fromkeys(sampler for sampler, _ in self.cells))

    @property
    def augmenters(self) -> list[str]:
        return list(dict.fromkeys(augmenter for _, augmenter in self.cells))


@dataclass(frozen=True)
class Duel:
    """A row's arm against a column's."""

    delta: float
    p_holm: float
    verdict: str


@dataclass(frozen=True)
class ContestPage:
    contest: Contest
    test: Test
    registry: Registry
    store: Store

    @cached_property
    def matches(self) -> list[Match]:
        return against_baseline(self.contest, self.test)

    @cached_property
    def styles(self) -> dict[Entry, Style]:
        return selection.styles(self.contest)

    @cached_property
    def featured(self) -> list[Entry]:
        return selection.featured(self.contest)

    @property
    def curves(self) -> dict[str, Any]:
        """For the script, in the order of `styles`."""

        def rounded(rows: Iterable[Iterable[float]]) -> list[list[float]]:
            return [[round(float(number), 5) for number in row] for row in rows]

        def differences(match: Match) -> Iterable[tuple[float, float, float]]:
            for each in (comparison.chosen for comparison in match.at_budget):
                delta = 0 if math.isnan(each.delta) else each.delta
                yield (delta,) * 3 if math.isnan(each.low) else (delta, each.low, each.high)

        return {
            "budgets": self.contest.budgets,
            "unit": self.contest.protocol.unit,
            "arms": [
                {
                    "score": rounded(zip(*match.entry.band, strict=True)),
                    "difference": rounded(differences(match)),
                }
                for match in self.matches
                if match.entry in self.styles
            ],
        }

    @cached_property
    def _scale(self) -> tuple[float, float]:
        areas = [match.area.chosen for match in self.matches]
        ends = [0, *(x for a in areas for x in (a.low, a.delta, a.high) if not math.isnan(x))]
        return min(ends), max(ends)

    def percent(self, delta: float) -> str:
        """Where a difference in area lies on the table's little bars."""
        low, high = self._scale
        return f"{5 + 90 * (delta - low) / (high - low) if high > low else 50:.1f}%"

    @property
    def grids(self) -> dict[str, Grid]:
        """By policy. The baseline's row and column come first, and the others by rank."""
        cells: defaultdict[str, dict[tuple[str, str], Match]] = defaultdict(dict)
        for match in sorted(self.matches, key=lambda match: match.verdict != "baseline"):
            arm = match.entry.arm
            cells[arm.policy.label][arm.sampler.label, arm.augmenter.label] = match
        return {policy: Grid(grid) for policy, grid in cells.items()}

    @cached_property
    def duels(self) -> dict[tuple[Entry, Entry], Duel]:
        found = {}
        for match in all_pairs(self.contest, self.test):
            assert match.other is not None
            delta, p, verdict = match.area.chosen.delta, match.area.p_holm, match.verdict
            found[match.entry, match.other] = Duel(delta, p, verdict)
            found[match.other, match.entry] = Duel(0 - delta, p, _MIRRORED.get(verdict, verdict))
        return found

    @property
    def commands(self) -> list[str]:
        return commands.commands(self.registry, self.contest)

    @property
    def needs(self) -> list[str]:
        return list(commands.needs(self.registry, self.contest))

    @property
    def environment(self) -> dict[str, list[str]]:
        """The devices, and each library's versions."""
        found: defaultdict[str, set[str]] = defaultdict(set)
        for record in (r for entry in self.contest.entries for r in entry.runs.records):
            for name, value in {"device": record.device, **record.packages}.items():
                found[name].add(value)
        return {name: sorted(values) for name, values in found.items()}

    @property
    def origins(self) -> dict[tuple[str | None, ...], list[str]]:
        """The plugins' names, by distribution, version and source."""
        names: defaultdict[tuple[str | None, ...], set[str]] = defaultdict(set)
        for entry in self.contest.entries:
            for plugin in self._provenance(entry):
                names[plugin.distribution, plugin.version, plugin.source].add(plugin.name)
        return {origin: sorted(each) for origin, each in names.items()}

    def _provenance(self, entry: Entry) -> Iterable[Provenance]:
        folder = self.store.arm_folder(entry.arm)
        try:
            if described := submission_in(folder):
                return described.plugins
        except DamagedError as error:
            notice(f"{folder / FILE} is damaged ({error}) and left out.")
        return [
            Provenance(
                kind=role, name=p.name, distribution=p.distribution, version=p.version, source=None
            )
            for role, p in entry.arm.components.items()
        ]
