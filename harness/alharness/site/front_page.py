"""What the front page shows."""

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from alharness.analysis.ranking import Ranking, rankings
from alharness.analysis.table import ResultTable
from alharness.records import Arm
from alharness.registry.discovery import Registry
from alharness.roles import ROLES
from alharness.site.advice import Recommendation, SituationAdvice, answers
from alharness.site.commands import Commands


@dataclass(frozen=True)
class FrontPage:
    tables: Sequence[ResultTable]
    registry: Registry

    @cached_property
    def rankings(self) -> list[Ranking]:
        return rankings(self.tables)

    @cached_property
    def answers(self) -> list[SituationAdvice]:
        return list(answers(self.rankings))

    @property
    def baselines(self) -> list[str]:
        return list(dict.fromkeys(ranking.first.baseline_label for ranking in self.rankings))

    @property
    def source(self) -> str | None:
        """The address of alharness's source, if a submission gives it."""
        stated = (p for table in self.tables for each in table.rows for p in each.runs.plugins)
        return next((p.source for p in stated if p.distribution == "alharness" and p.source), None)

    def anchor(self, ranking: Ranking) -> str:
        return re.sub(r"\W+", "-", ranking.title.lower())

    def trial(self, advice: Recommendation) -> str:
        """Return the commands that test the advised arm on a visitor's data."""
        win = next(iter(advice.wins.values()))
        return Commands(self.registry, win.table).for_your_file(win.row)

    def described(self, arm: Arm) -> Iterator[tuple[str, str]]:
        """Yield the name and description of the model, and of each plugin new to the baseline."""
        for role, plugin in arm.components.items():
            if plugin.label != arm.protocol.baseline_plugins.get(role):
                for offer in self.registry.offers(ROLES[role].kind).get(plugin.name, [])[:1]:
                    if offer.origin.distribution == plugin.distribution:
                        yield plugin.name, (inspect.getdoc(offer.target) or "").partition("\n")[0]
