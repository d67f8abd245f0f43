"""What the front page shows."""

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from alharness.analysis.across_datasets import OverallTest, across_datasets
from alharness.analysis.advice import Candidate, advice_by_classes
from alharness.analysis.ranking import Ranking, rankings
from alharness.analysis.table import ResultTable
from alharness.records import Arm
from alharness.registry.discovery import Registry
from alharness.render.styles import Style, style_of
from alharness.roles import ROLES
from alharness.site.chooser import ChooserAnswer
from alharness.site.commands import Commands

_USUAL_LABELS = 200


@dataclass(frozen=True)
class FrontPage:
    tables: Sequence[ResultTable]
    registry: Registry

    @cached_property
    def is_leaderboard(self) -> bool:
        """Whether the runs were submitted for others to use, and are not a user's own study."""
        return any(row.runs.file for table in self.tables for row in table.rows)

    @cached_property
    def rankings(self) -> list[Ranking]:
        return rankings(self.tables)

    @cached_property
    def overalls(self) -> dict[Ranking, list[OverallTest]]:
        return {ranking: across_datasets(ranking) for ranking in self.rankings}

    @cached_property
    def answers(self) -> dict[tuple[float, float], list[ChooserAnswer]]:
        """The chooser's answers by range of classes, each in the order of its budgets."""
        found = advice_by_classes(self.rankings)
        offers = (offer for each in found.values() for advice in each for offer in advice.offers)
        models = list(dict.fromkeys(offer.model for offer in offers))
        overalls = {each.ranked: each for tests in self.overalls.values() for each in tests}
        return {
            classes: [ChooserAnswer(advice, overalls, models, each) for advice in each]
            for classes, each in found.items()
        }

    @cached_property
    def first_answer(self) -> ChooserAnswer:
        """The answer with which the page opens: for a user's own study, that at its last budget."""
        answers = next(iter(self.answers.values()))
        if not self.is_leaderboard:
            return answers[-1]
        return min(answers, key=lambda answer: abs(answer.advice.labels - _USUAL_LABELS))

    def style(self, model: str) -> Style:
        return style_of(self.first_answer.models.index(model))

    @property
    def baselines(self) -> list[str]:
        return list(dict.fromkeys(ranking.first.baseline_label for ranking in self.rankings))

    @cached_property
    def machine(self) -> str | None:
        """The machine on which the arms were timed, if any were."""
        return next(filter(None, (table.machine for table in self.tables)), None)

    @property
    def source(self) -> str | None:
        """The address of alharness's source, if a submission gives it."""
        stated = (p for table in self.tables for each in table.rows for p in each.runs.plugins)
        return next((p.source for p in stated if p.distribution == "alharness" and p.source), None)

    def anchor(self, ranking: Ranking) -> str:
        return re.sub(r"\W+", "-", ranking.title.lower())

    def trial(self, candidate: Candidate) -> str:
        """Return the commands that test this arm on a visitor's data."""
        comparison = next(iter(candidate.comparisons.values()))
        return self._commands[comparison.table].for_your_file(comparison.row)

    @cached_property
    def _commands(self) -> dict[ResultTable, Commands]:
        return {table: Commands(self.registry, table) for table in self.tables}

    def described(self, arm: Arm) -> Iterator[tuple[str, str]]:
        """Yield the name and description of the model, and of each plugin new to the baseline."""
        for role, plugin in arm.components.items():
            if plugin.label != arm.protocol.baseline_plugins.get(role):
                for offer in self.registry.offers(ROLES[role].kind).get(plugin.name, [])[:1]:
                    if offer.origin.distribution == plugin.distribution:
                        yield plugin.name, (inspect.getdoc(offer.target) or "").partition("\n")[0]
