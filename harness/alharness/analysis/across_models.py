"""Compares models that ran the same arm. They share each seed's split, so the test is paired."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from alharness.analysis.comparisons import Comparison
from alharness.analysis.row import ResultRow
from alharness.analysis.table import ResultTable


@dataclass(frozen=True, eq=False)
class ModelTable:
    """One arm on one data set and protocol, with each model that ran it."""

    table: ResultTable
    """A table whose rows differ in their model alone, with the best one first."""
    names: dict[ResultRow, str]
    """The name of each row's model."""

    @property
    def arm_label(self) -> str:
        return self.table.rows[0].arm.label

    @property
    def against_leader(self) -> list[Comparison]:
        """Each other model against the best one.

        Holm's method corrects for all pairs, since the scores themselves decide which model leads.
        """
        leader = self.table.rows[0]
        return [pair.mirrored() for pair in self.table.pairs if pair.row is leader]


def across_models(tables: Sequence[ResultTable]) -> list[ModelTable]:
    """Make a table for each arm that two or more models ran, with the baseline's first."""
    groups: defaultdict[
        tuple[str, str, tuple[str, ...], str, bool, str], dict[ResultRow, ResultTable]
    ]
    groups = defaultdict(dict)
    for table in tables:
        setting = table.setting
        where = setting.dataset, setting.protocol, setting.besides_model, table.metric
        for each in filter(None, [*table.rows, table.ceiling]):
            if each.samples and not table.over_restarts:
                groups[*where, each is not table.baseline, each.arm.label][each] = table
    return [_model_table(group) for _, group in sorted(groups.items()) if len(group) > 1]


def _model_table(group: dict[ResultRow, ResultTable]) -> ModelTable:
    ranked = sorted(group, key=lambda row: -row.aulc)
    table = replace(group[ranked[0]], rows=ranked, ceiling=None)
    return ModelTable(table, {each: group[each].setting.model for each in ranked})
